// RUN: tile-opt %s --convert-tensor-to-tile=max-extent=64 --split-input-file \
// RUN:   | FileCheck %s --implicit-check-not=bufferization. --implicit-check-not=_slice

// The size of a padded slice needs no bound, and the load does the padding.
// CHECK-LABEL: @padded_slice
func.func @padded_slice(%x: memref<?xf32>, %at: index, %n: index, %rest: index) -> tensor<128xf32> {
  // CHECK: %[[VIEW:.*]] = memref.subview %arg0[%arg1] [%arg2] [1]
  // CHECK: %[[ONE:.*]] = arith.constant 1.0
  // CHECK: %[[TILE:.*]] = tile.load %[[VIEW]][%{{.*}}] pad(%[[ONE]]) : tensor<128xf32>
  // CHECK-NEXT: return %[[TILE]]
  %whole = bufferization.to_tensor %x restrict : memref<?xf32> to tensor<?xf32>
  %part = tensor.extract_slice %whole[%at] [%n] [1] : tensor<?xf32> to tensor<?xf32>
  %padded = tensor.pad %part low[0] high[%rest] {
  ^bb0(%i: index):
    %one = arith.constant 1.0 : f32
    tensor.yield %one : f32
  } : tensor<?xf32> to tensor<128xf32>
  return %padded : tensor<128xf32>
}

// -----

// CHECK-LABEL: @inserted_in_place
func.func @inserted_in_place(%t: tensor<128xf32>, %x: memref<?xf32>, %at: index, %n: index) {
  // CHECK-NOT: tile.load
  // CHECK: %[[VIEW:.*]] = memref.subview %arg1[%arg2] [%arg3] [1]
  // CHECK: tile.store %arg0, %[[VIEW]]
  // CHECK-NEXT: return
  %whole = bufferization.to_tensor %x restrict writable : memref<?xf32> to tensor<?xf32>
  %part = tensor.extract_slice %t[0] [%n] [1] : tensor<128xf32> to tensor<?xf32>
  %new = tensor.insert_slice %part into %whole[%at] [%n] [1] : tensor<?xf32> into tensor<?xf32>
  bufferization.materialize_in_destination %new in writable %x : (tensor<?xf32>, memref<?xf32>) -> ()
  return
}

// -----

// Without `restrict`, the tensor keeps what the memory held.
// CHECK-LABEL: @snapshot
func.func @snapshot(%x: memref<8xf32>, %y: memref<?xf32>, %one: f32, %at: index) {
  // CHECK: %[[OLD:.*]] = tile.load %arg0
  // CHECK: memref.store
  // CHECK: tile.store %[[OLD]]
  %old = bufferization.to_tensor %x : memref<8xf32> to tensor<8xf32>
  memref.store %one, %x[%at] : memref<8xf32>
  %whole = bufferization.to_tensor %y restrict writable : memref<?xf32> to tensor<?xf32>
  %new = tensor.insert_slice %old into %whole[%at] [8] [1] : tensor<8xf32> into tensor<?xf32>
  bufferization.materialize_in_destination %new in writable %y : (tensor<?xf32>, memref<?xf32>) -> ()
  return
}

// -----

// CHECK-LABEL: @unbounded
func.func @unbounded(%x: memref<?xf32>) -> (index, tensor<48xf32>) {
  // CHECK: %[[SIZE:.*]] = memref.dim %arg0
  // CHECK: cf.assert %{{.*}}, "a tensor exceeds the max-extent of 64"
  // CHECK: %[[TILE:.*]] = tile.load %arg0[%{{.*}}] : tensor<64xf32>
  // CHECK: %[[CAST:.*]] = tile.slice %[[TILE]]{{.*}} -> tensor<48xf32>
  // CHECK: return %[[SIZE]], %[[CAST]]
  %c0 = arith.constant 0 : index
  %t = bufferization.to_tensor %x : memref<?xf32> to tensor<?xf32>
  %size = tensor.dim %t, %c0 : tensor<?xf32>
  %cast = tensor.cast %t : tensor<?xf32> to tensor<48xf32>
  return %size, %cast : index, tensor<48xf32>
}

