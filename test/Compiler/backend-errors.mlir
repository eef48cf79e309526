// What only LLVM can tell is still a located error, with status 1 and no output.
// RUN: rm -rf %t && split-file --leading-lines %s %t && cd %t
// DEFINE: %{refuse} = not tile-compile -o out 2>&1
// RUN: %{refuse} lacking.mlir --target=sm_80 | FileCheck %s --check-prefix=LACKING
// RUN: %{refuse} undefined.mlir --target=gfx942 | FileCheck %s --check-prefix=UNDEFINED
// RUN: env CUDA_ROOT=/nonexistent %{refuse} undefined.mlir --target=sm_90 | FileCheck %s --check-prefix=LIBDEVICE
// RUN: %{refuse} fatal.mlir --target=sm_90 | FileCheck %s --check-prefix=FATAL
// RUN: %{refuse} stack.mlir --target=gfx942 | FileCheck %s --check-prefix=STACK
// RUN: %{refuse} printf.mlir --target=gfx942 | FileCheck %s --check-prefix=PRINTF
// RUN: %{refuse} launch.mlir --target=sm_90 | FileCheck %s --check-prefix=LAUNCH
// RUN: not tile-opt lacking.mlir --tile-to-nvvm=chip=sm_80 --gpu-module-to-binary=format=isa -o out 2>&1 | FileCheck %s --check-prefix=OPT
// RUN: ls | not grep out
// RUN: tile-opt launch.mlir --gpu-kernel-outlining | tile-compile --target=sm_90 | grep "entry host_kernel"

//--- lacking.mlir
gpu.module @m {
  gpu.func @k() kernel {
    // LACKING: lacking.mlir:[[@LINE+2]]:5: error: this needs 'llvm.nvvm.barrier.cluster.arrive', which sm_80 lacks
    // OPT: error: LLVM gave up: Cannot select
    nvvm.cluster.arrive
    gpu.return
  }
}

//--- undefined.mlir
gpu.module @m {
  func.func private @__nv_j0f(f32) -> f32
  gpu.func @k(%x: f32) kernel {
    // UNDEFINED: undefined.mlir:[[@LINE+2]]:10: error: this needs '__nv_j0f', which is not defined for gfx942
    // LIBDEVICE: undefined.mlir:[[@LINE+1]]:10: error: this needs '__nv_j0f' from the CUDA Toolkit's libdevice
    %y = func.call @__nv_j0f(%x) : (f32) -> f32
    gpu.return
  }
}

//--- fatal.mlir
gpu.module @m {
  // FATAL: fatal.mlir:[[@LINE+1]]:3: error: LLVM cannot generate code for sm_90: {{.*}}fsin
  gpu.func @k(%x: f32, %m: memref<f32>) kernel {
    %y = llvm.intr.sin(%x) : (f32) -> f32
    memref.store %y, %m[] : memref<f32>
    gpu.return
  }
}

//--- stack.mlir
gpu.module @m {
  // STACK: stack.mlir:[[@LINE+1]]:3: error: stack frame size
  gpu.func @k(%i: index, %j: index, %m: memref<index>) kernel {
    %huge = memref.alloca() : memref<40000xindex>
    memref.store %i, %huge[%i] : memref<40000xindex>
    %k = memref.load %huge[%j] : memref<40000xindex>
    memref.store %k, %m[] : memref<index>
    gpu.return
  }
}

//--- printf.mlir
gpu.module @m {
  gpu.func @k() kernel {
    // PRINTF: printf.mlir:[[@LINE+1]]:5: error: 'gpu.printf' op is not supported on gfx942
    gpu.printf "hello"
    gpu.return
  }
}

//--- launch.mlir
func.func @host(%n: index) {
  // LAUNCH: launch.mlir:[[@LINE+1]]:3: error: 'gpu.launch' op must become a gpu.func first
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
    gpu.terminator
  }
  return
}
