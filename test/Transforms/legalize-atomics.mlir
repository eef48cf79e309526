// DEFINE: %{check} = FileCheck %s --implicit-check-not='{{tile\.(atomic|fence|hw\.(rmw|cas|load|store))}}'
// RUN: tile-opt %s --tile-legalize=chip=sm_90 | %{check} --check-prefixes=CHECK,NV
// RUN: tile-opt %s --tile-legalize=chip=gfx942 | %{check} --check-prefixes=CHECK,AMD

!global = !llvm.ptr<1>

// CHECK-LABEL: @masks_and_bounds_guard_the_access
func.func @masks_and_bounds_guard_the_access(%v: i32, %m: memref<8xi32, 1>, %i: index, %on: i1) -> i32 {
  // CHECK: scf.if %arg3
  // An unsigned comparison also catches negative indices.
  // CHECK:   %[[INSIDE:.*]] = arith.cmpi ult, %arg2, %c8
  // CHECK:   scf.if %[[INSIDE]]
  // CHECK:     tile.hw.rmw add {{.*}} acq_rel block
  // CHECK:   else
  // CHECK-NEXT: arith.constant 0 : i32
  %old = tile.atomic_rmw add %v, %m[%i] if %on order(acq_rel) scope(block) : i32, memref<8xi32, 1>
  return %old : i32
}

// CHECK-LABEL: @promises_remove_the_tests
func.func @promises_remove_the_tests(%v: vector<2xf16>, %m: memref<?xf16, 1>, %i: index) {
  // CHECK-NOT: scf.
  // CHECK: tile.hw.rmw add {{.*}} {update_only} : vector<2xf16>
  tile.atomic_rmw add %v, %m[%i] order(relaxed) align(4) in_bounds : vector<2xf16>, memref<?xf16, 1>
  return
}

// CHECK-LABEL: @alignment_is_tested
func.func @alignment_is_tested(%v: vector<2xi32>, %p: !global) {
  // CHECK: arith.andi %{{.*}}, %c7
  // CHECK: scf.if
  // CHECK:   tile.hw.rmw or {{.*}} : i64
  // CHECK: else
  // CHECK:   scf.for
  // CHECK:     tile.hw.rmw or {{.*}} : i32
  tile.atomic_rmw or %v, %p order(relaxed) : vector<2xi32>, !global
  return
}

// CHECK-LABEL: @a_strided_view_stays_scalar
func.func @a_strided_view_stays_scalar(%v: vector<2xi32>, %m: memref<?xi32, strided<[2]>, 1>, %i: index) {
  // CHECK-COUNT-2: tile.hw.store {{.*}} : i32
  tile.atomic_store %v, %m[%i] order(relaxed) align(16) in_bounds : vector<2xi32>, memref<?xi32, strided<[2]>, 1>
  return
}

// CHECK-LABEL: @pieces_share_one_fence
func.func @pieces_share_one_fence(%v: vector<3xi32>, %p: !global) {
  // CHECK: tile.fence order(seq_cst) scope(system)
  // NV-COUNT-3: tile.hw.rmw add {{.*}} acquire system
  // AMD-COUNT-3: tile.hw.rmw add {{.*}} relaxed system
  // AMD: tile.fence order(acquire) scope(system)
  tile.atomic_rmw add %v, %p order(seq_cst) scope(system) : vector<3xi32>, !global
  return
}

// CHECK-LABEL: @a_loop_compares_bits_and_releases_once
func.func @a_loop_compares_bits_and_releases_once(%v: f32, %p: !global) {
  // CHECK: tile.fence order(release)
  // CHECK: tile.hw.load {{.*}} relaxed device : i32
  // CHECK: scf.while (%[[OLD:.*]] = %{{.*}}) : (i32)
  // CHECK:   arith.mulf
  // CHECK-NOT: scf.if
  // CHECK:   %[[SEEN:.*]] = tile.hw.cas %[[OLD]], {{.*}} relaxed device : i32
  // CHECK:   arith.cmpi ne, %[[SEEN]], %[[OLD]]
  tile.atomic_rmw mul %v, %p order(release) : f32, !global
  return
}

// CHECK-LABEL: @each_policy_reaches_the_loop
func.func @each_policy_reaches_the_loop(%v: f64, %p: !global) {
  // CHECK: tile.hw.load
  // CHECK: arith.maximumf
  // CHECK: tile.hw.cas
  tile.atomic_rmw max %v, %p order(relaxed) nan(propagate) : f64, !global
  // CHECK: tile.hw.load
  // CHECK: tile.minimumnum
  // CHECK: tile.hw.cas
  tile.atomic_rmw min %v, %p order(relaxed) nan(ignore) observed : f64, !global
  return
}

// Only a NaN in memory leads on to the loop.
// CHECK-LABEL: @an_update_that_ignores_nan_compares_integers
func.func @an_update_that_ignores_nan_compares_integers(%v: f32, %p: !global) {
  // CHECK: tile.hw.load
  // CHECK: tile.hw.rmw umin
  // CHECK: tile.hw.rmw max
  // CHECK: scf.if
  // CHECK:   tile.hw.load
  // CHECK:   tile.hw.cas
  tile.atomic_rmw max %v, %p order(relaxed) nan(ignore) : f32, !global
  return
}

// CHECK-LABEL: @narrow_logic_needs_no_loop
func.func @narrow_logic_needs_no_loop(%v: i8, %p: !global) {
  // CHECK: tile.hw.rmw and {{.*}} : i32
  tile.atomic_rmw and %v, %p order(relaxed) : i8, !global
  return
}

// CHECK-LABEL: @only_an_observed_update_must_read
func.func @only_an_observed_update_must_read(%v: i32, %p: !global) {
  // CHECK: tile.hw.rmw add {{.*}} relaxed device {update_only} : i32
  tile.atomic_rmw add %v, %p order(relaxed) : i32, !global
  // CHECK: tile.hw.rmw max {{.*}} relaxed device : i32
  tile.atomic_rmw max %v, %p order(relaxed) observed : i32, !global
  // CHECK: tile.fence order(acquire)
  tile.fence order(acquire)
  return
}

gpu.module @spaces {
  // CHECK-LABEL: @proved
  gpu.func @proved(%v: i32, %m: memref<i32>, %p: !llvm.ptr, %which: i1)
      workgroup(%buffer: memref<i32, 3>, %unstated: memref<i32>) kernel {
    %shared = memref.memory_space_cast %buffer : memref<i32, 3> to memref<i32>
    %either = arith.select %which, %m, %shared : memref<i32>
    // CHECK: tile.hw.store {{.*}} !llvm.ptr<1>
    tile.atomic_store %v, %m[] order(relaxed) : i32, memref<i32>
    // CHECK: tile.hw.store {{.*}} !llvm.ptr<3>
    tile.atomic_store %v, %shared[] order(relaxed) : i32, memref<i32>
    // CHECK-COUNT-3: tile.hw.store {{.*}} !llvm.ptr{{$}}
    tile.atomic_store %v, %either[] order(relaxed) : i32, memref<i32>
    tile.atomic_store %v, %unstated[] order(relaxed) : i32, memref<i32>
    tile.atomic_store %v, %p order(relaxed) : i32, !llvm.ptr
    gpu.return
  }
}
