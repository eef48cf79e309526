// Adds each token's gradient into that token's row of an embedding table's gradient. A few tokens are very common, so
// `privatize` lets the compiler merge a block's updates before they reach the table.
// A token outside the table, such as -1 for padding, adds nothing.
// Grid: any; few blocks merge more.

!Tokens = memref<?xi32>
!Rows = memref<?x64xf32>
!Picks = tensor<16xi32>
!Tile = tensor<16x64xf32>

gpu.module @example {
  gpu.func @embedding_backward(%tokens: !Tokens, %d_out: !Rows, %d_table: !Rows)
      kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %padding = arith.constant -1 : i32
    %block = gpu.block_id x
    %blocks = gpu.grid_dim x
    %start = arith.muli %block, %c16 : index
    %stride = arith.muli %blocks, %c16 : index
    %length = memref.dim %tokens, %c0 : !Tokens

    tile.privatize %d_table : !Rows {
      scf.for %at = %start to %length step %stride {
        %picks = tile.load %tokens[%at] pad(%padding) : !Picks, !Tokens
        %grads = tile.load %d_out[%at, %c0] : !Tile, !Rows
        tile.atomic_rmw add %grads, %d_table[%picks : !Picks, %c0] order(relaxed) : !Tile, !Rows
      }
    }
    gpu.return
  }
}
