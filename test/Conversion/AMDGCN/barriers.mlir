// Only the `sync_` ops wait for global memory and invalidate its cache.

// RUN: tile-compile %s --target=gfx1100 | FileCheck %s --implicit-check-not='{{s_barrier|vscnt|buffer_gl}}'

#block = array<i32: 256, 1, 1>

gpu.module @m {
  // This orders no user memory, so the store stays in flight.
  // CHECK-LABEL: {{^}}reduction:
  gpu.func @reduction(%v: f32, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    %q = llvm.getelementptr %p[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, f32
    llvm.store %v, %q : f32, !llvm.ptr<1>
    // CHECK: ds_store
    // CHECK: lgkmcnt(0)
    // CHECK: s_barrier
    // CHECK: ds_load
    %r = tile.group_reduce add %v over(block) : f32
    llvm.store %r, %p : f32, !llvm.ptr<1>
    gpu.return
  }

  // CHECK-LABEL: {{^}}count:
  gpu.func @count(%v: i1, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    %q = llvm.getelementptr %p[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, f32
    llvm.store %v, %q : i1, !llvm.ptr<1>
    // CHECK: s_waitcnt_vscnt null, 0x0
    // CHECK: s_barrier
    // CHECK: buffer_gl0_inv
    %r = tile.sync_count %v
    llvm.store %r, %p : i32, !llvm.ptr<1>
    gpu.return
  }
}
