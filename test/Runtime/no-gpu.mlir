// With no GPU in sight, the CPU is the default, and asking for a GPU fails.

// DEFINE: %{run} = env CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1
// RUN: %{run} not tile-run %s 2>&1 | FileCheck %s
// RUN: %{run} not tile-run %s --device=gpu 2>&1 | FileCheck %s --check-prefix=GPU
// GPU: error: found no GPU (

gpu.module @m {
  gpu.func @k() kernel {
    // CHECK: error: the CPU device has no model of {{.*}} on sm_90
    llvm.inline_asm has_side_effects "brkpt;", "" : () -> ()
    gpu.return
  }
}
