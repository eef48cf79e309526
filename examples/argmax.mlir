// The first place of an array's maximum, or of its first NaN, in one launch. Each block searches a stretch of the array,
// and the grid combines their findings.
// Grid: any.

!Floats = memref<?xf32>
!Tile = tensor<1024xf32>

gpu.module @example {
  func.func private @better(%best: f32, %best_place: index, %later: f32, %later_place: index) -> (f32, index) {
    %is_higher_or_nan = arith.cmpf ugt, %later, %best : f32
    %can_be_beaten = arith.cmpf ord, %best, %best : f32
    %wins = arith.andi %is_higher_or_nan, %can_be_beaten : i1
    %peak = arith.select %wins, %later, %best : f32
    %place = arith.select %wins, %later_place, %best_place : index
    return %peak, %place : f32, index
  }

  gpu.func @argmax(%x: !Floats, %out: memref<index>) kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1024 = arith.constant 1024 : index
    %minus_infinity = arith.constant 0xFF800000 : f32
    %block = gpu.block_id x
    %blocks = gpu.grid_dim x
    %length = memref.dim %x, %c0 : !Floats
    %stretch = arith.ceildivui %length, %blocks : index
    %start = arith.muli %block, %stretch : index
    %end = arith.addi %start, %stretch : index

    %found:2 = scf.for %at = %start to %end step %c1024 iter_args(%best = %minus_infinity, %best_place = %start)
        -> (f32, index) {
      %tile = tile.load %x[%at] pad(%minus_infinity) : !Tile, !Floats
      %peak_tile, %offset_tile = tile.arg_reduce max %tile axis(0) nan(propagate) : !Tile -> tensor<f32>, tensor<index>
      %peak = tensor.extract %peak_tile[] : tensor<f32>
      %offset = tensor.extract %offset_tile[] : tensor<index>
      %place = arith.addi %at, %offset : index
      %next:2 = func.call @better(%best, %best_place, %peak, %place) : (f32, index, f32, index) -> (f32, index)
      scf.yield %next#0, %next#1 : f32, index
    }

    // A combiner sees the blocks in the order of their ids, so the first of equal peaks wins.
    %own_peak = tensor.splat %found#0 : tensor<f32>
    %own_place = tensor.splat %found#1 : tensor<index>
    %top, %top_place, %is_last = tile.grid_reduce %own_peak, %own_place : tensor<f32>, tensor<index> {
    ^bb0(%earlier: f32, %earlier_place: index, %later: f32, %later_place: index):
      %winner:2 = func.call @better(%earlier, %earlier_place, %later, %later_place)
          : (f32, index, f32, index) -> (f32, index)
      tile.yield %winner#0, %winner#1 : f32, index
    }
    scf.if %is_last {
      tile.store %top_place, %out[] : tensor<index>, memref<index>
    }
    gpu.return
  }
}
