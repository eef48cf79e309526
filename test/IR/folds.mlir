// RUN: tile-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @extrema_of_constants
func.func @extrema_of_constants() -> (f32, f32, f32) {
  // CHECK-DAG: %[[PLUS:.*]] = arith.constant 0.0
  // CHECK-DAG: %[[MINUS:.*]] = arith.constant -0.0
  // CHECK: return %[[PLUS]], %[[MINUS]], %[[MINUS]]
  %plus = arith.constant 0.0 : f32
  %minus = arith.constant -0.0 : f32
  %signalling = arith.constant 0xFF800001 : f32
  %0 = tile.maximumnum %minus, %plus : f32
  %1 = tile.minimumnum %plus, %minus : f32
  %2 = tile.maximumnum %signalling, %minus : f32
  return %0, %1, %2 : f32, f32, f32
}

// CHECK-LABEL: @extrema_that_change_nothing
func.func @extrema_that_change_nothing(%x: f32) -> (f32, f32) {
  // CHECK-NEXT: return %arg0, %arg0
  %nan = arith.constant 0x7FC00000 : f32
  %0 = tile.maximumnum %x, %x : f32
  %1 = tile.minimumnum %nan, %x : f32
  return %0, %1 : f32, f32
}

// CHECK-LABEL: @mask_always_on
func.func @mask_always_on(%v: vector<2xi32>, %t: tensor<8xi32>, %m: memref<?xi32>, %i: index) {
  %on = arith.constant true
  %each = arith.constant dense<true> : vector<2xi1>
  // CHECK-NEXT: tile.atomic_rmw {{.*}}] order
  tile.atomic_rmw add %v, %m[%i] if %each order(relaxed) : vector<2xi32>, memref<?xi32>
  // CHECK-NEXT: tile.store {{.*}}] :
  tile.store %t, %m[%i] if %on : tensor<8xi32>, memref<?xi32>
  return
}

// CHECK-LABEL: @mask_always_off
func.func @mask_always_off(%t: tensor<8xi32>, %m: memref<?xi32>, %i: index) -> tensor<8xi32> {
  %off = arith.constant false
  // CHECK-NOT: tile.
  tile.atomic_rmw add %t, %m[%i] if %off order(relaxed) : tensor<8xi32>, memref<?xi32>
  tile.store %t, %m[%i] if %off : tensor<8xi32>, memref<?xi32>
  // This one is still a barrier.
  // CHECK: tile.atomic_store {{.*}} order(release)
  tile.atomic_store %t, %m[%i] if %off order(release) : tensor<8xi32>, memref<?xi32>
  // CHECK: tile.atomic_load
  %0 = tile.atomic_load %m[%i] if %off order(relaxed) : tensor<8xi32>, memref<?xi32>
  return %0 : tensor<8xi32>
}

// CHECK-LABEL: @casts
func.func @casts(%v: i32, %fixed: memref<8xi32>, %any: memref<?xi32>, %i: index) {
  %hidden = memref.cast %fixed : memref<8xi32> to memref<?xi32>
  %claimed = memref.cast %any : memref<?xi32> to memref<8xi32>
  // CHECK: tile.atomic_cas {{.*}} memref<8xi32>
  %old, %ok = tile.atomic_cas %v, %v, %hidden[%i] order(relaxed) : i32, memref<?xi32>
  // CHECK: tile.atomic_store {{.*}} memref<8xi32>
  tile.atomic_store %v, %claimed[%i] order(relaxed) : i32, memref<8xi32>
  // CHECK: tile.privatize %[[M:.*]] :
  // CHECK-NEXT: tile.atomic_rmw add %{{.*}}, %[[M]][
  tile.privatize %hidden : memref<?xi32> {
    tile.atomic_rmw add %v, %hidden[%i] order(relaxed) : i32, memref<?xi32>
  }
  return
}

// CHECK-LABEL: @groups_of_one
func.func @groups_of_one(%x: f32) -> (f32, f32, f32) {
  %0 = tile.group_reduce add %x over(block) size(1) : f32
  // CHECK-NEXT: %[[ABS:.*]] = tile.group_reduce abssum
  %1 = tile.group_reduce abssum %x over(warp) size(1) : f32
  // CHECK-NEXT: %[[SKIPS:.*]] = tile.group_reduce add
  %2 = tile.group_reduce add %x over(warp) size(1) nan(ignore) : f32
  // CHECK-NEXT: return %arg0, %[[ABS]], %[[SKIPS]]
  return %0, %1, %2 : f32, f32, f32
}

// CHECK-LABEL: @unused_collectives
func.func @unused_collectives(%n: i32, %t: tensor<8xi32>) {
  // CHECK-NEXT: return
  %0 = tile.group_reduce add %n over(block) : i32
  %1 = tile.group_scan add %n over(block) : i32
  %2 = tile.reduce add %t axis(0) : tensor<8xi32> -> tensor<i32>
  %3:2 = tile.arg_reduce max %t axis(0) : tensor<8xi32> -> tensor<i32>, tensor<i32>
  %4 = tile.scan add %t axis(0) : tensor<8xi32>
  %5 = tile.convert_layout %t : tensor<8xi32> -> tensor<8xi32, #tile.layout<[t8:1]>>
  return
}

