// An order that fences supply must still wait for the accesses between them.

// RUN: tile-compile %s --target=gfx942 | FileCheck %s -DSTORES='vmcnt(0)' -DINVALIDATE=buffer_inv
// RUN: tile-compile %s --target=gfx1100 | FileCheck %s -DSTORES='vscnt null, 0x0' -DINVALIDATE=buffer_gl1_inv
// RUN: tile-compile %s --target=gfx1201 | FileCheck %s -DSTORES='storecnt 0x0' -DINVALIDATE=global_inv

!global = !llvm.ptr<1>

gpu.module @m {
  // CHECK-LABEL: {{^}}store_buffering:
  gpu.func @store_buffering(%v: i32, %mine: !global, %theirs: !global) kernel {
    // CHECK: global_store
    // CHECK: [[STORES]]
    // CHECK: global_load
    tile.atomic_store %v, %mine order(seq_cst) : i32, !global
    tile.atomic_load %theirs order(seq_cst) : i32, !global
    gpu.return
  }

  // Atomics that return nothing are counted as stores.
  // CHECK-LABEL: {{^}}unused_acquire:
  gpu.func @unused_acquire(%v: vector<3xi32>, %p: !global) kernel {
    // CHECK-COUNT-3: global_atomic_add
    // CHECK: [[STORES]]
    // CHECK: [[INVALIDATE]]
    tile.atomic_rmw add %v, %p order(acquire) : vector<3xi32>, !global
    gpu.return
  }
}
