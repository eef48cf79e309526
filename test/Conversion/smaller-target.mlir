// RUN: not tile-opt %s --tile-to-nvvm 2>&1 | FileCheck %s

// The later chip has less workgroup memory than the one that the code is lowered for.
gpu.module @m [#nvvm.target<chip = "sm_80">, #nvvm.target<chip = "sm_86">] {
  // CHECK: [[@LINE+1]]:3: error: this kernel needs 150000 bytes of workgroup memory, but the module's target sm_86 has 101376
  gpu.func @k() workgroup(%b: memref<150000xi8, 3>) kernel {
    gpu.return
  }
}
