// A narrow row takes one warp if the others can return, and is spread over the block if they cannot.

// RUN: tile-opt %s --tile-infer-layouts=chip=sm_90 --tile-place-barriers=chip=sm_90 --tile-distribute=chip=sm_90 | FileCheck %s

#block = array<i32: 128, 1, 1>
!Row = tensor<768xf16>
!Memory = memref<?xf16>

gpu.module @m {
  // CHECK-LABEL: @the_other_warps_return
  // CHECK: %[[WARP:.*]] = arith.constant 32 : i32
  // CHECK: %[[FIRST:.*]] = arith.cmpi ult, {{.*}}, %[[WARP]]
  // CHECK: cf.cond_br %[[FIRST]], ^{{.*}}, ^[[IDLE:.*]]
  // CHECK: ^[[IDLE]]:
  // CHECK-NEXT: gpu.return
  // CHECK-NOT: gpu.barrier
  // CHECK: tile.sync_warp
  // CHECK-NOT: gpu.barrier
  gpu.func @the_other_warps_return(%x: !Memory, %y: !Memory, %i: index) kernel attributes {known_block_size = #block} {
    %t = tile.load %x[%i] : !Row, !Memory
    %peak = tile.reduce max %t axis(0) nan(ignore) : !Row -> tensor<f16>
    %peaks = tile.broadcast %peak axis(0) : tensor<f16> -> !Row
    %below = arith.subf %t, %peaks : !Row
    %e = math.exp %below : !Row
    %sum = tile.reduce add %e axis(0) : !Row -> tensor<f16>
    %sums = tile.broadcast %sum axis(0) : tensor<f16> -> !Row
    %shares = arith.divf %e, %sums : !Row
    tile.store %shares, %y[%i] : !Row, !Memory
    gpu.return
  }

  // CHECK-LABEL: @every_thread_has_work
  // CHECK-NOT: cf.cond_br
  // CHECK: tile.group_reduce {{.*}} size(128)
  gpu.func @every_thread_has_work(%x: !Memory, %y: !Memory, %i: index, %v: f16) kernel attributes {known_block_size = #block} {
    %t = tile.load %x[%i] : !Row, !Memory
    %peak = tile.reduce max %t axis(0) nan(ignore) : !Row -> tensor<f16>
    %peaks = tile.broadcast %peak axis(0) : tensor<f16> -> !Row
    %below = arith.subf %t, %peaks : !Row
    %e = math.exp %below : !Row
    %sum = tile.reduce add %e axis(0) : !Row -> tensor<f16>
    %sums = tile.broadcast %sum axis(0) : tensor<f16> -> !Row
    %shares = arith.divf %e, %sums : !Row
    tile.store %shares, %y[%i] : !Row, !Memory
    %thread = gpu.thread_id x
    memref.store %v, %x[%thread] : !Memory
    gpu.return
  }
}
