// DEFINE: %{check} = FileCheck %s --implicit-check-not='{{tile\.(group|shuffle|sync|hw\.(barrier|scratch))|gpu\.barrier}}'
// RUN: tile-opt %s --tile-legalize=chip=sm_80 | %{check} --check-prefixes=CHECK,NV
// RUN: tile-opt %s --tile-legalize=chip=gfx942 | %{check} --check-prefixes=CHECK,AMD

!shared = memref<64xi32, #gpu.address_space<workgroup>>

gpu.module @m {
  // CHECK-LABEL: @a_slot_for_each_warp
  gpu.func @a_slot_for_each_warp(%v: i32) kernel attributes {known_block_size = array<i32: 64, 2, 2>} {
    // NV: tile.hw.scratch 32 :
    // AMD: tile.hw.scratch 16 :
    // CHECK: tile.hw.barrier
    tile.group_reduce add %v over(block) : i32
    gpu.return
  }

  // CHECK-LABEL: @groups_within_a_warp_need_no_barrier
  gpu.func @groups_within_a_warp_need_no_barrier(%v: i32) kernel {
    tile.group_scan add %v over(block) size(8) stride(2) : i32
    gpu.return
  }

  // CHECK-LABEL: @scratch_of_the_host
  gpu.func @scratch_of_the_host(%v: i32) workgroup(%once: !shared, %twice: !shared) kernel {
    // CHECK: tile.hw.barrier
    tile.group_reduce add %v over(block) scratch(%once) : i32
    // CHECK-COUNT-4: tile.hw.barrier
    tile.group_reduce add %v over(block) scratch(%twice) : i32
    tile.group_scan add %v over(block) scratch(%twice) : i32
    gpu.return
  }

  // CHECK-LABEL: @narrow_sums_round_once
  gpu.func @narrow_sums_round_once(%v: bf16) -> bf16 {
    // CHECK: arith.extf {{.*}} : bf16 to f32
    // CHECK-NOT: bf16
    // CHECK: arith.truncf {{.*}} : f32 to bf16
    // CHECK-NEXT: gpu.return
    %r = tile.group_reduce add %v over(warp) : bf16
    gpu.return %r : bf16
  }

  // CHECK-LABEL: @a_partial_warp_names_its_lanes
  gpu.func @a_partial_warp_names_its_lanes(%p: i1) kernel attributes {known_block_size = array<i32: 48, 1, 1>} {
    // NV: tile.vote any %arg0 mask(
    // AMD: tile.vote any %arg0{{$}}
    tile.vote any %p
    gpu.return
  }

  // CHECK-LABEL: @wide_values_move_by_words
  gpu.func @wide_values_move_by_words(%v: f64, %pair: vector<2xf16>, %by: i32) kernel {
    // CHECK-COUNT-3: tile.hw.shuffle
    // CHECK-NOT: tile.hw.shuffle
    tile.shuffle down %v, %by : f64
    tile.shuffle down %pair, %by : vector<2xf16>
    gpu.return
  }

  // CHECK-LABEL: @what_amd_lacks
  gpu.func @what_amd_lacks(%v: i32, %p: i1) kernel {
    // NV: tile.match any
    // AMD: scf.while
    // AMD: tile.ballot
    tile.match any %v : i32
    // NV: tile.sync_count
    // AMD: math.ctpop
    // AMD: tile.hw.scratch
    // AMD: gpu.barrier
    tile.sync_count %p
    gpu.return
  }
}
