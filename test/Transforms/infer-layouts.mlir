// Every conversion is listed. Which of several good layouts wins is left open.

// RUN: tile-opt %s --tile-infer-layouts=chip=sm_90 --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=convert_layout --implicit-check-not='{{tensor<[0-9a-z]*>}}'

#block = array<i32: 128, 1, 1>
#acc = #tile.layout<mma_sync 64x32 warps 2x2>
#rows = #tile.layout<[t64:1], [t2:64, r16:1]>

// A thread holds 16 bytes in a row, and the next thread the next 16.
// CHECK-LABEL: @wide_and_coalesced
func.func @wide_and_coalesced(%h: memref<?x?xf16>, %f: memref<?xf32>, %i: index) attributes {gpu.known_block_size = #block} {
  // CHECK: tile.load {{.*}}], [r8:1, t{{[0-9]+}}:1{{[],]}}
  %0 = tile.load %h[%i, %i] : tensor<16x128xf16>, memref<?x?xf16>
  // CHECK: tile.load {{.*}}layout<[r4:1, t128:1
  %1 = tile.load %f[%i] : tensor<1024xf32>, memref<?xf32>
  return
}

// CHECK-LABEL: @columns_follow_memory
func.func @columns_follow_memory(%m: memref<64x64xf32, strided<[1, 64]>>, %i: index) attributes {gpu.known_block_size = #block} {
  // CHECK: tile.load {{.*}}layout<[r4:1, t{{[0-9]+}}:1{{[],]}}
  %0 = tile.load %m[%i, %i] : tensor<64x64xf32>, memref<64x64xf32, strided<[1, 64]>>
  return
}

// CHECK-LABEL: @reductions_and_broadcasts_share_a_layout
func.func @reductions_and_broadcasts_share_a_layout(%m: memref<?x?xf32>, %i: index) attributes {gpu.known_block_size = #block} {
  %none = arith.constant dense<0.0> : tensor<32xf32>
  // CHECK: scf.for
  %0 = scf.for %j = %i to %i step %i iter_args(%top = %none) -> tensor<32xf32> {
    // CHECK: tile.load {{.*}} : [[TILE:tensor<32x192xf32, [^>]*>>]]
    %t = tile.load %m[%i, %j] : tensor<32x192xf32>, memref<?x?xf32>
    %next = tile.reduce max %t axis(1) init(%top) nan(propagate) : tensor<32x192xf32> -> tensor<32xf32>
    // CHECK: tile.broadcast {{.*}} -> [[TILE]]
    %spread = tile.broadcast %next axis(1) : tensor<32xf32> -> tensor<32x192xf32>
    %shifted = arith.subf %t, %spread : tensor<32x192xf32>
    tile.store %shifted, %m[%i, %j] : tensor<32x192xf32>, memref<?x?xf32>
    scf.yield %next : tensor<32xf32>
  }
  return
}

// CHECK-LABEL: @a_stated_layout_spreads
func.func @a_stated_layout_spreads(%v: vector<16xf32>, %m: memref<?x?xf32>, %i: index) attributes {gpu.known_block_size = #block} {
  // CHECK: tile.from_fragment {{.*}} -> [[ACC:tensor<.*>]]
  %acc = tile.from_fragment %v : vector<16xf32> -> tensor<64x32xf32, #acc>
  %t = tile.convert_layout %acc : tensor<64x32xf32, #acc> -> tensor<64x32xf32>
  // CHECK: tile.reduce {{.*}} : [[ACC]]
  %sums = tile.reduce add %t axis(1) : tensor<64x32xf32> -> tensor<64xf32>
  return
}

// CHECK-LABEL: @two_layouts_meet_once
func.func @two_layouts_meet_once(%v: vector<16xf32>) attributes {gpu.known_block_size = #block} {
  %acc = tile.from_fragment %v : vector<16xf32> -> tensor<64x32xf32, #acc>
  %rows = tile.from_fragment %v : vector<16xf32> -> tensor<64x32xf32, #rows>
  // CHECK: tile.convert_layout
  %a = tile.convert_layout %acc : tensor<64x32xf32, #acc> -> tensor<64x32xf32>
  %b = tile.convert_layout %rows : tensor<64x32xf32, #rows> -> tensor<64x32xf32>
  %sum = arith.addf %a, %b : tensor<64x32xf32>
  %product = arith.mulf %sum, %b : tensor<64x32xf32>
  return
}

// CHECK-LABEL: @free_tiles_are_made_again
func.func @free_tiles_are_made_again(%v: vector<16xi32>, %m: memref<?x?xi32>, %i: index) attributes {gpu.known_block_size = #block} {
  // CHECK-COUNT-2: tile.iota
  %n = tile.iota axis(1) : tensor<64x32xi32>
  %acc = tile.from_fragment %v : vector<16xi32> -> tensor<64x32xi32, #acc>
  %rows = tile.from_fragment %v : vector<16xi32> -> tensor<64x32xi32, #rows>
  tile.store %acc, %m[%n : tensor<64x32xi32>, %i] : tensor<64x32xi32, #acc>, memref<?x?xi32>
  tile.store %rows, %m[%n : tensor<64x32xi32>, %i] : tensor<64x32xi32, #rows>, memref<?x?xi32>
  return
}

// An f32 atomic add wants single elements, which must not narrow the loads of the loop before it.
// CHECK-LABEL: @a_write_after_a_loop
func.func @a_write_after_a_loop(%x: memref<?x4096xbf16>, %total: memref<4096xf32>, %rows: index)
    attributes {gpu.known_block_size = #block} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zeros = arith.constant dense<0.0> : tensor<4096xf32>
  %sums = scf.for %row = %c0 to %rows step %c1 iter_args(%so_far = %zeros) -> tensor<4096xf32> {
    // CHECK: tile.load {{.*}} : tensor<4096xbf16, #tile.layout<[r8:1,
    %t = tile.load %x[%row, %c0] : tensor<4096xbf16>, memref<?x4096xbf16>
    %wide = arith.extf %t : tensor<4096xbf16> to tensor<4096xf32>
    %next = arith.addf %so_far, %wide : tensor<4096xf32>
    // CHECK: scf.yield
    scf.yield %next : tensor<4096xf32>
  }
  // CHECK: tile.convert_layout
  tile.atomic_rmw add %sums, %total[%c0] order(relaxed) : tensor<4096xf32>, memref<4096xf32>
  return
}

// The rows may be an odd distance apart, and a whole warp on each then still reads whole sectors.
// CHECK-LABEL: @a_column_sum_hedges_against_odd_rows
func.func @a_column_sum_hedges_against_odd_rows(%any: memref<?x?xf16>, %known: memref<?x1024xf16>, %i: index)
    attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  // CHECK: tile.load {{.*}}], [r4:1, t32:1]>
  %a = tile.load %any[%i, %i] : tensor<64x128xf16>, memref<?x?xf16>
  %b = tile.reduce add %a axis(0) : tensor<64x128xf16> -> tensor<128xf16>
  // CHECK: tile.load {{.*}}], [r8:1, t16:1]>
  %c = tile.load %known[%i, %i] : tensor<64x128xf16>, memref<?x1024xf16>
  %d = tile.reduce add %c axis(0) : tensor<64x128xf16> -> tensor<128xf16>
  return
}
