// RUN: tile-compile %s --target=sm_90 -g | FileCheck %s --check-prefixes=CHECK,PTX
// RUN: tile-compile %s --target=gfx942 -g | FileCheck %s
// RUN: %if lld %{ tile-compile %s --target=gfx942 -g --emit=bin -o %t %}
// RUN: tile-compile %s --target=sm_90 | FileCheck %s --check-prefix=PLAIN

// PTX: .target sm_90{{$}}
// CHECK-DAG: .file{{.*}}helper.py"
// CHECK-DAG: .loc{{[[:space:]]+[0-9]+}} 77 3
// CHECK-DAG: .loc{{[[:space:]]+[0-9]+}} [[@LINE+7]] 5
// PLAIN-NOT: {{\.loc[[:space:]]}}
gpu.module @kernels {
  gpu.func @square(%x: memref<64xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %t = tile.load %x[%c0] : tensor<64xf32>, memref<64xf32>
    %u = arith.mulf %t, %t : tensor<64xf32> loc(callsite("/lib/helper.py":77:3 at "kernel.py":5:1))
    tile.store %u, %x[%c0] : tensor<64xf32>, memref<64xf32>
    gpu.return
  }
}
