// RUN: tile-opt %s --tile-legalize=chip=sm_90 \
// RUN:   | FileCheck %s --implicit-check-not='{{tile\.(multi_access|hw\.(rmw|cas|load))|llvm\.(load|store)}}'

!row = memref<?xf16, 1>

// CHECK-LABEL: @promises_leave_only_wide_accesses
func.func @promises_leave_only_wide_accesses(%m: !row, %i: index, %x: i32) {
  // CHECK-NOT: scf.
  // CHECK-COUNT-2: llvm.load {{.*}} -> vector<8xf16>
  // CHECK-NOT: scf.
  // CHECK-COUNT-2: llvm.store {{.*}} : vector<8xf16>
  %a, %b = tile.multi_access load %m[%i] window [512] start(%x) runs [[0], [256]] along(0) align(16) in_bounds
      : vector<8xf16>, !row
  tile.multi_access store(%b, %a) %m[%i] window [512] start(%x) runs [[0], [256]] along(0) align(16) in_bounds
      : vector<8xf16>, !row
  return
}

// One test serves all runs. The loop that follows it tests a run at a time, and then an element at a time.
// CHECK-LABEL: @the_rare_path_is_a_loop
func.func @the_rare_path_is_a_loop(%m: !row, %i: index, %x: i32, %v: vector<8xf16>) {
  // CHECK: scf.if
  // CHECK-COUNT-3: tile.hw.rmw add {{.*}} : vector<8xf16>
  // CHECK: scf.for
  // CHECK:   tile.hw.rmw add {{.*}} : vector<8xf16>
  // CHECK:   scf.for
  // CHECK:     tile.hw.rmw add {{.*}} : f16
  tile.multi_access atomic_rmw(%v, %v, %v) %m[%i] window [768] start(%x) runs [[0], [256], [512]] along(0) kind(add)
      : vector<8xf16>, !row
  return
}

// CHECK-LABEL: @a_long_run_is_cut_into_pieces
func.func @a_long_run_is_cut_into_pieces(%p: !llvm.ptr<1>, %x: i32, %v: vector<16xf16>) {
  // CHECK-COUNT-4: llvm.store {{.*}} : vector<4xf16>
  tile.multi_access store(%v) %p window [512] start(%x) runs [[0]] along(0) align(8) : vector<16xf16>, !llvm.ptr<1>
  return
}

// CHECK-LABEL: @short_swaps_wait_together
func.func @short_swaps_wait_together(%p: !llvm.ptr<1>, %x: i32, %v: f32) {
  // CHECK-COUNT-3: tile.hw.load
  // CHECK: scf.while
  // CHECK-NOT: scf.condition
  // CHECK: tile.hw.cas
  // CHECK-NOT: scf.condition
  // CHECK: tile.hw.cas
  // CHECK-NOT: scf.condition
  // CHECK: tile.hw.cas
  // CHECK: scf.condition
  tile.multi_access atomic_rmw(%v, %v, %v) %p window [96] start(%x) runs [[0], [32], [64]] kind(mul) : f32, !llvm.ptr<1>
  return
}

// CHECK-LABEL: @elements_are_tested_in_32_bits
func.func @elements_are_tested_in_32_bits(%m: !row, %i: index, %x: i32, %v: f16) {
  // CHECK: arith.minui {{.*}} : index
  // CHECK: arith.cmpi ult, {{.*}} : i32
  // CHECK-NOT: arith.cmpi {{.*}} : index
  // CHECK-COUNT-4: llvm.store
  tile.multi_access store(%v, %v, %v, %v) %m[%i] window [128] start(%x) runs [[0], [32], [64], [96]] : f16, !row
  return
}
