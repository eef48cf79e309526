// C += A B, with the depth split over several blocks. They add their parts to a tile of C in turn, so that the sum has
// the same bits on every run, which atomic adds would not give. %tickets and %turns start as zeros, one for each tile.
// Grid: ceil(rows / 16), ceil(columns / 16), splits.

!Matrix = memref<?x?xf32>
!Flags = memref<?x?xi32>
!Tile = tensor<16x16xf32>
!Cube = tensor<16x16x16xf32>   // row, depth, column

gpu.module @example {
  gpu.func @split_k(%a: !Matrix, %b: !Matrix, %c: !Matrix, %tickets: !Flags, %turns: !Flags)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %one = arith.constant dense<1> : tensor<i32>
    %zeros = arith.constant dense<0.0> : !Tile
    %x = gpu.block_id x
    %y = gpu.block_id y
    %splits = gpu.grid_dim z
    %row = arith.muli %x, %c16 : index
    %column = arith.muli %y, %c16 : index
    %depth = memref.dim %b, %c0 : !Matrix

    // Blocks start in any order. With a ticket for its number, a block waits only for those that have started.
    %ticket = tile.atomic_rmw add %one, %tickets[%x, %y] order(relaxed) : tensor<i32>, !Flags
    %number = tensor.extract %ticket[] : tensor<i32>
    %split = arith.index_cast %number : i32 to index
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

    // An atomic on a rank-0 tile runs once, and acquires or releases for the whole block.
    scf.while : () -> () {
      %flag = tile.atomic_load %turns[%x, %y] order(acquire) : tensor<i32>, !Flags
      %turn = tensor.extract %flag[] : tensor<i32>
      %must_wait = arith.cmpi ne, %turn, %number : i32
      scf.condition(%must_wait)
    } do {
      scf.yield
    }
    %earlier = tile.load %c[%row, %column] : !Tile, !Matrix
    %total = arith.addf %earlier, %part : !Tile
    tile.store %total, %c[%row, %column] : !Tile, !Matrix
    %next_turn = arith.addi %ticket, %one : tensor<i32>
    tile.atomic_store %next_turn, %turns[%x, %y] order(release) : tensor<i32>, !Flags
    gpu.return
  }
}
