// What MLIR 22's own lowerings weaken or cannot compile reaches assembly, with no vendor library.

// RUN: tile-compile %s --target=sm_90 | FileCheck %s --check-prefix=PTX --implicit-check-not=.extern
// RUN: tile-compile %s --target=gfx942 | FileCheck %s --check-prefix=GCN --implicit-check-not=s_swappc
// RUN: %if ptxas %{ tile-compile %s --target=sm_90 --emit=bin -o %t.cubin %}
// RUN: %if lld %{ tile-compile %s --target=gfx942 --emit=bin -o %t.hsaco %}

gpu.module @kernels {
  // PTX-LABEL: .entry float_adds
  // PTX: atom.acq_rel.sys.global.add.noftz.f16
  // PTX: atom.acq_rel.sys.global.add.noftz.bf16
  // PTX: atom.acq_rel.sys.global.add.f32
  gpu.func @float_adds(%h: memref<f16>, %b: memref<bf16>, %f: memref<f32>, %x: f16, %y: bf16, %z: f32) kernel {
    %0 = memref.atomic_rmw addf %x, %h[] : (f16, memref<f16>) -> f16
    %1 = memref.atomic_rmw addf %y, %b[] : (bf16, memref<bf16>) -> bf16
    %2 = memref.atomic_rmw addf %z, %f[] : (f32, memref<f32>) -> f32
    gpu.return
  }

  // PTX-LABEL: .entry product
  // PTX: fence.acq_rel.sys
  // PTX: mul.rn.f32
  // PTX: atom.acquire.sys.global.cas.b32
  // GCN-LABEL: product:
  // GCN: v_mul_f32
  // GCN: global_atomic_cmpswap {{.*}} sc1
  gpu.func @product(%m: memref<f32>, %v: f32) kernel {
    %old = memref.atomic_rmw mulf %v, %m[] : (f32, memref<f32>) -> f32
    gpu.return
  }

  // PTX-LABEL: .entry subgroups
  // PTX: redux.sync.max.u32
  // PTX: redux.sync.min.u32
  // PTX: redux.sync.max.s32
  // GCN-LABEL: subgroups:
  // GCN-DAG: v_max_u32_dpp
  // GCN-DAG: v_min_u32_dpp
  gpu.func @subgroups(%ints: memref<?xi32>, %longs: memref<?xi64>, %floats: memref<?xf32>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %i = memref.load %ints[%t] : memref<?xi32>
    %most = gpu.subgroup_reduce maxui %i : (i32) -> i32
    %below = arith.subi %most, %i : i32
    %least = gpu.subgroup_reduce minui %below uniform : (i32) -> i32
    memref.store %least, %ints[%t] : memref<?xi32>
    %l = memref.load %longs[%t] : memref<?xi64>
    %sum = gpu.subgroup_reduce add %l : (i64) -> i64
    memref.store %sum, %longs[%t] : memref<?xi64>
    %f = memref.load %floats[%t] : memref<?xf32>
    %top = gpu.subgroup_reduce maxnumf %f : (f32) -> f32
    memref.store %top, %floats[%t] : memref<?xf32>
    gpu.return
  }

  // PTX-LABEL: .entry one_barrier
  // PTX: redux.sync.add.s32
  // PTX: bar.sync
  // PTX-NOT: bar.sync
  // GCN-LABEL: one_barrier:
  // GCN: v_add_u32_dpp
  // GCN: s_barrier
  // GCN-NOT: s_barrier
  gpu.func @one_barrier(%m: memref<?xi32>) kernel attributes {known_block_size = array<i32: 192, 1, 1>} {
    %t = gpu.thread_id x
    %v = memref.load %m[%t] : memref<?xi32>
    %sum = gpu.all_reduce add %v {} : (i32) -> i32
    memref.store %sum, %m[%t] : memref<?xi32>
    gpu.return
  }

  // PTX-LABEL: .entry narrow
  // PTX-COUNT-3: bar.sync
  // GCN-LABEL: narrow:
  // GCN-COUNT-3: s_barrier
  gpu.func @narrow(%h: memref<?xf16>, %b: memref<?xbf16>, %c: memref<?xi8>) kernel {
    %t = gpu.thread_id x
    %x = memref.load %h[%t] : memref<?xf16>
    %y = memref.load %b[%t] : memref<?xbf16>
    %z = memref.load %c[%t] : memref<?xi8>
    %0 = gpu.all_reduce add %x uniform {} : (f16) -> f16
    %1 = gpu.all_reduce add %y uniform {} : (bf16) -> bf16
    %2 = gpu.all_reduce add %z uniform {} : (i8) -> i8
    memref.store %0, %h[%t] : memref<?xf16>
    memref.store %1, %b[%t] : memref<?xbf16>
    memref.store %2, %c[%t] : memref<?xi8>
    gpu.return
  }
}
