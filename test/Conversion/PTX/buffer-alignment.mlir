// LLVM folds the test of a buffer's alignment, so the buffer must really have it.

// RUN: tile-compile %s --target=sm_90 | FileCheck %s

gpu.module @m {
  memref.global "private" @named : memref<64xi32, 3>
  // CHECK-COUNT-2: .shared .align 16 .b8 {{.*}}[256]
  // CHECK-COUNT-2: st.relaxed.gpu.shared.v4.b32
  gpu.func @k(%v: vector<4xi32>) workgroup(%own: memref<64xi32, 3>) kernel {
    %c0 = arith.constant 0 : index
    %named = memref.get_global @named : memref<64xi32, 3>
    tile.atomic_store %v, %own[%c0] order(relaxed) : vector<4xi32>, memref<64xi32, 3>
    tile.atomic_store %v, %named[%c0] order(relaxed) : vector<4xi32>, memref<64xi32, 3>
    gpu.return
  }
}
