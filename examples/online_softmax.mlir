// The softmax of rows of any length. One pass keeps a running maximum and a sum that is rescaled whenever the maximum
// rises, and a second writes the result.
// Grid: ceil(rows / 4).

!Matrix = memref<?x?xf32>
!Tile = tensor<4x256xf32>
!Rows = tensor<4xf32>

gpu.module @example {
  // exp(x - peak)
  func.func private @powers(%tile: !Tile, %peak: !Rows) -> !Tile {
    %peaks = tile.broadcast %peak axis(1) : !Rows -> !Tile
    %shifted = arith.subf %tile, %peaks : !Tile
    %powers = math.exp %shifted : !Tile
    return %powers : !Tile
  }

  gpu.func @online_softmax(%x: !Matrix, %out: !Matrix) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c256 = arith.constant 256 : index
    %minus_infinity = arith.constant 0xFF800000 : f32
    %zeros = arith.constant dense<0.0> : !Rows
    // Finite, so that a row may begin with infinities: -inf - -inf would be NaN.
    %lowest = arith.constant dense<-3.40282347e38> : !Rows
    %block = gpu.block_id x
    %row = arith.muli %block, %c4 : index
    %width = memref.dim %x, %c1 : !Matrix

    %peak, %sum = scf.for %column = %c0 to %width step %c256 iter_args(%old_peak = %lowest, %old_sum = %zeros)
        -> (!Rows, !Rows) {
      %tile = tile.load %x[%row, %column] pad(%minus_infinity) : !Tile, !Matrix
      %new_peak = tile.reduce max %tile axis(1) init(%old_peak) nan(propagate) : !Tile -> !Rows
      %drop = arith.subf %old_peak, %new_peak : !Rows
      %factor = math.exp %drop : !Rows
      %rescaled = arith.mulf %old_sum, %factor : !Rows
      %powers = func.call @powers(%tile, %new_peak) : (!Tile, !Rows) -> !Tile
      %new_sum = tile.reduce add %powers axis(1) init(%rescaled) : !Tile -> !Rows
      scf.yield %new_peak, %new_sum : !Rows, !Rows
    }

    %sums = tile.broadcast %sum axis(1) : !Rows -> !Tile
    scf.for %column = %c0 to %width step %c256 {
      %tile = tile.load %x[%row, %column] : !Tile, !Matrix
      %powers = func.call @powers(%tile, %peak) : (!Tile, !Rows) -> !Tile
      %shares = arith.divf %powers, %sums : !Tile
      tile.store %shares, %out[%row, %column] : !Tile, !Matrix
    }
    gpu.return
  }
}
