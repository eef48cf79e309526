// The first place of an array's maximum, or of its first NaN, in one launch. Each block searches a stretch of the array
// and publishes what it found, and the last block to finish searches those findings.
// %peaks and %places have an element for each block. %finished starts as zero, and is left so for the next launch.
// Grid: any.

!Floats = memref<?xf32>
!Places = memref<?xindex>
!Tile = tensor<1024xf32>

gpu.module @example {
  // Searches whole tiles, from %start until one reaches %end.
  func.func private @search(%values: !Floats, %start: index, %end: index) -> (f32, index) {
    %c1024 = arith.constant 1024 : index
    %minus_infinity = arith.constant 0xFF800000 : f32
    %found:2 = scf.for %at = %start to %end step %c1024 iter_args(%best = %minus_infinity, %best_place = %start)
        -> (f32, index) {
      %tile = tile.load %values[%at] pad(%minus_infinity) : !Tile, !Floats
      %peak_tile, %offset_tile = tile.arg_reduce max %tile axis(0) nan(propagate) : !Tile -> tensor<f32>, tensor<index>
      %peak = tensor.extract %peak_tile[] : tensor<f32>
      %offset = tensor.extract %offset_tile[] : tensor<index>
      %place = arith.addi %at, %offset : index
      %is_higher_or_nan = arith.cmpf ugt, %peak, %best : f32
      %can_be_beaten = arith.cmpf ord, %best, %best : f32
      %wins = arith.andi %is_higher_or_nan, %can_be_beaten : i1
      %next = arith.select %wins, %peak, %best : f32
      %next_place = arith.select %wins, %place, %best_place : index
      scf.yield %next, %next_place : f32, index
    }
    return %found#0, %found#1 : f32, index
  }

  gpu.func @argmax(%x: !Floats, %out: memref<index>, %peaks: !Floats, %places: !Places, %finished: memref<index>)
      kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %block = gpu.block_id x
    %blocks = gpu.grid_dim x
    %length = memref.dim %x, %c0 : !Floats
    %stretch = arith.ceildivui %length, %blocks : index
    %start = arith.muli %block, %stretch : index
    %end = arith.addi %start, %stretch : index

    %peak, %place = func.call @search(%x, %start, %end) : (!Floats, index, index) -> (f32, index)
    %peak_tile = tensor.splat %peak : tensor<f32>
    %place_tile = tensor.splat %place : tensor<index>
    tile.store %peak_tile, %peaks[%block] : tensor<f32>, !Floats
    tile.store %place_tile, %places[%block] : tensor<index>, !Places

    // Releases this block's finding and acquires the earlier ones. `inc` wraps to zero after the last ticket.
    %last = arith.subi %blocks, %c1 : index
    %last_tile = tensor.splat %last : tensor<index>
    %ticket_tile = tile.atomic_rmw inc %last_tile, %finished[] order(acq_rel) : tensor<index>, memref<index>
    %ticket = tensor.extract %ticket_tile[] : tensor<index>
    %is_last = arith.cmpi eq, %ticket, %last : index
    scf.if %is_last {
      %best, %winner = func.call @search(%peaks, %c0, %blocks) : (!Floats, index, index) -> (f32, index)
      %result = tile.load %places[%winner] : tensor<index>, !Places
      tile.store %result, %out[] : tensor<index>, memref<index>
    }
    gpu.return
  }
}
