// RUN: print-assembly %s gfx942 > %t
// RUN: FileCheck %s < %t
// RUN: tile-compile %s --target=gfx942 | diff - %t

// CHECK-LABEL: largest:
// CHECK: s_barrier
// CHECK: global_atomic_smax
gpu.module @kernels {
  gpu.func @largest(%values: memref<?xi32>, %result: memref<i32>) kernel {
    %i = gpu.thread_id x
    %v = memref.load %values[%i] : memref<?xi32>
    %most = gpu.all_reduce maxsi %v {} : (i32) -> i32
    tile.atomic_rmw max %most, %result[] order(relaxed) : i32, memref<i32>
    gpu.return
  }
}
