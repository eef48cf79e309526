// RUN: tile-opt %s --tile-bufferize | FileCheck %s

// Neither pass changes a tile in a gpu.module.
// RUN: tile-opt %{root}/examples/online_softmax.mlir > %t
// RUN: tile-opt %t --tile-bufferize | diff - %t
// RUN: tile-opt %t --one-shot-bufferize=bufferize-function-boundaries | diff - %t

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
