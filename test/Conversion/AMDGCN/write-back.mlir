// LLVM 22 drops the wait for the cache's write-back when no other access is pending.

// DEFINE: %{check} = FileCheck %s --implicit-check-not=buffer_wbl2
// RUN: tile-compile %s --target=gfx90a | %{check}
// RUN: tile-compile %s --target=gfx942 | %{check}

!global = !llvm.ptr<1>

gpu.module @m {
  // CHECK-LABEL: {{^}}store:
  gpu.func @store(%v: i32, %p: !global) kernel {
    // CHECK: buffer_wbl2
    // CHECK: vmcnt(0)
    // CHECK: global_store_dword
    tile.atomic_store %v, %p order(release) scope(system) : i32, !global
    gpu.return
  }

  // CHECK-LABEL: {{^}}swap:
  gpu.func @swap(%v: i32, %p: !global) kernel {
    // CHECK: buffer_wbl2
    // CHECK: vmcnt(0)
    // CHECK: global_atomic_cmpswap
    // CHECK: vmcnt(0)
    // CHECK: buffer_inv
    tile.atomic_cas %v, %v, %p order(seq_cst) scope(system) : i32, !global
    gpu.return
  }

  // CHECK-LABEL: {{^}}fence:
  gpu.func @fence() kernel {
    // CHECK: buffer_wbl2
    // CHECK: vmcnt(0)
    // CHECK: buffer_inv
    tile.fence order(seq_cst) scope(system)
    gpu.return
  }

  // What is left after the wait is relaxed, and LLVM would make a load of it.
  // CHECK-LABEL: {{^}}adding_zero:
  gpu.func @adding_zero(%p: !global) kernel {
    %zero = arith.constant 0 : i32
    // CHECK: buffer_wbl2
    // CHECK: vmcnt(0)
    // CHECK: global_atomic_add
    tile.atomic_rmw add %zero, %p order(release) scope(system) : i32, !global
    gpu.return
  }

  // CHECK-LABEL: {{^}}nothing_leaves_the_block:
  gpu.func @nothing_leaves_the_block(%v: i32, %p: !global, %shared: !llvm.ptr<3>) kernel {
    tile.atomic_store %v, %p order(release) scope(block) : i32, !global
    tile.atomic_store %v, %shared order(release) scope(system) : i32, !llvm.ptr<3>
    gpu.return
  }
}
