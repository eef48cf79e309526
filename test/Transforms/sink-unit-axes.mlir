// RUN: tile-opt --tile-sink-unit-axes %s | FileCheck %s --implicit-check-not=tile.reshape

// CHECK-LABEL: @kept_axis
// CHECK-SAME: (%[[SUM:.*]]: tensor<8xf32>, %[[ONE:.*]]: f32)
// CHECK: %[[ONES:.*]] = tensor.splat %[[ONE]] : tensor<8xf32>
// CHECK: %[[INVERSE:.*]] = arith.divf %[[ONES]], %[[SUM]] : tensor<8xf32>
// CHECK: tile.broadcast %[[INVERSE]] axis(1)
func.func @kept_axis(%sum: tensor<8xf32>, %one: f32) -> tensor<8x64xf32> {
  %kept = tile.reshape %sum : tensor<8xf32> -> tensor<8x1xf32>
  %ones = tensor.splat %one : tensor<8x1xf32>
  %inverse = arith.divf %ones, %kept : tensor<8x1xf32>
  %column = tile.reshape %inverse : tensor<8x1xf32> -> tensor<8xf32>
  %all = tile.broadcast %column axis(1) : tensor<8xf32> -> tensor<8x64xf32>
  return %all : tensor<8x64xf32>
}

// CHECK-LABEL: @past_a_broadcast
// CHECK: %[[WIDE:.*]] = tile.broadcast %arg0 axis(1) : tensor<8xf32> -> tensor<8x4xf32>
// CHECK: tile.reshape %[[WIDE]] : tensor<8x4xf32> -> tensor<1x8x4x1xf32>
func.func @past_a_broadcast(%row: tensor<8xf32>) -> tensor<1x8x4x1xf32> {
  %kept = tile.reshape %row : tensor<8xf32> -> tensor<1x8x1xf32>
  %wide = tile.broadcast %kept axis(2) : tensor<1x8x1xf32> -> tensor<1x8x4x1xf32>
  return %wide : tensor<1x8x4x1xf32>
}

// Sinking would only move the reshape to the other operand.
// CHECK-LABEL: @meets_a_real_axis
// CHECK: tile.reshape %arg0
// CHECK: arith.addf {{.*}} : tensor<1x8xf32>
func.func @meets_a_real_axis(%row: tensor<8xf32>, %other: tensor<1x8xf32>) -> tensor<1x8xf32> {
  %kept = tile.reshape %row : tensor<8xf32> -> tensor<1x8xf32>
  %sum = arith.addf %kept, %other : tensor<1x8xf32>
  return %sum : tensor<1x8xf32>
}
