// RUN: tile-opt %s --tile-merge-tickets=chip=sm_90 --verify-diagnostics | FileCheck %s

#block = array<i32: 128, 1, 1>
!Tile = tensor<512xi32>

gpu.module @m {
  // CHECK-LABEL: @a_dynamic_size
  gpu.func @a_dynamic_size(%m: memref<?xi32>, %keys: memref<512xi32>) kernel attributes {known_block_size = #block} {
    %c0 = arith.constant 0 : index
    %ones = arith.constant dense<1> : !Tile
    %k = tile.load %keys[%c0] : !Tile, memref<512xi32>
    tile.privatize %m : memref<?xi32> {
      // CHECK: scf.if
      // CHECK: %[[RANKS:.*]] = tile.atomic_rmw add {{.*}} scope(block) : tensor<512xi32>
      // CHECK: tile.atomic_rmw add {{.*}} scope(system) in_bounds : i32
      // CHECK: %[[FIRSTS:.*]] = tile.load
      // CHECK: arith.addi %[[FIRSTS]], %[[RANKS]]
      // CHECK: } else {
      // CHECK: tile.atomic_rmw add {{.*}} scope(system) : tensor<512xi32>
      // expected-remark @below {{merged through up to 512 counters}}
      %old = tile.atomic_rmw add %ones, %m[%k : !Tile] order(relaxed) scope(system) : !Tile, memref<?xi32>
      tile.store %old, %keys[%c0] : !Tile, memref<512xi32>
    }
    gpu.return
  }

  // CHECK-LABEL: @more_counters_than_updates
  // CHECK-NOT: tile.hw.alloc
  gpu.func @more_counters_than_updates(%m: memref<513xi32>, %keys: memref<512xi32>)
      kernel attributes {known_block_size = #block} {
    %c0 = arith.constant 0 : index
    %k = tile.load %keys[%c0] : !Tile, memref<512xi32>
    tile.privatize %m : memref<513xi32> {
      %old = tile.atomic_rmw add %k, %m[%k : !Tile] order(relaxed) : !Tile, memref<513xi32>
      tile.store %old, %keys[%c0] : !Tile, memref<512xi32>
    }
    gpu.return
  }
}
