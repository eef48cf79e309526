// RUN: tile-opt %s --convert-gpu-to-tile | FileCheck %s
// RUN: tile-opt %s --convert-gpu-to-tile="order=relaxed scope=device flush-denormals coarse-grained" \
// RUN:   | FileCheck %s --check-prefix=RELAXED
// RUN: tile-compile %s --target=sm_90 | FileCheck %s --check-prefix=PTX
// RUN: tile-compile %s --target=gfx942 | FileCheck %s --check-prefix=GCN
// RUN: tile-opt %s --convert-gpu-to-tile="order=relaxed scope=device" | tile-compile - --target=gfx942 \
// RUN:   | FileCheck %s --check-prefix=FAST --implicit-check-not=buffer_wbl2

// RUN: not tile-opt %s --convert-gpu-to-tile=order=weak 2>&1 | FileCheck %s --check-prefix=ORDER
// RUN: not tile-opt %s --convert-gpu-to-tile=scope=gpu 2>&1 | FileCheck %s --check-prefix=SCOPE
// RUN: not tile-opt %s --convert-gpu-to-tile=coarse-grained 2>&1 | FileCheck %s --check-prefix=COARSE
// RUN: not tile-opt %s --convert-gpu-to-tile=chip=sm_1 2>&1 | FileCheck %s --check-prefix=CHIP
// ORDER: error: unknown order 'weak'; the orders are relaxed,
// SCOPE: error: unknown scope 'gpu'; the scopes are block,
// COARSE: error: coarse-grained memory {{.*}} needs a scope below system
// CHIP: error: {{.*}}'sm_1'

// CHECK-LABEL: @host
// CHECK: memref.atomic_rmw
func.func @host(%m: memref<i32>, %v: i32) {
  %old = memref.atomic_rmw addi %v, %m[] : (i32, memref<i32>) -> i32
  return
}

gpu.module @kernels {
  // CHECK-LABEL: @count
  // CHECK: tile.atomic_rmw add {{.*}} order(acq_rel) scope(system) in_bounds : i32
  // RELAXED-LABEL: @count
  // RELAXED: tile.atomic_rmw add {{.*}} order(relaxed) in_bounds coarse_grained : i32
  // PTX-LABEL: .entry count
  // PTX: atom.acq_rel.sys.global.add.u32
  // GCN-LABEL: count:
  // GCN: buffer_wbl2 sc0 sc1
  // GCN-NEXT: s_waitcnt vmcnt(0)
  // GCN: global_atomic_add {{.*}} sc1
  // GCN: buffer_inv sc0 sc1
  gpu.func @count(%m: memref<i32>, %v: i32) kernel {
    %old = memref.atomic_rmw addi %v, %m[] : (i32, memref<i32>) -> i32
    gpu.return
  }

  // RELAXED-LABEL: @sum
  // RELAXED: tile.atomic_rmw add {{.*}} order(relaxed) denormal(flush) in_bounds coarse_grained : f32
  // FAST-LABEL: sum:
  // FAST: global_atomic_add_f32
  gpu.func @sum(%m: memref<?xf32>, %v: f32) kernel {
    %i = gpu.thread_id x
    %old = memref.atomic_rmw addf %v, %m[%i] : (f32, memref<?xf32>) -> f32
    gpu.return
  }

  // CHECK-LABEL: @generic
  // CHECK: tile.atomic_load {{.*}} order(relaxed) scope(system)
  // CHECK: scf.while
  // CHECK: tile.atomic_cas {{.*}} order(acq_rel) scope(system)
  // RELAXED-LABEL: @generic
  // RELAXED: tile.atomic_cas {{.*}} order(relaxed) in_bounds
  // PTX-LABEL: .entry generic
  // PTX: atom.acq_rel.sys.global.cas.b32
  gpu.func @generic(%m: memref<f32>, %v: f32) kernel {
    %old = memref.generic_atomic_rmw %m[] : memref<f32> {
    ^bb0(%now: f32):
      %new = arith.divf %now, %v : f32
      memref.atomic_yield %new : f32
    }
    gpu.return
  }

  // CHECK-LABEL: @own
  // CHECK: memref.load
  // CHECK: arith.addi
  // CHECK: memref.store
  // CHECK-NOT: tile.atomic
  gpu.func @own(%v: i32) private(%m: memref<1xi32, #gpu.address_space<private>>) kernel {
    %i = arith.constant 0 : index
    %old = memref.atomic_rmw addi %v, %m[%i] : (i32, memref<1xi32, #gpu.address_space<private>>) -> i32
    gpu.return
  }
}
