// `tile.convert_layout` takes registers, shuffles or workgroup memory, whichever costs least.

// RUN: tile-opt %s --tile-infer-layouts=chip=sm_90 --tile-distribute=chip=sm_90 \
// RUN:   | FileCheck %s --implicit-check-not=tile.shuffle --implicit-check-not=tile.hw.scratch

#block = array<i32: 64, 1, 1>
!Pairs = tensor<128xf16, #tile.layout<[r2:1, t64:1]>>
!Mirrored = tensor<128xf16, #tile.layout<[r2:1, t8:4, t4:1, t2:32]>>
!Strided = tensor<128xf16, #tile.layout<[t64:1, r2:1]>>

// A thread that holds copies picks its part of them.
// CHECK-LABEL: @registers
// CHECK: arith.select
func.func @registers(%v: vector<4xf16>) -> vector<2xf16> attributes {gpu.known_block_size = #block} {
  %t = tile.from_fragment %v : vector<4xf16> -> tensor<128xf16, #tile.layout<[r2:1, t32:1, r2:2]>>
  %u = tile.convert_layout %t : tensor<128xf16, #tile.layout<[r2:1, t32:1, r2:2]>> -> !Pairs
  %w = tile.to_fragment %u : !Pairs -> vector<2xf16>
  return %w : vector<2xf16>
}

// Both halves of a word come from one lane.
// CHECK-LABEL: @lanes
// CHECK: tile.shuffle idx {{.*}} : vector<2xf16>
func.func @lanes(%v: vector<2xf16>) -> vector<2xf16> attributes {gpu.known_block_size = #block} {
  %t = tile.from_fragment %v : vector<2xf16> -> !Pairs
  %u = tile.convert_layout %t : !Pairs -> !Mirrored
  %w = tile.to_fragment %u : !Mirrored -> vector<2xf16>
  return %w : vector<2xf16>
}

// CHECK-LABEL: @warps
// CHECK: tile.hw.scratch 256
func.func @warps(%v: vector<2xf16>) -> vector<2xf16> attributes {gpu.known_block_size = #block} {
  %t = tile.from_fragment %v : vector<2xf16> -> !Pairs
  %u = tile.convert_layout %t : !Pairs -> !Strided
  %w = tile.to_fragment %u : !Strided -> vector<2xf16>
  return %w : vector<2xf16>
}

!Rows = tensor<32x32xf32, #tile.layout<[t8:8, r4:4], [r4:1, t8:1]>>
!Columns = tensor<32x32xf32, #tile.layout<[r4:1, t8:1], [t8:8, r4:4]>>

// A warp reads 8 rows that are 4 apart. With 4 elements of padding after each 4 rows, they lie in different banks.
// CHECK-LABEL: @no_bank_conflicts
// CHECK: tile.hw.scratch 4224
func.func @no_bank_conflicts(%v: vector<16xf32>) -> vector<16xf32> attributes {gpu.known_block_size = #block} {
  %t = tile.from_fragment %v : vector<16xf32> -> !Rows
  %u = tile.convert_layout %t : !Rows -> !Columns
  %w = tile.to_fragment %u : !Columns -> vector<16xf32>
  return %w : vector<16xf32>
}

// CHECK-LABEL: @only_the_slice_is_staged
// CHECK: tile.hw.scratch 128
func.func @only_the_slice_is_staged(%v: vector<16xf32>) -> vector<1xf32> attributes {gpu.known_block_size = #block} {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %t = tile.from_fragment %v : vector<16xf32> -> !Rows
  %u = tile.slice %t[%c5, %c0] steps [1, 1] : !Rows -> tensor<1x32xf32, #tile.layout<[], [t32:1]>>
  %w = tile.to_fragment %u : tensor<1x32xf32, #tile.layout<[], [t32:1]>> -> vector<1xf32>
  return %w : vector<1xf32>
}

// Lanes read 24 elements apart, so every fourth is back in the first bank. Each 96 elements get 4 of padding.
// CHECK-LABEL: @lanes_an_odd_multiple_apart
// CHECK: tile.hw.scratch 6400
func.func @lanes_an_odd_multiple_apart(%v: vector<24xf32>) -> vector<24xf32> attributes {gpu.known_block_size = #block} {
  %t = tile.from_fragment %v : vector<24xf32> -> tensor<1536xf32, #tile.layout<[t64:1, r24:1]>>
  %u = tile.convert_layout %t : tensor<1536xf32, #tile.layout<[t64:1, r24:1]>> -> tensor<1536xf32, #tile.layout<[r24:1, t64:1]>>
  %w = tile.to_fragment %u : tensor<1536xf32, #tile.layout<[r24:1, t64:1]>> -> vector<24xf32>
  return %w : vector<24xf32>
}
