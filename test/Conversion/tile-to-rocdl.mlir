// RUN: tile-opt %s --convert-tile-to-rocdl=chip=gfx1100 | FileCheck %s

// CHECK-LABEL: func.func @orders_and_scopes
func.func @orders_and_scopes(%v: i32, %p: !llvm.ptr<1>) {
  // CHECK: llvm.atomicrmw uinc_wrap {{.*}} syncscope("workgroup") seq_cst
  tile.hw.rmw inc %v, %p seq_cst block {coarse_grained} : i32, !llvm.ptr<1>
  // CHECK: llvm.load {{.*}} atomic syncscope("agent") acquire
  tile.hw.load %p acquire device : i32, !llvm.ptr<1>
  // CHECK: llvm.store {{.*}} atomic release
  tile.hw.store %v, %p release system : i32, !llvm.ptr<1>
  // CHECK: llvm.fence syncscope("agent") acq_rel
  tile.fence order(acq_rel)
  return
}

// CHECK-LABEL: func.func @a_failure_has_the_strongest_order
func.func @a_failure_has_the_strongest_order(%v: i32, %p: !llvm.ptr<1>) {
  // CHECK: llvm.cmpxchg %{{.*}} release monotonic
  tile.hw.cas %v, %v, %p release system : i32, !llvm.ptr<1>
  // CHECK: llvm.cmpxchg %{{.*}} acq_rel acquire
  tile.hw.cas %v, %v, %p acq_rel system : i32, !llvm.ptr<1>
  // CHECK: llvm.cmpxchg %{{.*}} seq_cst seq_cst
  tile.hw.cas %v, %v, %p seq_cst system : i32, !llvm.ptr<1>
  return
}

// CHECK-LABEL: func.func @metadata_only_on_the_users_word
func.func @metadata_only_on_the_users_word(%v: i32, %p: !llvm.ptr<1>) {
  // CHECK: llvm.atomicrmw add {{.*}} monotonic :
  tile.hw.rmw add %v, %p relaxed device : i32, !llvm.ptr<1>
  // CHECK: llvm.atomicrmw add {{.*}} {rocdl.no_fine_grained_memory, rocdl.no_remote_memory}
  tile.hw.rmw add %v, %p relaxed device {coarse_grained} : i32, !llvm.ptr<1>
  return
}

// CHECK-LABEL: func.func @lanes
// CHECK-SAME: convergent
func.func @lanes(%v: i32, %p: i1, %lanes: i64) {
  // CHECK: rocdl.ballot %arg1 : i32
  // CHECK: llvm.and %{{.*}}, %arg2
  tile.ballot %p mask(%lanes)
  // CHECK: rocdl.readlane
  tile.hw.shuffle idx %v, %v width(32) uniform
  // CHECK: rocdl.ds_bpermute
  tile.hw.shuffle idx %v, %v width(32)
  return
}
