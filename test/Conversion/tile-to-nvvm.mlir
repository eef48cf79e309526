// RUN: tile-opt %s --convert-tile-to-nvvm=chip=sm_90 | FileCheck %s

// CHECK-LABEL: func.func @other_ops_stay
// CHECK-NOT: convergent
func.func @other_ops_stay(%a: f32, %v: vector<2x4xf32>, %w: vector<2x4xf32>) {
  // CHECK: arith.negf
  %0 = arith.negf %a : f32
  // CHECK: "llvm.maximumnum"{{.*}} -> f32
  %1 = tile.maximumnum %a, %0 : f32
  // CHECK-COUNT-2: "llvm.minimumnum"{{.*}} -> vector<4xf32>
  %2 = tile.minimumnum %v, %w : vector<2x4xf32>
  return
}

// CHECK-LABEL: func.func @atomics
func.func @atomics(%v: i32, %m: memref<?xi32, 3>, %i: index) {
  // CHECK: llvm.getelementptr {{.*}} -> !llvm.ptr<3>, i32
  %p = tile.hw.address %m[%i] : memref<?xi32, 3> -> !llvm.ptr<3>
  // Without both marks LLVM would drop the instruction, or move loads across it.
  // CHECK: llvm.inline_asm has_side_effects "red.relaxed.cta.shared.max.u32 [$0], $1;", "l,r,~{memory}"
  tile.hw.rmw umax %v, %p relaxed block {update_only} : i32, !llvm.ptr<3>
  // CHECK: "atom.relaxed.cta.shared.max.s32 $0, [$1], $2;"
  tile.hw.rmw max %v, %p relaxed block : i32, !llvm.ptr<3>
  // CHECK: "atom.relaxed.cta.shared.exch.b32
  tile.hw.rmw xchg %v, %p relaxed block {update_only} : i32, !llvm.ptr<3>
  // CHECK: llvm.fence syncscope("cluster") release
  tile.fence order(release) scope(cluster)
  return
}

// CHECK-LABEL: func.func @lanes
// CHECK-SAME: convergent
func.func @lanes(%v: i32, %p: i1, %lanes: i64) {
  // CHECK: %[[SEGMENTS:.*]] = llvm.mlir.constant(6175 : i32)
  // CHECK: nvvm.shfl.sync{{ *}}down {{.*}}, %[[SEGMENTS]]
  tile.hw.shuffle down %v, %v width(8)
  // CHECK: %[[MEMBERS:.*]] = llvm.trunc %arg2
  // CHECK: %[[BITS:.*]] = nvvm.vote.sync{{ *}}ballot %[[MEMBERS]]
  // CHECK: llvm.and %[[BITS]], %[[MEMBERS]]
  tile.ballot %p mask(%lanes)
  // CHECK: nvvm.redux.sync{{ *}}umin
  tile.hw.redux umin %v : i32
  return
}
