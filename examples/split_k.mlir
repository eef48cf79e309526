// C += A B, with the depth split over the blocks along z. They combine their parts of a tile of C in a fixed order, so
// the sum has the same bits on every run, which atomic adds would not give.
// Grid: ceil(rows / 16), ceil(columns / 16), splits.

!Matrix = memref<?x?xf32>
!Tile = tensor<16x16xf32>
!Cube = tensor<16x16x16xf32>   // row, depth, column

gpu.module @example {
  gpu.func @split_k(%a: !Matrix, %b: !Matrix, %c: !Matrix) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %zeros = arith.constant dense<0.0> : !Tile
    %x = gpu.block_id x
    %y = gpu.block_id y
    %split = gpu.block_id z
    %splits = gpu.grid_dim z
    %row = arith.muli %x, %c16 : index
    %column = arith.muli %y, %c16 : index
    %depth = memref.dim %b, %c0 : !Matrix

    %start = arith.muli %split, %c16 : index
    %stride = arith.muli %splits, %c16 : index
    %part = scf.for %k = %start to %depth step %stride iter_args(%sum = %zeros) -> !Tile {
      %left = tile.load %a[%row, %k] : !Tile, !Matrix
      %right = tile.load %b[%k, %column] : !Tile, !Matrix
      %lefts = tile.broadcast %left axis(2) : !Tile -> !Cube
      %rights = tile.broadcast %right axis(0) : !Tile -> !Cube
      %terms = arith.mulf %lefts, %rights : !Cube
      %next = tile.reduce add %terms axis(1) init(%sum) : !Cube -> !Tile
      scf.yield %next : !Tile
    }

    %product, %is_last = tile.grid_reduce add %part along(z) : !Tile
    scf.if %is_last {
      %earlier = tile.load %c[%row, %column] : !Tile, !Matrix
      %total = arith.addf %earlier, %product : !Tile
      tile.store %total, %c[%row, %column] : !Tile, !Matrix
    }
    gpu.return
  }
}
