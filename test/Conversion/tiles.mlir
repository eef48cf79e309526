// The final code of tiles whose promises are made. Every barrier and global write is listed.

// RUN: tile-compile %s --target=sm_90 \
// RUN:   | FileCheck %s --check-prefix=PTX --implicit-check-not='{{bar\.|\.local|(ld|st|red|atom)[.a-z]*\.global}}'
// RUN: tile-compile %s --target=gfx942 \
// RUN:   | FileCheck %s --check-prefix=AMD --implicit-check-not='{{s_barrier|(scratch|global|flat)_(store|atomic)}}'

#block = array<i32: 256, 1, 1>
#acc = #tile.layout<mma_sync 128x8 warps 8x1>

gpu.module @m {
  // PTX-LABEL: .entry add_a_tile(
  // AMD-LABEL: {{^}}add_a_tile:
  gpu.func @add_a_tile(%x: memref<?x128xf16>, %y: memref<?x128xf16>, %i: index) kernel attributes {known_block_size = #block} {
    %from, %to = memref.distinct_objects %x, %y : memref<?x128xf16>, memref<?x128xf16>
    %c0 = arith.constant 0 : index
    // PTX-COUNT-2: ld.global.{{(nc.)?(v4.b32|v2.b64)}}
    %t = tile.load %from[%i, %c0] align(16) in_bounds : tensor<32x128xf16>, memref<?x128xf16>
    // PTX-COUNT-2: red.relaxed.gpu.global.add.noftz.v4.f16x2
    // AMD-COUNT-8: global_atomic_pk_add_f16
    tile.atomic_rmw add %t, %to[%i, %c0] order(relaxed) align(16) in_bounds : tensor<32x128xf16>, memref<?x128xf16>
    gpu.return
  }

  // PTX-LABEL: .entry row_maxima_of_an_accumulator(
  // AMD-LABEL: {{^}}row_maxima_of_an_accumulator:
  gpu.func @row_maxima_of_an_accumulator(%v: vector<4xf32>, %y: memref<128xf32>) kernel attributes {known_block_size = #block} {
    %c0 = arith.constant 0 : index
    %t = tile.from_fragment %v : vector<4xf32> -> tensor<128x8xf32, #acc>
    // PTX-COUNT-4: shfl.sync.bfly
    // AMD: quad_perm
    %top = tile.reduce max %t axis(1) nan(propagate) : tensor<128x8xf32, #acc> -> tensor<128xf32>
    // PTX-COUNT-2: st.global
    // AMD-COUNT-2: global_store
    tile.store %top, %y[%c0] in_bounds : tensor<128xf32>, memref<128xf32>
    gpu.return
  }

  // PTX-LABEL: .entry a_flag_covers_the_block(
  // AMD-LABEL: {{^}}a_flag_covers_the_block:
  gpu.func @a_flag_covers_the_block(%data: memref<1024xi32>, %flag: memref<i32>) kernel attributes {known_block_size = #block} {
    %c0 = arith.constant 0 : index
    %t = tile.iota axis(0) : tensor<1024xi32>
    // PTX: st.global.v{{[24]}}
    // AMD: global_store_dwordx4
    tile.store %t, %data[%c0] align(16) in_bounds : tensor<1024xi32>, memref<1024xi32>
    %one = arith.constant dense<1> : tensor<i32>
    // PTX: bar.sync
    // PTX: fence.acq_rel.gpu
    // PTX: st.relaxed.gpu.global
    // AMD: s_barrier
    // AMD: buffer_wbl2 sc1
    // AMD: vmcnt(0)
    // AMD: global_store_dword {{.*}} sc1
    tile.atomic_store %one, %flag[] order(release) : tensor<i32>, memref<i32>
    gpu.return
  }
}
