// RUN: tile-opt %s --tile-bufferize | FileCheck %s

// No pass changes a tile in a gpu.module.
// RUN: tile-opt %{root}/examples/online_softmax.mlir > %t
// RUN: tile-opt %t --tile-bufferize | diff - %t
// RUN: tile-opt %t --one-shot-bufferize | diff - %t
// RUN: %if plugin %{ mlir-opt --load-dialect-plugin=%{plugin} %t --one-shot-bufferize=bufferize-function-boundaries | diff - %t %}

// RUN: tile-opt %s --one-shot-bufferize="bufferize-function-boundaries allow-unknown-ops" | FileCheck %s --check-prefix=UPSTREAM
// UPSTREAM: @temporaries(%arg0: memref<64xf32, strided

// CHECK-LABEL: @tiles_in_a_launch(%arg0: memref<64xf32>, %arg1: memref<64xf32>)
func.func @tiles_in_a_launch(%t: tensor<64xf32>, %out: memref<64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ones = arith.constant dense<1.0> : tensor<64xf32>
  // CHECK: gpu.launch
  gpu.launch blocks(%bx, %by, %bz) in (%gw = %c1, %gh = %c1, %gd = %c1) threads(%tx, %ty, %tz) in (%bw = %c1, %bh = %c1, %bd = %c1) {
    // CHECK-DAG: %[[ONES:.*]] = arith.constant dense<1.0{{.*}}> : tensor<64xf32>
    // CHECK-DAG: %[[T:.*]] = bufferization.to_tensor
    // CHECK: arith.addf %[[T]], %[[ONES]] : tensor<64xf32>
    %sum = arith.addf %t, %ones : tensor<64xf32>
    tile.store %sum, %out[%c0] : tensor<64xf32>, memref<64xf32>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @temporaries
func.func @temporaries(%t: tensor<64xf32>, %at: index) -> (f32, f32) {
  // CHECK: %[[DEVICE:.*]] = gpu.alloc () : memref<64xf32>
  // CHECK: %[[BOTH:.*]] = gpu.alloc host_shared () : memref<64xf32>
  // CHECK: %[[HOST:.*]] = memref.alloc()
  // CHECK-DAG: gpu.dealloc %[[DEVICE]]
  // CHECK-DAG: gpu.dealloc %[[BOTH]]
  // CHECK-DAG: memref.dealloc %[[HOST]]
  %device = tensor.empty() : tensor<64xf32>
  %first = scf.forall (%i) in (64) shared_outs(%out = %device) -> tensor<64xf32> {
    %one = tensor.extract_slice %t[%i] [1] [1] : tensor<64xf32> to tensor<1xf32>
    scf.forall.in_parallel { tensor.parallel_insert_slice %one into %out[%i] [1] [1] : tensor<1xf32> into tensor<64xf32> }
  } {mapping = [#gpu.block<x>]}
  %both = tensor.empty() : tensor<64xf32>
  %second = scf.forall (%i) in (64) shared_outs(%out = %both) -> tensor<64xf32> {
    %one = tensor.extract_slice %first[%i] [1] [1] : tensor<64xf32> to tensor<1xf32>
    scf.forall.in_parallel { tensor.parallel_insert_slice %one into %out[%i] [1] [1] : tensor<1xf32> into tensor<64xf32> }
  } {mapping = [#gpu.block<x>]}
  %host = tensor.empty() : tensor<64xf32>
  %third = linalg.exp ins(%second : tensor<64xf32>) outs(%host : tensor<64xf32>) -> tensor<64xf32>
  %a = tensor.extract %second[%at] : tensor<64xf32>
  %b = tensor.extract %third[%at] : tensor<64xf32>
  return %a, %b : f32, f32
}

// The slices of %t are read while others are written, so the result needs a buffer of its own.
// CHECK-LABEL: @copy_on_the_device
func.func @copy_on_the_device(%t: tensor<64xf32>, %at: index) -> f32 {
  // CHECK: %[[COPY:.*]] = gpu.alloc
  // CHECK: gpu.memcpy %[[COPY]], %arg0
  %r = scf.forall (%i) in (32) shared_outs(%out = %t) -> tensor<64xf32> {
    %one = tensor.extract_slice %t[%at] [1] [1] : tensor<64xf32> to tensor<1xf32>
    scf.forall.in_parallel { tensor.parallel_insert_slice %one into %out[%i] [1] [1] : tensor<1xf32> into tensor<64xf32> }
  } {mapping = [#gpu.block<x>]}
  %last = tensor.extract %r[%at] : tensor<64xf32>
  return %last : f32
}

// CHECK-LABEL: @accumulator_stays_a_tile
func.func @accumulator_stays_a_tile(%t: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  // CHECK: scf.for {{.*}} -> (tensor<?xf32>)
  // CHECK-NEXT: linalg.exp
  // CHECK-NEXT: scf.yield
  // CHECK: bufferization.materialize_in_destination
  %r = scf.forall (%i) in (%n) shared_outs(%out = %t) -> tensor<?xf32> {
    %own = tensor.extract_slice %out[%i] [%n] [1] : tensor<?xf32> to tensor<?xf32>
    %last = scf.for %k = %i to %n step %n iter_args(%so_far = %own) -> tensor<?xf32> {
      %old = tensor.extract_slice %so_far[0] [%n] [1] : tensor<?xf32> to tensor<?xf32>
      %new = linalg.exp ins(%old : tensor<?xf32>) outs(%old : tensor<?xf32>) -> tensor<?xf32>
      %next = tensor.insert_slice %new into %so_far[0] [%n] [1] : tensor<?xf32> into tensor<?xf32>
      scf.yield %next : tensor<?xf32>
    }
    scf.forall.in_parallel { tensor.parallel_insert_slice %last into %out[%i] [%n] [1] : tensor<?xf32> into tensor<?xf32> }
  } {mapping = [#gpu.block<x>]}
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @used_in_later_block
// CHECK: %[[BUFFER:.*]] = memref.alloc
// CHECK-NOT: dealloc
// CHECK: memref.load %[[BUFFER]]
// CHECK-NEXT: memref.dealloc %[[BUFFER]]
// CHECK-NEXT: return
// CHECK: memref.dealloc %[[BUFFER]]
// CHECK-NEXT: return
func.func @used_in_later_block(%x: f32, %i: index, %wanted: i1) -> f32 {
  %empty = tensor.empty() : tensor<8xf32>
  %filled = linalg.fill ins(%x : f32) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  cf.cond_br %wanted, ^read, ^skip
^read:
  %element = tensor.extract %filled[%i] : tensor<8xf32>
  return %element : f32
^skip:
  return %x : f32
}
