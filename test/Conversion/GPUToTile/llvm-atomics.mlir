// The LLVM dialect's atomics keep their order and scope, which NVPTX would drop.

// RUN: split-file %s %t
// RUN: tile-opt %t/kept.mlir --convert-gpu-to-tile | FileCheck %t/kept.mlir
// RUN: tile-compile %t/kept.mlir --target=sm_90 | FileCheck %t/kept.mlir --check-prefix=PTX
// RUN: tile-compile %t/kept.mlir --target=gfx942 | FileCheck %t/kept.mlir --check-prefix=GCN
// RUN: tile-opt %t/refused.mlir --convert-gpu-to-tile --verify-diagnostics

//--- kept.mlir
gpu.module @m {
  // CHECK-LABEL: @updates
  // PTX-LABEL: .entry updates
  gpu.func @updates(%p: !llvm.ptr<1>, %n: i32, %x: f32) kernel {
    // CHECK: tile.atomic_rmw add {{.*}} order(seq_cst) scope(system)
    // PTX: fence.sc.sys
    // PTX: atom.acquire.sys.global.add
    llvm.atomicrmw add %p, %n seq_cst : !llvm.ptr<1>, i32
    // CHECK: tile.atomic_rmw umax {{.*}} order(release) scope(block)
    // PTX: .release.cta.global.max.u32
    llvm.atomicrmw umax %p, %n syncscope("workgroup-one-as") release : !llvm.ptr<1>, i32
    // CHECK: tile.atomic_rmw max {{.*}} order(relaxed) nan(propagate) observed
    llvm.atomicrmw fmaximum %p, %x syncscope("device") monotonic : !llvm.ptr<1>, f32
    // CHECK: tile.atomic_rmw add {{.*}} denormal(flush) coarse_grained
    llvm.atomicrmw fadd %p, %x syncscope("agent") monotonic {rocdl.ignore_denormal_mode, rocdl.no_fine_grained_memory}
        : !llvm.ptr<1>, f32
    gpu.return
  }

  // CHECK-LABEL: @flags
  // PTX-LABEL: .entry flags
  // GCN-LABEL: flags:
  gpu.func @flags(%p: !llvm.ptr<1>, %n: i32) kernel {
    // CHECK: tile.atomic_store {{.*}} order(release) :
    // PTX: st.release.gpu
    // GCN: buffer_wbl2 sc1
    // GCN-NEXT: s_waitcnt vmcnt(0)
    llvm.store %n, %p atomic syncscope("agent") release {alignment = 4} : i32, !llvm.ptr<1>
    // CHECK: tile.atomic_load {{.*}} order(acquire) scope(system)
    // PTX: ld.acquire.sys
    %seen = llvm.load %p atomic acquire {alignment = 4} : !llvm.ptr<1> -> i32
    // The failure's order counts too.
    // CHECK: tile.atomic_cas {{.*}} order(acq_rel) scope(block)
    // PTX: atom.acq_rel.cta.global.cas
    %pair = llvm.cmpxchg %p, %seen, %n syncscope("block") release acquire : !llvm.ptr<1>, i32
    // CHECK: tile.fence order(seq_cst)
    // PTX: fence.sc.gpu
    llvm.fence syncscope("agent") seq_cst
    gpu.return
  }

  // CHECK-LABEL: @no_tile_op
  // PTX-LABEL: .entry no_tile_op
  gpu.func @no_tile_op(%p: !llvm.ptr<1>, %n: i32) kernel {
    // CHECK: tile.fence order(release) scope(system)
    // CHECK-NEXT: llvm.atomicrmw nand {{.*}} monotonic
    // CHECK-NEXT: tile.fence order(acquire) scope(system)
    // PTX: fence.{{.*}}.sys
    // PTX: atom.relaxed.sys.global.cas
    // PTX: fence.{{.*}}.sys
    llvm.atomicrmw nand %p, %n acq_rel : !llvm.ptr<1>, i32
    gpu.return
  }
}

//--- refused.mlir
func.func @unknown_scope(%p: !llvm.ptr<1>, %n: i32) {
  // expected-error@+1 {{has the unknown syncscope "grid"}}
  llvm.atomicrmw add %p, %n syncscope("grid") monotonic : !llvm.ptr<1>, i32
  return
}
