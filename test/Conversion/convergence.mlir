// Upstream's lowerings merge like ops from two arms of a branch, which changes who takes part.

// RUN: tile-opt %s --tile-to-nvvm=chip=sm_90 | FileCheck %s --check-prefix=NVVM
// RUN: tile-opt %s --tile-to-rocdl=chip=gfx942 | FileCheck %s --check-prefix=ROCDL
// RUN: tile-compile %s --target=sm_90 | FileCheck %s --check-prefix=PTX
// RUN: tile-compile %s --target=gfx942 --emit=llvm | FileCheck %s --check-prefix=LLVM

// NVVM-COUNT-2: llvm.nvvm.activemask
// ROCDL-COUNT-2: rocdl.ballot
// PTX-COUNT-2: activemask
// LLVM-COUNT-2: call i64 @llvm.amdgcn.ballot

gpu.module @m {
  gpu.func @k(%m: memref<64xi64>) kernel {
    %t = gpu.thread_id x
    %half = arith.constant 16 : index
    %low = arith.cmpi ult, %t, %half : index
    cf.cond_br %low, ^lower, ^upper
  ^lower:
    %a = tile.active_mask
    cf.br ^joined(%a : i64)
  ^upper:
    %b = tile.active_mask
    cf.br ^joined(%b : i64)
  ^joined(%lanes: i64):
    memref.store %lanes, %m[%t] : memref<64xi64>
    gpu.return
  }
}
