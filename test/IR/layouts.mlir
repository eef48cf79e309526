// A layout has one spelling, so equal layouts are equal types.

// RUN: tile-opt %s --mlir-print-local-scope | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt --mlir-print-local-scope | FileCheck %s

// CHECK: @neighbours_merge({{.*}}#tile.layout<[r4:1, t32:1]>>)
func.func private @neighbours_merge(tensor<128xf32, #tile.layout<[r2:1, r2:2, t4:1, t8:4]>>)
// CHECK: @digits_of_one_vanish({{.*}}#tile.layout<[], [t32:1]>>)
func.func private @digits_of_one_vanish(tensor<1x32xf32, #tile.layout<[r1:7], [t1:5, t32:1]>>)
// CHECK: @rank_zero({{.*}}#tile.layout<>>)
func.func private @rank_zero(tensor<f32, #tile.layout<>>)
// CHECK: @padded(tensor<7xf32, #tile.layout<[t3:2, r3:1]>>)
func.func private @padded(tensor<7xf32, #tile.layout<[t3:2, r3:1]>>)

// Row = lane / 4 + 8 * (register / 2), and column = 2 * (lane % 4) + register % 2.
// CHECK: @mma_sync({{.*}}#tile.layout<[t8:4, r2:2], [r2:1, t4:1]>>)
func.func private @mma_sync(tensor<16x8xf32, #tile.layout<mma_sync 16x8 warps 1x1>>)
// CHECK: @mma_sync_grid({{.*}}#tile.layout<[t8:4, r2:2, t2:32, r2:8], [r2:1, t4:1, t2:64, r2:4]>>)
func.func private @mma_sync_grid(tensor<64x32xf32, #tile.layout<mma_sync 64x32 warps 2x2>>)
// CHECK: @wgmma({{.*}}#tile.layout<[t8:4, r2:2, t4:32], [r2:1, t4:1, r4:4]>>)
func.func private @wgmma(tensor<64x32xf32, #tile.layout<wgmma 64x32 warps 4x1>>)
// CHECK: @mfma_16x16({{.*}}#tile.layout<[r4:1, t4:16], [t16:1]>>)
func.func private @mfma_16x16(tensor<16x16xf32, #tile.layout<mfma_16x16 16x16 warps 1x1>>)
// CHECK: @mfma_32x32({{.*}}#tile.layout<[r4:1, t2:32, r4:4], [t32:1]>>)
func.func private @mfma_32x32(tensor<32x32xf32, #tile.layout<mfma_32x32 32x32 warps 1x1>>)
