// REQUIRES: plugin
// RUN: mlir-opt --load-dialect-plugin=%{plugin} %s --int-range-optimizations | FileCheck %s

// Each function returns a comparison that the range settles, and one just inside it that stays.

// CHECK-LABEL: @count
// CHECK: %[[OPEN:.*]] = arith.cmpi ult
// CHECK: return %true, %[[OPEN]]
func.func @count(%p: i1) -> (i1, i1) {
  %most = arith.constant 1024 : i32
  %n = tile.sync_count %p
  %sure = arith.cmpi ule, %n, %most : i32
  %open = arith.cmpi ult, %n, %most : i32
  return %sure, %open : i1, i1
}

// CHECK-LABEL: @lanes
// CHECK: %[[OPEN:.*]] = arith.cmpi ugt
// CHECK: return %true, %true, %true, %[[OPEN]]
func.func @lanes(%p: i1, %v: f32) -> (i1, i1, i1, i1) {
  %none = arith.constant 0 : i64
  %low = arith.constant 255 : i64
  %ballot = tile.ballot %p mask(%low)
  %active = tile.active_mask
  %peers = tile.match any %v : f32
  %all = tile.match all %v : f32
  %inside = arith.cmpi ule, %ballot, %low : i64
  %someone = arith.cmpi ugt, %active, %none : i64
  %myself = arith.cmpi ugt, %peers, %none : i64
  %open = arith.cmpi ugt, %all, %none : i64
  return %inside, %someone, %myself, %open : i1, i1, i1, i1
}

// CHECK-LABEL: @across_threads
// CHECK-COUNT-3: arith.cmpi
// CHECK: return %true, %{{[0-9]+}}, %{{[0-9]+}}, %{{[0-9]+}}
func.func @across_threads(%byte: i8, %offset: i32, %f: f32) -> (i1, i1, i1, i1) {
  %limit = arith.constant 256 : i32
  %v = arith.extui %byte : i8 to i32
  %moved = tile.shuffle xor %v, %offset : i32
  %running = tile.group_scan min %moved over(warp) : i32
  %most = tile.group_reduce max %running over(block) : i32
  %sum = tile.group_reduce add %v over(block) : i32
  %before = tile.group_scan min %v over(warp) exclusive : i32
  %g, %custom = tile.group_reduce %f, %v over(warp) : f32, i32 {
  ^bb0(%lf: f32, %lv: i32, %rf: f32, %rv: i32):
    %both = arith.addi %lv, %rv : i32
    tile.yield %lf, %both : f32, i32
  }
  %a = arith.cmpi ult, %most, %limit : i32
  %b = arith.cmpi ult, %sum, %limit : i32
  %c = arith.cmpi ult, %before, %limit : i32
  %d = arith.cmpi ult, %custom, %limit : i32
  return %a, %b, %c, %d : i1, i1, i1, i1
}

// CHECK-LABEL: @coordinates
// CHECK: %[[SURE:.*]] = arith.constant dense<true>
// CHECK: %[[OPEN:.*]] = arith.cmpi ult
// CHECK: %[[WRAPS:.*]] = arith.cmpi sge
// CHECK: return %[[SURE]], %[[OPEN]], %[[WRAPS]]
func.func @coordinates() -> (tensor<4x8xi1>, tensor<4x8xi1>, tensor<300xi1>) {
  %last = arith.constant dense<7> : tensor<4x8xi32>
  %zero = arith.constant dense<0> : tensor<300xi8>
  %row = tile.iota axis(0) : tensor<8xi32>
  %rows = tile.broadcast %row axis(0) : tensor<8xi32> -> tensor<4x8xi32>
  %narrow = tile.iota axis(0) : tensor<300xi8>
  %sure = arith.cmpi ule, %rows, %last : tensor<4x8xi32>
  %open = arith.cmpi ult, %rows, %last : tensor<4x8xi32>
  %wraps = arith.cmpi sge, %narrow, %zero : tensor<300xi8>
  return %sure, %open, %wraps : tensor<4x8xi1>, tensor<4x8xi1>, tensor<300xi1>
}
