// What is proved uniform costs nothing extra. Results are checked in Execution/upstream_*.py.

// RUN: tile-opt %s --convert-gpu-to-tile | FileCheck %s
// RUN: tile-compile %s --target=sm_90 | FileCheck %s --check-prefix=PTX --implicit-check-not=activemask

gpu.module @kernels {
  // CHECK-LABEL: @uniform_loop
  // CHECK: scf.for
  // CHECK-NEXT: scf.if
  // CHECK-NEXT: tile.group_reduce umax %{{.*}} over(block) : i32
  // CHECK-NEXT: memref.store
  // PTX-LABEL: .entry uniform_loop
  // PTX: redux.sync.max.u32
  gpu.func @uniform_loop(%m: memref<?xi32>, %limit: index) kernel attributes {known_block_size = array<i32: 96, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %tid = gpu.thread_id x
    %block = gpu.block_id x
    %v = memref.load %m[%tid] : memref<?xi32>
    %n = memref.dim %m, %c0 : memref<?xi32>
    %inside = arith.cmpi ult, %block, %limit : index
    scf.for %i = %block to %n step %c1 {
      scf.if %inside {
        %r = gpu.all_reduce maxui %v {} : (i32) -> i32
        memref.store %r, %m[%i] : memref<?xi32>
      }
    }
    gpu.return
  }

  // CHECK-LABEL: @promised
  // CHECK: scf.if
  // CHECK-NEXT: tile.group_reduce max %{{.*}} over(warp) size(4) stride(2) nan(ignore) : f16
  gpu.func @promised(%m: memref<?xf16>, %go: memref<i1>, %v: f16) kernel {
    %tid = gpu.thread_id x
    %taken = memref.load %go[] : memref<i1>
    scf.if %taken {
      %r = gpu.subgroup_reduce maxnumf %v uniform cluster(size = 4, stride = 2) : (f16) -> f16
      memref.store %r, %m[%tid] : memref<?xf16>
    }
    gpu.return
  }

  // CHECK-LABEL: @shuffles
  // CHECK: tile.shuffle xor %{{.*}}, %{{.*}} width(16) : f32
  // CHECK: scf.if
  // CHECK: tile.shuffle down %{{.*}}, %{{.*}} width(32) mask(
  // PTX-LABEL: .entry shuffles
  // PTX: shfl.sync.bfly.b32 {{.*}}, -1;
  // PTX: shfl.sync.down.b32 {{.*}}, -1;
  gpu.func @shuffles(%m: memref<?xf32>, %go: memref<i1>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c1 = arith.constant 1 : i32
    %c16 = arith.constant 16 : i32
    %c32 = arith.constant 32 : i32
    %tid = gpu.thread_id x
    %v = memref.load %m[%tid] : memref<?xf32>
    %w, %valid = gpu.shuffle xor %v, %c1, %c16 : f32
    %taken = memref.load %go[] : memref<i1>
    scf.if %taken {
      %x, %also = gpu.shuffle down %w, %c1, %c32 : f32
      memref.store %x, %m[%tid] : memref<?xf32>
    }
    gpu.return
  }
}
