// Both pipelines take an ordinary kernel to where upstream's serialiser starts.

// RUN: tile-opt %s --tile-to-nvvm=chip=sm_90 | FileCheck %s --check-prefixes=CHECK,NVVM --implicit-check-not=unrealized
// RUN: tile-opt %s --tile-to-rocdl=chip=gfx1100 | FileCheck %s --check-prefixes=CHECK,ROCDL --implicit-check-not=unrealized
// RUN: tile-opt %s --tile-to-nvvm='chip=sm_90 bare-pointers' | FileCheck %s --check-prefix=BARE
// RUN: tile-opt %s --tile-to-nvvm=chip=sm_90 --gpu-module-to-binary=format=isa | FileCheck %s --check-prefix=PTX
// RUN: tile-opt %s --tile-to-rocdl=chip=gfx942 --gpu-module-to-binary=format=isa | FileCheck %s --check-prefix=GCN
// RUN: not tile-opt %s --tile-to-nvvm=chip=gfx942 2>&1 | FileCheck %s --check-prefix=VENDOR

// PTX: atom.release.gpu.global.add.u32
// GCN: buffer_wbl2 sc1{{.*}}global_atomic_add
// VENDOR: unknown chip 'gfx942' for tile-to-nvvm; its chips are sm_75,

// NVVM: gpu.module @m [#nvvm.target<{{.*}}chip = "sm_90"
// ROCDL: gpu.module @m [#rocdl.target<{{.*}}chip = "gfx1100"
gpu.module @m {
  // CHECK: llvm.func @sum({{.*}}convergent
  func.func @sum(%v: i32) -> i32 {
    %r = tile.group_reduce add %v over(block) : i32
    return %r : i32
  }

  // CHECK: llvm.func @k(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr, %{{.*}}: i64,
  // BARE: llvm.func @k(%{{[a-z0-9]*}}: !llvm.ptr)
  gpu.func @k(%m: memref<4x8xi32>) kernel {
    %blocks = gpu.grid_dim x
    %v = arith.index_cast %blocks : index to i32
    %sum = func.call @sum(%v) : (i32) -> i32
    %row = memref.subview %m[1, 0] [1, 8] [1, 1] : memref<4x8xi32> to memref<8xi32, strided<[1], offset: 8>>
    %t = gpu.thread_id x
    tile.atomic_rmw add %sum, %row[%t] order(release) : i32, memref<8xi32, strided<[1], offset: 8>>
    gpu.return
  }
}

// CHECK: func.func @host
func.func @host() {
  return
}