// CHECK-LABEL: @constant_votes
func.func @constant_votes() -> (i1, i1, i1, i64, i64) {
  // CHECK-DAG: %[[NO:.*]] = arith.constant false
  // CHECK-DAG: %[[YES:.*]] = arith.constant true
  // CHECK-DAG: %[[NONE:.*]] = arith.constant 0 : i64
  %no = arith.constant false
  %yes = arith.constant true
  %0 = tile.vote any %no
  %1 = tile.vote all %yes
  %2 = tile.vote uniform %no
  %3 = tile.ballot %no
  // This depends on which lanes exist.
  // CHECK: %[[LANES:.*]] = tile.ballot %[[YES]]
  %4 = tile.ballot %yes
  // CHECK-NEXT: return %[[NO]], %[[YES]], %[[YES]], %[[NONE]], %[[LANES]]
  return %0, %1, %2, %3, %4 : i1, i1, i1, i64, i64
}

// CHECK-LABEL: @shuffles
func.func @shuffles(%x: i32, %by: i32) -> (i32, i32, i32, i32) {
  // CHECK: %[[ZERO:.*]] = arith.constant 0
  %zero = arith.constant 0 : i32
  %0 = tile.shuffle down %x, %zero : i32
  %1 = tile.shuffle idx %x, %by width(1) : i32
  %2 = tile.shuffle xor %zero, %by : i32
  // CHECK-NEXT: %[[FIRST:.*]] = tile.shuffle idx
  %3 = tile.shuffle idx %x, %zero : i32
  // CHECK-NEXT: return %arg0, %arg0, %[[ZERO]], %[[FIRST]]
  return %0, %1, %2, %3 : i32, i32, i32, i32
}

// CHECK-LABEL: @broadcast_of_a_splat
func.func @broadcast_of_a_splat() -> tensor<8x4xi32> {
  // CHECK-NEXT: arith.constant dense<7> : tensor<8x4xi32>
  // CHECK-NEXT: return
  %0 = arith.constant dense<7> : tensor<8xi32>
  %1 = tile.broadcast %0 axis(1) : tensor<8xi32> -> tensor<8x4xi32>
  return %1 : tensor<8x4xi32>
}

!plain = tensor<64xf32>
!pairs = tensor<64xf32, #tile.layout<[r2:1, t32:1]>>
!halves = tensor<64xf32, #tile.layout<[t32:1, r2:1]>>

// CHECK-LABEL: @there_and_back
func.func @there_and_back(%t: !pairs, %v: vector<2xf32>) -> (!pairs, !pairs, !pairs, vector<2xf32>) {
  // CHECK-NEXT: return %arg0, %arg0, %arg0, %arg1
  %same = tile.convert_layout %t : !pairs -> !pairs
  %0 = tile.convert_layout %t : !pairs -> !halves
  %1 = tile.convert_layout %0 : !halves -> !pairs
  %2 = tile.to_fragment %t : !pairs -> vector<2xf32>
  %3 = tile.from_fragment %2 : vector<2xf32> -> !pairs
  %4 = tile.from_fragment %v : vector<2xf32> -> !halves
  %5 = tile.to_fragment %4 : !halves -> vector<2xf32>
  return %same, %1, %3, %5 : !pairs, !pairs, !pairs, vector<2xf32>
}

// The first pair of ops pins a layout, and the second moves elements.
// CHECK-LABEL: @not_there_and_back
func.func @not_there_and_back(%t: !plain, %u: !pairs) -> (!plain, !halves) {
  // CHECK-COUNT-2: tile.convert_layout
  %0 = tile.convert_layout %t : !plain -> !pairs
  %1 = tile.convert_layout %0 : !pairs -> !plain
  // CHECK: tile.from_fragment
  %2 = tile.to_fragment %u : !pairs -> vector<2xf32>
  %3 = tile.from_fragment %2 : vector<2xf32> -> !halves
  return %1, %3 : !plain, !halves
}

// CHECK-LABEL: @saturation
// CHECK-DAG: %[[SMALL:.*]] = arith.constant dense<[4.480000e+02, -4.480000e+02, 1.000000e+00]>
// CHECK-DAG: %[[HALF:.*]] = arith.constant 6.550400e+04 : f16
// CHECK: return %[[SMALL]], %[[HALF]]
func.func @saturation() -> (vector<3xf8E4M3FN>, f16) {
  %wide = arith.constant dense<[1000.0, 0xFF800000, 1.0625]> : vector<3xf32>
  %small = tile.truncf_sat %wide : vector<3xf32> to vector<3xf8E4M3FN>
  %large = arith.constant 1.0e9 : f32
  %half = tile.truncf_sat %large : f32 to f16
  return %small, %half : vector<3xf8E4M3FN>, f16
}
