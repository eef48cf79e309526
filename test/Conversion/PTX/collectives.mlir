// Every shuffle, reduction and barrier is listed.

// DEFINE: %{check} = FileCheck %s --implicit-check-not='{{(shfl|redux|match|bar|barrier)\.}}'
// RUN: tile-compile %s --target=sm_75 | %{check} --check-prefixes=CHECK,SM75
// RUN: tile-compile %s --target=sm_90 | %{check} --check-prefixes=CHECK,REDUX,KEYS
// RUN: tile-compile %s --target=sm_100a | %{check} --check-prefixes=CHECK,REDUX,FLOATS

#block = array<i32: 256, 1, 1>

gpu.module @m {
  // CHECK-LABEL: .entry integer_sum(
  gpu.func @integer_sum(%v: i16, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    // SM75-COUNT-5: shfl.sync.bfly
    // REDUX: redux.sync.add.s32
    %r = tile.group_reduce add %v over(warp) : i16
    llvm.store %r, %p : i16, !llvm.ptr<1>
    gpu.return
  }

  // The high words decide, and the low words break a tie.
  // CHECK-LABEL: .entry wide_minimum(
  gpu.func @wide_minimum(%v: i64, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    // SM75-COUNT-10: shfl.sync.bfly
    // REDUX: redux.sync.min.s32
    // REDUX: redux.sync.min.u32
    %r = tile.group_reduce min %v over(warp) : i64
    llvm.store %r, %p : i64, !llvm.ptr<1>
    gpu.return
  }

  // CHECK-LABEL: .entry propagating_maximum(
  gpu.func @propagating_maximum(%v: f32, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    // SM75-COUNT-5: shfl.sync.bfly
    // KEYS: redux.sync.max.s32
    // FLOATS: redux.sync.max.NaN.f32
    %r = tile.group_reduce max %v over(warp) nan(propagate) : f32
    llvm.store %r, %p : f32, !llvm.ptr<1>
    gpu.return
  }

  // CHECK-LABEL: .entry ignoring_minimum(
  gpu.func @ignoring_minimum(%v: f16, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    // SM75-COUNT-5: shfl.sync.bfly
    // KEYS: redux.sync.min.s32
    // FLOATS: redux.sync.min.f32
    %r = tile.group_reduce min %v over(warp) nan(ignore) : f16
    llvm.store %r, %p : f16, !llvm.ptr<1>
    gpu.return
  }

  // CHECK-LABEL: .entry pairs_combine_packed(
  gpu.func @pairs_combine_packed(%v: vector<2xf16>, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    // CHECK: shfl.sync.bfly.b32 {{.*}}, 4, 31, -1;
    // REDUX-NEXT: max.NaN.f16x2
    %r = tile.group_reduce max %v over(warp) size(2) stride(4) nan(propagate) : vector<2xf16>
    llvm.store %r, %p : vector<2xf16>, !llvm.ptr<1>
    gpu.return
  }

  // CHECK-LABEL: .entry flags_vote(
  gpu.func @flags_vote(%v: i1, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    // CHECK: vote.sync.all
    %r = tile.group_reduce and %v over(warp) : i1
    llvm.store %r, %p : i1, !llvm.ptr<1>
    gpu.return
  }

  // The shuffles take three steps, of 3, 3 and 1. Reading eight totals beats a second round of them.
  // CHECK-LABEL: .entry block_sum(
  gpu.func @block_sum(%v: f32, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    // CHECK-COUNT-7: shfl.sync.bfly
    // CHECK: st.shared
    // CHECK: bar.sync
    // CHECK-COUNT-2: ld.shared.v4
    %r = tile.group_reduce add %v over(block) : f32
    llvm.store %r, %p : f32, !llvm.ptr<1>
    gpu.return
  }

  // CHECK-LABEL: .entry block_scan(
  gpu.func @block_scan(%v: i32, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    // CHECK-COUNT-5: shfl.sync.up
    // CHECK: bar.sync
    %r = tile.group_scan add %v over(block) exclusive : i32
    llvm.store %r, %p : i32, !llvm.ptr<1>
    gpu.return
  }

  // CHECK-LABEL: .entry count(
  gpu.func @count(%v: i1, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    // CHECK: bar.red.popc
    %r = tile.sync_count %v
    llvm.store %r, %p : i32, !llvm.ptr<1>
    gpu.return
  }

  // CHECK-LABEL: .entry everyone(
  gpu.func @everyone(%v: i1, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    // CHECK: bar.red.and
    %r = tile.sync_vote all %v
    llvm.store %r, %p : i1, !llvm.ptr<1>
    gpu.return
  }

  // CHECK-LABEL: .entry peers(
  gpu.func @peers(%v: f64, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    // CHECK: match.any.sync.b64
    %r = tile.match any %v : f64
    llvm.store %r, %p : i64, !llvm.ptr<1>
    gpu.return
  }

  // CHECK-LABEL: .entry fixed_shuffle(
  gpu.func @fixed_shuffle(%v: f16, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    %by = arith.constant 3 : i32
    // CHECK-NOT: selp
    // CHECK: shfl.sync.up.b32 {{.*}}, 3, 6144, -1;
    // CHECK-NOT: selp
    %r = tile.shuffle up %v, %by width(8) : f16
    llvm.store %r, %p : f16, !llvm.ptr<1>
    gpu.return
  }
}
