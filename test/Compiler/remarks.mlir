// RUN: tile-compile %s --target=sm_90 --remarks 2>&1 | FileCheck %s
// RUN: tile-compile %s --target=sm_90 2>&1 | not grep "remark:"
// tile-run compiles before it misses its arguments.
// RUN: not tile-run %s --device=cpu --remarks 2>&1 | FileCheck %s
// RUN: not tile-run %s --device=cpu 2>&1 | not grep "remark:"

!Strided = memref<?xf32, strided<[2]>>

gpu.module @m {
  gpu.func @k(%m: !Strided, %i: index) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %t = arith.constant dense<1.0> : tensor<256xf32>
    // CHECK: :[[@LINE+1]]:5: remark: this access stays scalar
    tile.store %t, %m[%i] : tensor<256xf32>, !Strided
    gpu.return
  }
}
