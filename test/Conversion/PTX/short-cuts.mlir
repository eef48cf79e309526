// The paths that the benchmark's speed rests on.

// RUN: tile-compile %s --target=sm_90 | FileCheck %s
// RUN: tile-compile %s --target=gfx942 | FileCheck %s --check-prefix=AMD
// RUN: %python -c "import numpy; numpy.save('%t.npy', numpy.zeros(4, 'f4'))"
// RUN: tile-run %s --device=cpu --kernel=fetch_ahead --arg=%t.npy --arg=100 --save=%t.out

#block = array<i32: 256, 1, 1>

gpu.module @m {
  // CHECK-LABEL: .entry repeated_maximum(
  gpu.func @repeated_maximum(%v: f32, %trips: i32, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    // The first barrier is before the loop.
    // CHECK: bar.sync
    // CHECK: red.relaxed.cta.shared.max.s32
    // CHECK-NEXT: end inline asm
    // CHECK-NEXT: bar.sync
    // CHECK-NEXT: ld.shared.b32
    // CHECK-NOT: {{bar|shfl}}.sync
    %last = scf.for %i = %c0 to %trips step %c1 iter_args(%x = %v) -> f32 : i32 {
      %all = tile.group_reduce max %x over(block) nan(ignore) : f32
      %next = arith.subf %v, %all : f32
      scf.yield %next : f32
    }
    llvm.store %last, %p : f32, !llvm.ptr<1>
    gpu.return
  }

  // CHECK-LABEL: .entry ranks_of_flags(
  gpu.func @ranks_of_flags(%flag: i1, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    // CHECK-NOT: shfl
    // CHECK: vote.sync.ballot
    // CHECK: popc.b32
    // CHECK-NOT: shfl
    %one = arith.extui %flag : i1 to i32
    %rank = tile.group_scan add %one over(warp) exclusive : i32
    llvm.store %rank, %p : i32, !llvm.ptr<1>
    gpu.return
  }

  // The loop is for a NaN in memory.
  // CHECK-LABEL: .entry float_maximum(
  gpu.func @float_maximum(%v: f32, %p: !llvm.ptr<1>) kernel {
    // CHECK: ld.relaxed.gpu.global.b32
    // CHECK-DAG: atom.relaxed.gpu.global.max.s32
    // CHECK-DAG: atom.relaxed.gpu.global.min.u32
    // CHECK-DAG: atom.relaxed.gpu.global.cas.b32
    tile.atomic_rmw max %v, %p order(relaxed) nan(ignore) : f32, !llvm.ptr<1>
    gpu.return
  }

  // CHECK-LABEL: .entry read_once(
  // AMD-LABEL: read_once:
  gpu.func @read_once(%x: memref<2048xf16>, %y: memref<2048xf16>) kernel attributes {known_block_size = #block} {
    %c0 = arith.constant 0 : index
    // CHECK: ld.global.L1::no_allocate.v4.b32
    // AMD: global_load_dwordx4 {{.*}} nt
    %t = tile.load %x[%c0] align(16) nontemporal : tensor<2048xf16>, memref<2048xf16>
    tile.store %t, %y[%c0] align(16) : tensor<2048xf16>, memref<2048xf16>
    gpu.return
  }

  // CHECK-LABEL: .entry fetch_ahead(
  gpu.func @fetch_ahead(%x: memref<?xf32>, %i: index) kernel {
    // CHECK: prefetch.L2
    // CHECK: prefetch.L1
    memref.prefetch %x[%i], read, locality<2>, data : memref<?xf32>
    memref.prefetch %x[%i], read, locality<3>, data : memref<?xf32>
    gpu.return
  }
}
