// MLIR 22's parser crashes on an array of `index`.

// RUN: not tile-compile %s --target=sm_90 2>&1 | FileCheck %s
// CHECK: parser-crash.mlir{{.*}} error: MLIR's parser crashed on this file

gpu.module @m {
  gpu.func @k() kernel attributes {known_block_size = array<index: 64, 1, 1>} {
    gpu.return
  }
}
