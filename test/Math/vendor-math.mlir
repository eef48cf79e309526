// RUN: tile-opt %s --pass-pipeline='builtin.module(gpu.module(tile-expand-math{chip=sm_90}))' | FileCheck %s --check-prefix=NVIDIA
// RUN: tile-opt %s --pass-pipeline='builtin.module(gpu.module(tile-expand-math{chip=gfx942}))' | FileCheck %s --check-prefix=AMD
// RUN: %python -c "import numpy as np; np.save(r'%t.npy', np.array([3], 'f8'))"
// RUN: tile-run %s --device=cpu --target=sm_90 --arg=%t.npy | FileCheck %s
// RUN: tile-run %s --device=cpu --target=gfx942 --arg=%t.npy | FileCheck %s
// RUN: sed 's/attributes {tile.vendor_math}//' %s | env ROCM_PATH=/nonexistent not tile-compile --target=gfx942 --vendor-math 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ABSENT

// NVIDIA: llvm.call @__nv_pow(
// NVIDIA: llvm.call @__nv_fmodf(
// NVIDIA: llvm.nvvm.ex2.approx
// AMD: llvm.call @__ocml_pow_f64(
// AMD: llvm.call @__ocml_fmod_f32(
// AMD: llvm.amdgcn.exp2
// CHECK: arg0 = [16]
// ABSENT: error: this needs '__ocml_{{.*}}' from ROCm's ocml, which was not found; set ROCM_PATH
gpu.module @kernels attributes {tile.vendor_math} {
  gpu.func @functions(%x: memref<1xf64>) kernel {
    %c0 = arith.constant 0 : index
    %divisor = arith.constant 23.0 : f16
    %three = memref.load %x[%c0] : memref<1xf64>
    %power = math.powf %three, %three : f64
    %narrow = arith.truncf %power : f64 to f16
    %four = arith.remf %narrow, %divisor : f16
    %fast = math.exp2 %four fastmath<afn> : f16
    %wide = arith.extf %fast : f16 to f64
    memref.store %wide, %x[%c0] : memref<1xf64>
    gpu.return
  }
}
