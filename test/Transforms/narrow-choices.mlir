// RUN: tile-opt --tile-narrow-choices --canonicalize %s | FileCheck %s

// CHECK-LABEL: @one_tile_of_flags
// CHECK-SAME:    %[[KEEP:.*]]: tensor<8xi1>, %[[Q:.*]]: f64
// CHECK-DAG:   %[[ONE:.*]] = arith.constant 1.0{{.*}} : f64
// CHECK-DAG:   %[[ZERO:.*]] = arith.constant 0.0{{.*}} : f64
// CHECK:       arith.divf %[[ONE]], %[[Q]] : f64
// CHECK:       %[[TRUE:.*]] = tensor.splat
// CHECK:       arith.divf %[[ZERO]], %[[Q]] : f64
// CHECK:       %[[FALSE:.*]] = tensor.splat
// CHECK:       arith.select %[[KEEP]], %[[TRUE]], %[[FALSE]] : tensor<8xi1>, tensor<8xf32>
func.func @one_tile_of_flags(%keep: tensor<8xi1>, %q: f64) -> tensor<8xf32> {
  %k = arith.uitofp %keep : tensor<8xi1> to tensor<8xf64>
  %d = tensor.splat %q : tensor<8xf64>
  %s = arith.divf %k, %d : tensor<8xf64>
  %r = arith.truncf %s : tensor<8xf64> to tensor<8xf32>
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @more_than_two_values
// CHECK-COUNT-2: arith.truncf {{.*}} : tensor<8xf64> to tensor<8xf32>
func.func @more_than_two_values(%a: tensor<8xi1>, %b: tensor<8xi1>, %x: tensor<8xf64>)
    -> (tensor<8xf32>, tensor<8xf32>) {
  %fa = arith.uitofp %a : tensor<8xi1> to tensor<8xf64>
  %fb = arith.uitofp %b : tensor<8xi1> to tensor<8xf64>
  %sum = arith.addf %fa, %fb : tensor<8xf64>
  %product = arith.mulf %fa, %x : tensor<8xf64>
  %r = arith.truncf %sum : tensor<8xf64> to tensor<8xf32>
  %s = arith.truncf %product : tensor<8xf64> to tensor<8xf32>
  return %r, %s : tensor<8xf32>, tensor<8xf32>
}
