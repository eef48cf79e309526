// RUN: tile-opt %s --tile-recognize-windows | FileCheck %s

#lanes = #tile.layout<[t32:1]>

gpu.module @windows {
  // A window would go on past the largest i32, where the indices wrap.
  // CHECK-LABEL: @narrow_indices
  // CHECK: %[[INSIDE:.*]] = arith.cmpi sge
  // CHECK: %[[MASK:.*]] = arith.andi %{{.*}}, %[[INSIDE]]
  // CHECK: tile.load %{{.*}}[%{{[0-9]+}}] if %[[MASK]]
  gpu.func @narrow_indices(%x: memref<?xf32>, %flags: memref<?xi1>, %first: i32)
      kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c0 = arith.constant 0 : index
    %iota = tile.iota axis(0) : tensor<32xi32>
    %firsts = tensor.splat %first : tensor<32xi32>
    %at = arith.addi %iota, %firsts : tensor<32xi32>
    %mask = tile.load %flags[%c0] : tensor<32xi1>, memref<?xi1>
    %t = tile.load %x[%at : tensor<32xi32>] if %mask : tensor<32xf32>, memref<?xf32>
    tile.store %t, %x[%c0] : tensor<32xf32>, memref<?xf32>
    gpu.return
  }

  // CHECK-LABEL: @mask_with_a_layout
  // CHECK: tile.load %{{.*}}[%{{.*}} : tensor<32xi32>] if
  gpu.func @mask_with_a_layout(%x: memref<?xf32>, %flags: memref<?xi1>, %first: i32)
      kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c0 = arith.constant 0 : index
    %iota = tile.iota axis(0) : tensor<32xi32>
    %firsts = tensor.splat %first : tensor<32xi32>
    %at = arith.addi %iota, %firsts : tensor<32xi32>
    %mask = tile.load %flags[%c0] : tensor<32xi1, #lanes>, memref<?xi1>
    %t = tile.load %x[%at : tensor<32xi32>] if %mask : tensor<32xf32>, memref<?xf32>
    tile.store %t, %x[%c0] : tensor<32xf32>, memref<?xf32>
    gpu.return
  }
}
