// RUN: tile-compile %s --target=sm_90 | FileCheck %s --implicit-check-not=setp.nan

// ptxas miscompiles a test for NaN of an f16 whose bits are also flipped, so the key itself is tested.
// The row is too long for its positions to fit beside an f32's key.
// CHECK-LABEL: .entry long_row
gpu.module @m {
  gpu.func @long_row(%x: memref<16384xf16>, %out: memref<2xi32>) kernel
      attributes {known_block_size = array<i32: 1024, 1, 1>} {
    %c0 = arith.constant 0 : index
    %row = tile.load %x[%c0] : tensor<16384xf16>, memref<16384xf16>
    %best, %at = tile.top_k max %row axis(0) nan(propagate) : tensor<16384xf16> -> tensor<2xf16>, tensor<2xi32>
    tile.store %at, %out[%c0] : tensor<2xi32>, memref<2xi32>
    gpu.return
  }
}
