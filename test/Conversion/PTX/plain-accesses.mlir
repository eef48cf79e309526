// Accesses that make no promise of their own: what ranges settle, and what is left off alignment.

// RUN: tile-compile %s --target=sm_90 | FileCheck %s
// RUN: tile-compile %s --target=gfx942 | FileCheck %s --check-prefix=AMD

#block = array<i32: 128, 1, 1>
!Rows = memref<?x?xf16>

gpu.module @m {
  // The grid and the sizes prove every index, so nothing is tested. The arrays are apart, so no barrier is needed.
  // CHECK-LABEL: .entry exact
  // CHECK-NOT: {{setp|bra|bar\.}}
  // CHECK: ld.global.v4
  // CHECK-NOT: {{setp|bra|bar\.}}
  // CHECK: st.global.v4
  gpu.func @exact(%x: !Rows {tile.align = 16, tile.distinct, tile.sizes = [#tile.range<64 to 64>, #tile.range<1024 to 1024>]},
                  %y: !Rows {tile.align = 16, tile.sizes = [#tile.range<65 to 99>, #tile.range<1024 to 4096 multiple 8>]})
      kernel attributes {known_block_size = #block, known_grid_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %row = gpu.block_id x
    %next = arith.addi %row, %c1 : index
    %t = tile.load %x[%row, %c0] : tensor<1024xf16>, !Rows
    tile.store %t, %y[%next, %c0] : tensor<1024xf16>, !Rows
    gpu.return
  }

  // A multiple of 8 keeps runs whole and aligned, so each is tested once and there is no narrow path.
  // CHECK-LABEL: .entry divisible
  // CHECK-NOT: ld.global.b16
  // CHECK: ld.global.v4
  // CHECK-NOT: {{global\.b16|shfl}}
  // CHECK: ret;
  gpu.func @divisible(%x: memref<?xf16> {tile.align = 16, tile.sizes = [#tile.range<0 to 2147483647 multiple 8>]},
                      %first: index {tile.range = #tile.range<0 to 2147483647 multiple 16>})
      kernel attributes {known_block_size = #block} {
    %t = tile.load %x[%first] : tensor<1024xf16>, memref<?xf16>
    %twice = arith.addf %t, %t : tensor<1024xf16>
    tile.store %twice, %x[%first] : tensor<1024xf16>, memref<?xf16>
    gpu.return
  }

  // Off alignment a run is loaded in four pieces, and stored with the start of the next lane's.
  // CHECK-LABEL: .entry shifted
  // CHECK-DAG: ld.global.v2.b32
  // CHECK-DAG: ld.global.b32
  // CHECK-DAG: ld.global.b16
  // CHECK: shfl.sync.idx
  // CHECK: st.global.v4
  // AMD-LABEL: shifted:
  // AMD-NOT: ushort
  // AMD: global_load_dwordx4
  // AMD-NOT: short
  // AMD: global_store_dwordx4
  gpu.func @shifted(%x: memref<1025xf16> {tile.align = 16}) kernel attributes {known_block_size = #block} {
    %c1 = arith.constant 1 : index
    %t = tile.load %x[%c1] : tensor<1024xf16>, memref<1025xf16>
    %twice = arith.addf %t, %t : tensor<1024xf16>
    tile.store %twice, %x[%c1] : tensor<1024xf16>, memref<1025xf16>
    gpu.return
  }
}
