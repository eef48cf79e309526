// Layouts that do not parse, or do not fit their tile.

// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error@+1 {{expected a digit such as t32:1 or r4:1}}
func.func private @no_source(tensor<8xf32, #tile.layout<[8:1]>>)

// -----

// expected-error@+1 {{expected a digit such as t32:1 or r4:1}}
func.func private @unknown_source(tensor<8xf32, #tile.layout<[w8:1]>>)

// -----

// expected-error@+1 {{expected ':'}}
func.func private @no_stride(tensor<8xf32, #tile.layout<[t8]>>)

// -----

// expected-error@+1 {{a layout's digits need extents and strides from 1 to 1048576}}
func.func private @zero_extent(tensor<8xf32, #tile.layout<[t0:1]>>)

// -----

// expected-error@+1 {{a layout's digits need extents and strides from 1 to 1048576}}
func.func private @huge_stride(tensor<8xf32, #tile.layout<[t8:4294967296]>>)

// -----

// expected-error@+1 {{a layout's register digits must leave no gap: r4:4 needs the stride 2}}
func.func private @register_gap(tensor<8xf32, #tile.layout<[r2:1, r4:4]>>)

// -----

// expected-error@+1 {{a layout's thread digits must nest: t4:2 needs a stride that is a multiple of 4}}
func.func private @threads_overlap(tensor<16xf32, #tile.layout<[t4:1, t4:2]>>)

// -----

// expected-error@+1 {{a layout of rank 1 does not fit a tile of rank 2}}
func.func private @other_rank(tensor<4x8xf32, #tile.layout<[t32:1]>>)

// -----

// expected-error@+1 {{the layout covers 32 of the 33 elements on axis 0}}
func.func private @too_small(tensor<33xf32, #tile.layout<[t32:1]>>)

// -----

// expected-error@+1 {{expected mma_sync, wgmma, mfma_16x16, mfma_32x32 or a list of digits}}
func.func private @unknown_instruction(tensor<16x8xf32, #tile.layout<wmma 16x8 warps 1x1>>)

// -----

// expected-error@+1 {{expected ROWSxCOLUMNS}}
func.func private @three_extents(tensor<16x8xf32, #tile.layout<mma_sync 16x8x8 warps 1x1>>)

// -----

// expected-error@+1 {{wgmma needs a multiple of 4 warps along rows}}
func.func private @half_a_warpgroup(tensor<32x8xf32, #tile.layout<wgmma 32x8 warps 2x1>>)