// -----

// CHECK-LABEL: @joined
func.func @joined(%x: memref<?x1xi32>, %n: index, %bits: i32) {
  // CHECK: tile.iota axis(0) : tensor<5xindex>
  // CHECK: tile.gather {{.*}} : tensor<5xi32>, tensor<10xi32>
  // CHECK: tile.store {{.*}} : tensor<10x1xi32>
  %c5 = arith.constant 5 : index
  %size = arith.minui %n, %c5 : index
  %both = arith.addi %size, %size : index
  %left = tensor.splat %bits[%size] : tensor<?xi32>
  %right = tensor.generate %size {
  ^bb0(%i: index):
    %number = arith.index_cast %i : index to i32
    tensor.yield %number : i32
  } : tensor<?xi32>
  %joined = tensor.concat dim(0) %left, %right : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  %column = tensor.expand_shape %joined [[0, 1]] output_shape [%both, 1] : tensor<?xi32> into tensor<?x1xi32>
  bufferization.materialize_in_destination %column in writable %x : (tensor<?x1xi32>, memref<?x1xi32>) -> ()
  return
}

// -----

// CHECK-LABEL: @host
// CHECK-NEXT: linalg.exp
func.func @host(%t: tensor<?xf32>) -> tensor<?xf32> {
  %e = linalg.exp ins(%t : tensor<?xf32>) outs(%t : tensor<?xf32>) -> tensor<?xf32>
  return %e : tensor<?xf32>
}
gpu.module @kernels {
}

// -----

// CHECK-LABEL: @padding_of_reductions
func.func @padding_of_reductions(%x: memref<?xf16>, %start: tensor<f32>) -> tensor<f32> {
  // The first reduction has the load pad for it.
  // CHECK: %[[LOWEST:.*]] = arith.constant 0xFC00 : f16
  // CHECK: tile.load %arg0[%{{.*}}] pad(%[[LOWEST]])
  // CHECK: %[[WIDE:.*]] = arith.extf
  // CHECK: tile.reduce max %[[WIDE]] axis(0)
  // The second masks, unless the tile is full.
  // CHECK: %[[TERMS:.*]] = scf.if
  // CHECK-NEXT: scf.yield %[[WIDE]]
  // CHECK: arith.select
  // CHECK: tile.reduce add %[[TERMS]] axis(0)
  %c0 = arith.constant 0 : index
  %t = bufferization.to_tensor %x : memref<?xf16> to tensor<?xf16>
  %size = tensor.dim %t, %c0 : tensor<?xf16>
  %empty = tensor.empty(%size) : tensor<?xf32>
  %wide = linalg.copy ins(%t : tensor<?xf16>) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %peak = linalg.reduce { arith.maximumf } ins(%wide : tensor<?xf32>) outs(%start : tensor<f32>) dimensions = [0]
  %sum = linalg.reduce { arith.addf } ins(%wide : tensor<?xf32>) outs(%peak : tensor<f32>) dimensions = [0]
  return %sum : tensor<f32>
}

// -----

// CHECK-LABEL: @swap
func.func @swap(%x: memref<8xf32>, %y: memref<8xf32>) {
  // CHECK-COUNT-2: tile.load
  // CHECK-COUNT-2: tile.store
  %a = bufferization.to_tensor %x restrict : memref<8xf32> to tensor<8xf32>
  %b = bufferization.to_tensor %y restrict : memref<8xf32> to tensor<8xf32>
  bufferization.materialize_in_destination %a in writable %y : (tensor<8xf32>, memref<8xf32>) -> ()
  bufferization.materialize_in_destination %b in writable %x : (tensor<8xf32>, memref<8xf32>) -> ()
  return
}
