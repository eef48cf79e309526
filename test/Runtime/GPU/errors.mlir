// REQUIRES: gpu

// RUN: not tile-run %s --target=gfx942 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: error: this GPU (sm_{{[0-9]+}}) cannot run code for gfx942; the CPU device can

// RUN: not tile-run %s 2>&1 | FileCheck %s
gpu.module @m {
  // CHECK: :[[@LINE+1]]:3: error: 'k' failed: CUDA error
  gpu.func @k() kernel {
    llvm.intr.trap
    gpu.return
  }
}
