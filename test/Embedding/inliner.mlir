// RUN: tile-opt %s --inline | FileCheck %s

func.func private @vote(%p: i1) -> i1 {
  %any = tile.vote any %p
  return %any : i1
}

func.func private @add(%lhs: i32, %rhs: i32) -> i32 {
  %sum = arith.addi %lhs, %rhs : i32
  return %sum : i32
}

func.func private @add_and_print(%lhs: i32, %rhs: i32) -> i32 {
  gpu.printf "%d", %lhs : i32
  %sum = arith.addi %lhs, %rhs : i32
  return %sum : i32
}

// CHECK-LABEL: func.func @caller
// CHECK-NEXT: tile.vote any
// CHECK-NEXT: tile.group_reduce
// CHECK: arith.addi
// A combiner that held the printf would not verify.
// CHECK-NEXT: call @add_and_print
func.func @caller(%p: i1, %v: i32) -> (i1, i32) {
  %any = func.call @vote(%p) : (i1) -> i1
  %r = tile.group_reduce %v over(warp) : i32 {
  ^bb0(%lhs: i32, %rhs: i32):
    %sum = func.call @add(%lhs, %rhs) : (i32, i32) -> i32
    %more = func.call @add_and_print(%sum, %rhs) : (i32, i32) -> i32
    tile.yield %more : i32
  }
  return %any, %r : i1, i32
}
