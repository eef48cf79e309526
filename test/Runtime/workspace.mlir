// What a host learns of a workspace, and that tile-run supplies one for any calling convention.

// RUN: tile-compile %s --target=gfx942 --emit=signatures | FileCheck %s --check-prefix=JSON
// JSON: "workspace": {
// JSON-NEXT: "bytes_per_block": 8,
// JSON-NEXT: "fixed_bytes": 48

// RUN: tile-compile %s --target=sm_75 --bare-pointers | FileCheck %s --check-prefix=PTX
// PTX: // The last argument of count is 48 bytes of zeros, and 8 more for each block.
// PTX: .entry count(
// PTX-NEXT: count_param_0,
// PTX-NEXT: count_param_1{{$}}

// RUN: rm -rf %t && mkdir %t && cd %t && %python -c "import numpy as np; np.save('zero', np.int32(0))"
// RUN: tile-run %s --device=cpu --grid=1000,1000 --seed=2 --arg=zero.npy | FileCheck %s --check-prefix=MILLION
// MILLION: arg0 = {{.?}}1000000

// RUN: tile-opt %s --pass-pipeline='builtin.module(gpu.module(tile-expand-grid-ops))' \
// RUN:   | tile-run - --device=cpu --grid=1000,10 --arg=zero.npy | FileCheck %s
// CHECK: arg0 = {{.?}}10000

// RUN: not tile-run %s --device=cpu 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: 'count' takes 1 argument and an optional workspace, but got 0

gpu.module @m {
  gpu.func @count(%out: memref<i32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %one = arith.constant dense<1> : tensor<i32>
    %blocks, %is_last = tile.grid_reduce add %one : tensor<i32>
    scf.if %is_last {
      tile.store %blocks, %out[] : tensor<i32>, memref<i32>
    }
    gpu.return
  }
}
