// RUN: not tile-compile %s --target=sm_90 2>&1 | FileCheck %s

gpu.module @m {
  gpu.func @k(%m: memref<?xf32>, %i: index) workgroup(%own: memref<232448xi8, 3>) kernel
      attributes {known_block_size = array<i32: 256, 1, 1>} {
    %before = memref.load %own[%i] : memref<232448xi8, 3>
    %t = tile.load %m[%i] : tensor<4096xf32>, memref<?xf32>
    // CHECK: no-room.mlir:[[@LINE+1]]:{{.*}} error: this op needs {{[0-9]+}} bytes of scratch in workgroup memory, but only 0
    %sum = tile.reduce add %t axis(0) : tensor<4096xf32> -> tensor<f32>
    tile.store %sum, %m[%i] : tensor<f32>, memref<?xf32>
    %after = memref.load %own[%i] : memref<232448xi8, 3>
    gpu.return
  }
}
