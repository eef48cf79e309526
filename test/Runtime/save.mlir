// --save writes every array or none.

// RUN: rm -rf %t && %python %S/Inputs/arrays.py %t && cd %t
// DEFINE: %{run} = tile-run %s --device=cpu --arg=i32.npy --arg=1 --arg=f32.npy

// RUN: %{run} --save=new/folder | not grep .
// RUN: ls new/folder | FileCheck %s --match-full-lines --implicit-check-not={{.}}
// CHECK: arg0.npy
// CHECK: arg2.npy
// RUN: cmp i32.npy new/folder/arg0.npy

// RUN: mkdir -p blocked/arg2.npy
// RUN: not %{run} --save=blocked 2>&1 | FileCheck %s --check-prefix=BLOCKED
// BLOCKED: error: cannot save 'blocked/arg2.npy': Is a directory
// RUN: ls blocked | FileCheck %s --check-prefix=LEFT --implicit-check-not=arg0
// LEFT: arg2.npy

gpu.module @m {
  gpu.func @k(%a: memref<?xi32>, %n: i32, %b: memref<?xf32>) kernel { gpu.return }
}
