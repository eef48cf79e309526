// A combiner's assertion sees the elements that count, and stops the kernel even if the result is unused.

// RUN: tile-run %s --device=cpu --target=gfx942 --arg=70
// RUN: not tile-run %s --device=cpu --target=gfx942 --arg=71 2>&1 | FileCheck %s

gpu.module @m {
  gpu.func @k(%count: i32) kernel attributes {known_block_size = array<i32: 96, 1, 1>} {
    %limit = arith.constant 70 : i32
    %none = arith.constant dense<-1> : tensor<i32>
    %t = tile.iota axis(0) : tensor<100xi32>
    %counts = tensor.splat %count : tensor<100xi32>
    %mask = arith.cmpi slt, %t, %counts : tensor<100xi32>
    %unused = tile.reduce %t if %mask axis(0) init(%none) : tensor<100xi32> -> tensor<i32> {
    ^bb0(%earlier: i32, %later: i32):
      %fits = arith.cmpi slt, %later, %limit : i32
      // CHECK: combiner-assertion.mlir:[[@LINE+1]]:7: error: {{.*}}past the limit
      cf.assert %fits, "past the limit"
      tile.yield %later : i32
    }
    gpu.return
  }
}
