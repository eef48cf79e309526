// The stock mlir-opt loads tile, and gives what tile-opt gives.

// REQUIRES: plugin
// DEFINE: %{mlir-opt} = mlir-opt --load-dialect-plugin=%{plugin} --load-pass-plugin=%{plugin}

// RUN: %{mlir-opt} %s | FileCheck %s --check-prefix=PARSED
// PARSED: tile.atomic_rmw max

// RUN: %{mlir-opt} %s --pass-pipeline='builtin.module(tile-to-rocdl{chip=gfx942})' > %t
// RUN: tile-opt %s --tile-to-rocdl=chip=gfx942 | diff - %t

// RUN: %{mlir-opt} %s --pass-pipeline='builtin.module(tile-to-nvvm{chip=sm_90}, gpu-module-to-binary{format=isa})' \
// RUN:   | FileCheck %s --check-prefix=PTX
// PTX: gpu.binary @kernels {{.*}}redux.sync.max.s32{{.*}}atom.release.gpu.global.max.s32

// RUN: not %{mlir-opt} %s --pass-pipeline='builtin.module(tile-to-nvvm{chip=gfx942})' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WRONG
// WRONG: unknown chip 'gfx942' for tile-to-nvvm

gpu.module @kernels {
  gpu.func @largest(%result: memref<i32>, %v: i32) kernel {
    %most = gpu.all_reduce maxsi %v {} : (i32) -> i32
    tile.atomic_rmw max %most, %result[] order(release) : i32, memref<i32>
    gpu.return
  }
}
