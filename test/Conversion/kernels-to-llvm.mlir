// RUN: tile-opt %s --pass-pipeline='builtin.module(gpu.module(convert-kernels-to-llvm{chip=gfx942}))' \
// RUN:   --split-input-file --verify-diagnostics | FileCheck %s --implicit-check-not=llvm.call{{.}}@

gpu.module @m {
  // Left alone, LLVM would assume a block of at most 256 threads.
  // CHECK-LABEL: llvm.func @any_size
  // CHECK-SAME: rocdl.max_flat_work_group_size = 1024
  gpu.func @any_size(%ok: i1) kernel {
    // CHECK-COUNT-2: llvm.amdgcn.implicitarg.ptr
    %0 = gpu.block_dim y
    %1 = gpu.grid_dim z
    // CHECK: llvm.alloca {{.*}} -> !llvm.ptr<5>
    %2 = memref.alloca() : memref<4xf32>
    // CHECK: llvm.intr.trap
    cf.assert %ok, "no C library is called"
    gpu.return
  }

  // CHECK-LABEL: llvm.func @known_size
  gpu.func @known_size() kernel attributes {known_block_size = array<i32: 8, 12, 1>} {
    // CHECK-NEXT: llvm.mlir.constant(12 : i64)
    %0 = gpu.block_dim y
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @left_over() kernel {
    // expected-error@+1 {{cannot be lowered for gfx942}}
    tile.sync_warp
    gpu.return
  }
}
