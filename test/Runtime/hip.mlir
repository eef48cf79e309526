// The calls that a run makes, seen by a stand-in for the HIP runtime.

// REQUIRES: build-tree, lld
// RUN: rm -rf %t && %python %S/Inputs/arrays.py %t && cd %t
// RUN: env CUDA_VISIBLE_DEVICES=-1 LD_LIBRARY_PATH=%{build}/test/Runtime/hip \
// RUN:   tile-run %s --device=gpu --grid=3,2 --block=96 --arg=i32.npy --arg=777 2> calls | FileCheck %s
// RUN: FileCheck %s --check-prefix=CALLS < calls

// CHECK: 777

// CALLS: find k in ELF
// CALLS-NEXT: launch 3x2x1 of 96 on 0
// CALLS-NEXT: wait
// CALLS-DAG: free
// CALLS-DAG: unload ELF

gpu.module @m {
  gpu.func @k(%a: memref<?xi32>, %n: i32) kernel {
    %c0 = arith.constant 0 : index
    memref.store %n, %a[%c0] : memref<?xi32>
    gpu.return
  }
}
