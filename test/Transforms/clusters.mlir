// RUN: split-file %s %t
// RUN: tile-opt %t/guards.mlir --pass-pipeline='builtin.module(gpu.module(tile-legalize{chip=sm_90},tile-allocate-scratch{chip=sm_90}))' | FileCheck %t/guards.mlir
// RUN: tile-compile %t/space.mlir --target=sm_90 | FileCheck %t/space.mlir
// RUN: not tile-compile %t/space.mlir --target=sm_80 2>&1 | FileCheck %t/space.mlir --check-prefix=REFUSED

//--- guards.mlir
gpu.module @m {
  // A mailbox is open before any block sends, and needs no further barrier.
  // CHECK-LABEL: gpu.func @mailed
  // CHECK: tile.hw.mailbox_open %{{.*}} expect 16
  // CHECK: tile.hw.cluster_arrive
  // CHECK: memref.load
  // CHECK: tile.hw.cluster_wait
  // CHECK-COUNT-4: tile.hw.mailbox_send
  // CHECK: tile.hw.mailbox_poll
  // CHECK-NOT: tile.sync_cluster
  gpu.func @mailed(%x: memref<i32>) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, known_cluster_size = array<i32: 4, 1, 1>} {
    %v = memref.load %x[] : memref<i32>
    %sum = tile.group_reduce add %v over(cluster) : i32
    memref.store %sum, %x[] : memref<i32>
    gpu.return
  }

  // A mailbox serves only once.
  // CHECK-LABEL: gpu.func @repeated
  // CHECK-NOT: tile.hw.mailbox
  // CHECK: tile.sync_cluster
  gpu.func @repeated(%x: memref<?xi32>, %from: index, %to: index, %step: index) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>, known_cluster_size = array<i32: 4, 1, 1>} {
    scf.for %i = %from to %to step %step {
      %v = memref.load %x[%i] : memref<?xi32>
      %sum = tile.group_reduce add %v over(cluster) : i32
      memref.store %sum, %x[%i] : memref<?xi32>
    }
    gpu.return
  }

  // A pushed exchange ends before its barrier, so the exit needs none.
  // CHECK-LABEL: gpu.func @pushed
  // CHECK-NEXT: tile.hw.cluster_arrive
  // CHECK: memref.load
  // CHECK: tile.hw.cluster_wait
  // CHECK: tile.peer
  // CHECK: tile.sync_cluster
  // CHECK-NOT: tile.sync_cluster
  gpu.func @pushed(%x: memref<i32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %v = memref.load %x[] : memref<i32>
    %sum = tile.group_reduce add %v over(cluster) : i32
    memref.store %sum, %x[] : memref<i32>
    gpu.return
  }

  // CHECK-LABEL: gpu.func @own_barriers
  // CHECK-NOT: tile.hw.cluster
  // CHECK-COUNT-2: tile.sync_cluster
  // CHECK-NOT: tile.sync_cluster
  gpu.func @own_barriers(%x: memref<i32>, %rank: index) workgroup(%own: memref<i32, 3>) kernel {
    %theirs = tile.peer %own[%rank] : memref<i32, 3> -> memref<i32>
    tile.sync_cluster
    %v = memref.load %theirs[] : memref<i32>
    tile.sync_cluster
    memref.store %v, %x[] : memref<i32>
    gpu.return
  }

  func.func private @send(%own: memref<i32, 3>, %rank: index, %v: i32) {
    %theirs = tile.peer %own[%rank] : memref<i32, 3> -> memref<i32>
    memref.store %v, %theirs[] : memref<i32>
    return
  }

  // CHECK-LABEL: gpu.func @two_exits
  // CHECK-NEXT: tile.hw.cluster_arrive
  // CHECK-NEXT: tile.hw.cluster_wait
  // CHECK-NEXT: cf.cond_br
  // CHECK: call @send
  // CHECK-NEXT: tile.sync_cluster
  // CHECK: tile.sync_cluster
  // CHECK-NEXT: gpu.return
  gpu.func @two_exits(%sends: i1, %rank: index, %v: i32) workgroup(%own: memref<i32, 3>) kernel {
    cf.cond_br %sends, ^send, ^leave
  ^send:
    func.call @send(%own, %rank, %v) : (memref<i32, 3>, index, i32) -> ()
    gpu.return
  ^leave:
    gpu.return
  }

  // A peer may still be using the first buffer when this block has done with it.
  // CHECK-LABEL: gpu.func @unshared
  // CHECK-NOT: arena
  gpu.func @unshared(%rank: index, %v: i32) kernel {
    %first = tile.hw.alloc align(16) : memref<4096xi32, 3>
    %theirs = tile.peer %first[%rank] : memref<4096xi32, 3> -> memref<4096xi32>
    memref.store %v, %theirs[%rank] : memref<4096xi32>
    gpu.barrier
    %second = tile.hw.alloc align(16) : memref<4096xi32, 3>
    memref.store %v, %second[%rank] : memref<4096xi32, 3>
    gpu.return
  }
}

//--- space.mlir
gpu.module @m {
  // CHECK: barrier.cluster.wait
  // CHECK: red.relaxed.cluster.add.u32
  // CHECK: barrier.cluster.wait
  // REFUSED: error: 'tile.atomic_rmw' op accesses address space 7, a peer block's memory, but sm_80 has no clusters
  gpu.func @k(%bits: i64, %v: i32) kernel {
    %p = llvm.inttoptr %bits : i64 to !llvm.ptr<7>
    tile.atomic_rmw add %v, %p order(relaxed) scope(cluster) : i32, !llvm.ptr<7>
    gpu.return
  }

  // ptxas makes these instructions atomic only on a block's own memory.
  // CHECK-LABEL: .entry retried
  // CHECK-NOT: .max.s64 {{.*}}[
  // CHECK: atom{{.*}}.cas.b64
  // CHECK-NOT: {{(atom|red).*f16x2}}
  // CHECK: ret;
  gpu.func @retried(%wide: !llvm.ptr<7>, %v: i64, %halves: !llvm.ptr<7>, %pair: vector<2xf16>) kernel {
    tile.atomic_rmw max %v, %wide order(relaxed) scope(cluster) : i64, !llvm.ptr<7>
    tile.atomic_rmw add %pair, %halves align(4) order(relaxed) scope(cluster) : vector<2xf16>, !llvm.ptr<7>
    gpu.return
  }
}
