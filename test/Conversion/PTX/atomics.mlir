// Every atomic instruction and fence in the PTX is listed.

// DEFINE: %{check} = FileCheck %s --implicit-check-not='{{(atom|red|fence)\.|(ld|st)\.(relaxed|acquire|release)}}'
// RUN: tile-compile %s --target=sm_80 | %{check} --check-prefixes=CHECK,SM80
// RUN: tile-compile %s --target=sm_90 | %{check} --check-prefixes=CHECK,SM90

!global = !llvm.ptr<1>

gpu.module @m {
  // LLVM's own lowering of these would be relaxed, at device scope.
  // CHECK-LABEL: .entry orders(
  gpu.func @orders(%v: i32, %p: !global) kernel {
    // CHECK: red.relaxed.gpu.global.add.u32
    tile.atomic_rmw add %v, %p order(relaxed) : i32, !global
    // CHECK: atom.acquire.cta.global.xor.b32
    tile.atomic_rmw xor %v, %p order(acquire) scope(block) : i32, !global
    // CHECK: atom.release.sys.global.inc.u32
    tile.atomic_rmw inc %v, %p order(release) scope(system) : i32, !global
    // CHECK: atom.acq_rel.gpu.global.cas.b32
    tile.atomic_cas %v, %v, %p order(acq_rel) : i32, !global
    // CHECK: fence.sc.sys; atom.acquire.sys.global.exch.b32
    tile.atomic_rmw xchg %v, %p order(seq_cst) scope(system) : i32, !global
    // CHECK: fence.sc.gpu; ld.acquire.gpu.global.b32
    tile.atomic_load %p order(seq_cst) : i32, !global
    // CHECK: fence.sc.cta; st.relaxed.cta.global.b32
    tile.atomic_store %v, %p order(seq_cst) scope(block) : i32, !global
    gpu.return
  }

  // CHECK-LABEL: .entry narrow_adds_keep_their_order(
  gpu.func @narrow_adds_keep_their_order(%h: f16, %b: bf16, %p: !global) kernel {
    // CHECK: fence.sc.gpu; atom.acquire.gpu.global.add.noftz.f16
    tile.atomic_rmw add %h, %p order(seq_cst) : f16, !global
    // SM90: atom.acq_rel.gpu.global.add.noftz.bf16
    // SM80: fence.acq_rel.gpu
    // SM80: ld.relaxed.gpu.global.b32
    // SM80: atom.acquire.gpu.global.cas.b32
    tile.atomic_rmw add %b, %p order(acq_rel) : bf16, !global
    gpu.return
  }

  // CHECK-LABEL: .entry vectors(
  gpu.func @vectors(%h: vector<8xf16>, %f: vector<4xf32>, %p: !global) kernel {
    // SM90: atom.release.gpu.global.add.noftz.v4.f16x2
    // SM80: fence.acq_rel.gpu
    // SM80-COUNT-4: atom.relaxed.gpu.global.add.noftz.f16x2
    tile.atomic_rmw add %h, %p order(release) align(16) : vector<8xf16>, !global
    // SM90: red.relaxed.gpu.global.add.v4.f32
    // SM80-COUNT-4: red.relaxed.gpu.global.add.f32
    tile.atomic_rmw add %f, %p order(relaxed) denormal(flush) align(16) : vector<4xf32>, !global
    // SM90-COUNT-2: red.relaxed.gpu.global.add.v2.f32
    // SM80-COUNT-4: red.relaxed.gpu.global.add.f32
    tile.atomic_rmw add %f, %p order(relaxed) denormal(flush) align(8) : vector<4xf32>, !global
    // PTX synchronises only accesses of one size, so the elements keep theirs.
    // CHECK: ld.acquire.gpu.global.v4.b32
    tile.atomic_load %p order(acquire) align(16) : vector<4xf32>, !global
    // SM90: atom.relaxed.gpu.global.exch.b128
    // SM80-COUNT-2: atom.relaxed.gpu.global.exch.b64
    tile.atomic_rmw xchg %f, %p order(relaxed) align(16) : vector<4xf32>, !global
    gpu.return
  }

  // CHECK-LABEL: .entry only_global_memory_has_vectors(
  gpu.func @only_global_memory_has_vectors(%h: vector<4xf16>, %shared: !llvm.ptr<3>, %any: !llvm.ptr) kernel {
    // CHECK-COUNT-2: red.relaxed.gpu.shared.add.noftz.f16x2
    tile.atomic_rmw add %h, %shared order(relaxed) align(8) : vector<4xf16>, !llvm.ptr<3>
    // CHECK-COUNT-2: red.relaxed.gpu.add.noftz.f16x2
    tile.atomic_rmw add %h, %any order(relaxed) align(8) : vector<4xf16>, !llvm.ptr
    gpu.return
  }

  // CHECK-LABEL: .entry a_maximum_reads_first(
  gpu.func @a_maximum_reads_first(%v: i32, %p: !global) kernel {
    // CHECK: ld.relaxed.gpu.global.b32
    // CHECK: bra
    // CHECK: red.relaxed.gpu.global.max.s32
    tile.atomic_rmw max %v, %p order(relaxed) : i32, !global
    gpu.return
  }

  // CHECK-LABEL: .entry unless_it_is_ordered(
  gpu.func @unless_it_is_ordered(%v: i32, %p: !global) kernel {
    // CHECK-NOT: bra
    // CHECK: atom.release.gpu.global.max.s32
    tile.atomic_rmw max %v, %p order(release) : i32, !global
    gpu.return
  }

  // The vector instruction ignores NaN.
  // CHECK-LABEL: .entry float_maxima(
  gpu.func @float_maxima(%h: vector<2xf16>, %p: !global) kernel {
    // SM90: atom.acquire.gpu.global.max.noftz.v2.f16
    // SM80: ld.relaxed
    // SM80: max.f16x2
    // SM80: atom.acquire.gpu.global.cas.b32
    tile.atomic_rmw max %h, %p order(acquire) nan(ignore) align(4) : vector<2xf16>, !global
    // CHECK: ld.relaxed
    // CHECK: max.NaN.f16x2
    // CHECK: atom.acquire.gpu.global.cas.b32
    tile.atomic_rmw max %h, %p order(acquire) nan(propagate) align(4) : vector<2xf16>, !global
    gpu.return
  }

  // CHECK-LABEL: .entry no_fence_acquires_through_a_reduction(
  gpu.func @no_fence_acquires_through_a_reduction(%v: i32, %p: !global) kernel {
    // CHECK: red.relaxed.gpu.global.add.u32
    tile.atomic_rmw add %v, %p order(relaxed) : i32, !global
    // CHECK: atom.relaxed.gpu.global.add.u32
    tile.atomic_rmw add %v, %p order(relaxed) observed : i32, !global
    // CHECK: fence.acq_rel.gpu
    tile.fence order(acquire)
    gpu.return
  }

  // CHECK-LABEL: .entry workgroup_memory_keeps_subnormals(
  gpu.func @workgroup_memory_keeps_subnormals(%v: f32, %p: !llvm.ptr<3>) kernel {
    // CHECK-NOT: bra
    // CHECK: red.relaxed.gpu.shared.add.f32
    tile.atomic_rmw add %v, %p order(relaxed) : f32, !llvm.ptr<3>
    gpu.return
  }

  // LLVM crashes on its own atomic load here.
  // CHECK-LABEL: .entry load_from_a_read_only_argument(
  gpu.func @load_from_a_read_only_argument(%p: !global {llvm.noalias, llvm.readonly}) kernel {
    // CHECK: ld.acquire.gpu.global.b8
    tile.atomic_load %p order(acquire) : i8, !global
    gpu.return
  }

  // CHECK-LABEL: .entry data_is_read_again_after_an_acquire(
  gpu.func @data_is_read_again_after_an_acquire(%data: memref<i32>, %flag: memref<i32>) kernel {
    // CHECK: ld.global.b32
    %before = memref.load %data[] : memref<i32>
    // CHECK: ld.acquire.gpu.global.b32
    tile.atomic_load %flag[] order(acquire) : i32, memref<i32>
    // CHECK: ld.global.b32
    %after = memref.load %data[] : memref<i32>
    %change = arith.subi %after, %before : i32
    memref.store %change, %flag[] : memref<i32>
    gpu.return
  }
}
