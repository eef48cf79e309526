// Every atomic instruction is listed. The kernels' addresses are the same in all lanes, where LLVM would merge
// float adds into one, which rounds differently.

// DEFINE: %{check} = FileCheck %s --implicit-check-not='{{(global|flat)_atomic|ds_(add|pk|cmp)|v_mbcnt|s_bcnt}}'
// RUN: tile-compile %s --target=gfx90a | %{check} --check-prefixes=CHECK,CAREFUL,CDNA
// RUN: tile-compile %s --target=gfx942 | %{check} --check-prefixes=CHECK,NATIVE,CDNA
// RUN: tile-compile %s --target=gfx1100 | %{check} --check-prefixes=CHECK,CAREFUL,GFX1100
// RUN: tile-compile %s --target=gfx1201 | %{check} --check-prefixes=CHECK,NATIVE,GFX1201

!global = !llvm.ptr<1>

gpu.module @m {
  // On some host memory these chips' instruction would do nothing.
  // CHECK-LABEL: {{^}}no_promise:
  gpu.func @no_promise(%v: f32, %p: !global) kernel {
    // CAREFUL: global_atomic_cmpswap
    // NATIVE: global_atomic_add_f32
    tile.atomic_rmw add %v, %p order(relaxed) : f32, !global
    gpu.return
  }

  // CHECK-LABEL: {{^}}promised:
  gpu.func @promised(%v: f32, %p: !global) kernel {
    // CHECK: global_atomic_add_f32
    tile.atomic_rmw add %v, %p order(relaxed) denormal(flush) coarse_grained : f32, !global
    gpu.return
  }

  // A host's bus has only add, exchange and compare-and-swap.
  // CHECK-LABEL: {{^}}system_scope:
  gpu.func @system_scope(%v: i32, %p: !global) kernel {
    // CHECK: global_atomic_add
    tile.atomic_rmw add %v, %p order(acquire) scope(system) : i32, !global
    // CHECK: global_atomic_cmpswap
    tile.atomic_rmw or %v, %p order(acquire) scope(system) : i32, !global
    gpu.return
  }

  // CHECK-LABEL: {{^}}packed_f16:
  gpu.func @packed_f16(%v: vector<4xf16>, %p: !global) kernel {
    // CDNA: global_atomic_pk_add_f16
    // CDNA: global_atomic_pk_add_f16 {{.*}} offset:4
    // GFX1100: global_atomic_cmpswap_b64
    // GFX1201-COUNT-2: global_atomic_pk_add_f16
    tile.atomic_rmw add %v, %p order(relaxed) align(8) coarse_grained : vector<4xf16>, !global
    gpu.return
  }

  // CHECK-LABEL: {{^}}packed_bf16_in_the_workgroup:
  gpu.func @packed_bf16_in_the_workgroup(%v: vector<2xbf16>, %p: !llvm.ptr<3>) kernel {
    // CAREFUL: ds_cmpst
    // NATIVE: ds_pk_add_bf16
    tile.atomic_rmw add %v, %p order(relaxed) align(4) : vector<2xbf16>, !llvm.ptr<3>
    gpu.return
  }

  // Only the last chip's instruction is IEEE's maximumNumber.
  // CHECK-LABEL: {{^}}float_maximum:
  gpu.func @float_maximum(%v: f32, %p: !global) kernel {
    // CDNA: global_atomic_cmpswap
    // GFX1100: global_atomic_cmpswap
    // GFX1201: global_atomic_max_num_f32
    tile.atomic_rmw max %v, %p order(acquire) nan(ignore) coarse_grained : f32, !global
    gpu.return
  }
}
