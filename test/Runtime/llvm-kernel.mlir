// A kernel may be an llvm.func, under the gpu dialect's mark or a vendor's.

// RUN: %python -c "import numpy as np; np.save(r'%t.npy', np.array([5], 'i4'))"
// RUN: tile-run %s --device=cpu --kernel=marked --target=gfx942 --block=3 --arg=%t.npy --arg=10 | FileCheck %s
// RUN: tile-run %s --device=cpu --kernel=vendors --arg=%t.npy --arg=6 --check-races | FileCheck %s

// CHECK: arg0 = [35]
gpu.module @kernels {
  llvm.func @marked(%total: !llvm.ptr<1>, %term: i32) attributes {gpu.kernel} {
    %old = llvm.atomicrmw add %total, %term monotonic : !llvm.ptr<1>, i32
    llvm.return
  }
  llvm.func @vendors(%total: !llvm.ptr, %term: i32) attributes {nvvm.kernel, nvvm.reqntid = array<i32: 5>} {
    %old = llvm.atomicrmw add %total, %term monotonic : !llvm.ptr, i32
    llvm.return
  }
}
