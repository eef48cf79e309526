// RUN: tile-compile %s --target=sm_90 | FileCheck %s --check-prefix=SM90
// RUN: tile-compile %s --target=sm_75 | FileCheck %s --check-prefix=SM75
// RUN: tile-compile %s --target=gfx942 | FileCheck %s --check-prefix=CDNA3
// RUN: tile-compile %s --target=gfx90a | FileCheck %s --check-prefix=CDNA2
// RUN: tile-compile %s --target=gfx1100 | FileCheck %s --check-prefix=RDNA

// SM90: ldmatrix.sync.aligned.m8n8.x4.shared.b16
// SM90: ldmatrix.sync.aligned.m8n8.x{{.}}.trans.shared.b16
// SM90: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
// SM90: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
// SM75: mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32
// SM75: fma.rn.f32
// CDNA3: v_mfma_f32_16x16x16_f16
// CDNA3: v_mfma_f32_16x16x16_bf16
// CDNA2: v_mfma_f32_16x16x4f32
// RDNA: v_{{(dual_)?}}fma
gpu.module @products {
  gpu.func @halves(%x: memref<16x16xf16>, %y: memref<16x16xbf16>, %out: memref<16x16xf32>, %i: index)
      kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %zeros = arith.constant dense<0.0> : tensor<16x16xf32>
    %a = tile.load %x[%i, %i] in_bounds align(16) : tensor<16x16xf16>, memref<16x16xf16>
    %b = tile.load %y[%i, %i] in_bounds align(16) : tensor<16x16xbf16>, memref<16x16xbf16>
    %some = linalg.matmul ins(%a, %a : tensor<16x16xf16>, tensor<16x16xf16>) outs(%zeros : tensor<16x16xf32>) -> tensor<16x16xf32>
    %all = tile.matmul %b, %b, %some : tensor<16x16xbf16>, tensor<16x16xbf16>, tensor<16x16xf32>
    tile.store %all, %out[%i, %i] in_bounds : tensor<16x16xf32>, memref<16x16xf32>
    gpu.return
  }
}
