// RUN: tile-opt %s --tile-recognize-kinds | FileCheck %s
// RUN: tile-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @masked_with_init
// CHECK: tile.reduce max %{{.*}} if %{{.*}} axis(0) init(%{{.*}}) nan(propagate) : tensor<8xf16> -> tensor<f16>{{$}}
func.func @masked_with_init(%t: tensor<8xf16>, %mask: tensor<8xi1>, %first: tensor<f16>) -> tensor<f16> {
  %r = tile.reduce %t if %mask axis(0) init(%first) commutative : tensor<8xf16> -> tensor<f16> {
  ^bb0(%a: f16, %b: f16):
    %m = arith.maximumf %b, %a : f16
    tile.yield %m : f16
  }
  return %r : tensor<f16>
}

// CHECK-LABEL: @ignores_nan
// CHECK: tile.scan min %{{.*}} axis(0) reverse nan(ignore) : tensor<8xf32>{{$}}
func.func @ignores_nan(%t: tensor<8xf32>) -> tensor<8xf32> {
  %r = tile.scan %t axis(0) reverse : tensor<8xf32> {
  ^bb0(%a: f32, %b: f32):
    %m = arith.minnumf %a, %b : f32
    tile.yield %m : f32
  }
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @comparisons
// CHECK: tile.group_reduce umax %
// CHECK: tile.group_reduce min %
func.func @comparisons(%v: i32) -> (i32, i32) {
  %r = tile.group_reduce %v over(warp) : i32 {
  ^bb0(%a: i32, %b: i32):
    %less = arith.cmpi ult, %a, %b : i32
    %m = arith.select %less, %b, %a : i32
    tile.yield %m : i32
  }
  %s = tile.group_reduce %v over(warp) : i32 {
  ^bb0(%a: i32, %b: i32):
    %less = arith.cmpi sle, %b, %a : i32
    %m = arith.select %less, %b, %a : i32
    tile.yield %m : i32
  }
  return %r, %s : i32, i32
}

// Only the first starts where the kind does.
// CHECK-LABEL: @exclusive
// CHECK: tile.group_scan add %{{.*}} over(warp) exclusive : i32{{$}}
// CHECK: tile.group_scan %{{.*}} identity(
func.func @exclusive(%v: i32, %first: i32) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %r = tile.group_scan %v over(warp) exclusive identity(%zero) : i32 {
  ^bb0(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    tile.yield %sum : i32
  }
  %s = tile.group_scan %v over(warp) exclusive identity(%first) : i32 {
  ^bb0(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    tile.yield %sum : i32
  }
  return %r, %s : i32, i32
}

// The kind would sum f16 in f32, and add +0 for a masked-off element.
// CHECK-LABEL: @only_commutative
// CHECK: tile.group_reduce %{{.*}} commutative : f16 {
// CHECK: tile.reduce %{{.*}} commutative : tensor<8xf32>
func.func @only_commutative(%v: f16, %t: tensor<8xf32>, %mask: tensor<8xi1>, %first: tensor<f32>) -> (f16, tensor<f32>) {
  %r = tile.group_reduce %v over(warp) : f16 {
  ^bb0(%a: f16, %b: f16):
    %sum = arith.addf %a, %b : f16
    tile.yield %sum : f16
  }
  %s = tile.reduce %t if %mask axis(0) init(%first) : tensor<8xf32> -> tensor<f32> {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    tile.yield %sum : f32
  }
  return %r, %s : f16, tensor<f32>
}

// A float comparison treats a NaN by its side, the second uses one argument, and the third asserts.
// CHECK-LABEL: @no_kinds
// CHECK: tile.group_reduce %{{.*}} over(warp) : f32 {
// CHECK: tile.group_reduce %{{.*}} over(warp) : i32 {
// CHECK: tile.group_reduce %{{.*}} over(warp) : i32 {
// CHECK: cf.assert
func.func @no_kinds(%x: f32, %v: i32) -> (f32, i32) {
  %r = tile.group_reduce %x over(warp) : f32 {
  ^bb0(%a: f32, %b: f32):
    %more = arith.cmpf ogt, %a, %b : f32
    %m = arith.select %more, %a, %b : f32
    tile.yield %m : f32
  }
  %s = tile.group_reduce %v over(warp) : i32 {
  ^bb0(%a: i32, %b: i32):
    %m = arith.maxsi %a, %v : i32
    tile.yield %m : i32
  }
  %unused = tile.group_reduce %v over(warp) : i32 {
  ^bb0(%a: i32, %b: i32):
    %differ = arith.cmpi ne, %a, %b : i32
    cf.assert %differ, "a key repeats"
    %m = arith.maxsi %a, %b : i32
    tile.yield %m : i32
  }
  return %r, %s : f32, i32
}
