// Combines each row into the row of the destination that its key names.

!Input = memref<${LENGTH}x${WIDTH}x${TYPE}>
!Keys = memref<${LENGTH}xi32>
!Output = memref<${SLOTS}x${WIDTH}x${TYPE}>
!Tile = tensor<${ROWS}x${WIDTH}x${TYPE}>
!Picks = tensor<${ROWS}xi32>

gpu.module @benchmark {
  gpu.func @scatter_rows(%x_arg: !Input, %keys_arg: !Keys, %out_arg: !Output)
      kernel attributes {known_block_size = array<i32: ${THREADS}, 1, 1>} {
    %x, %keys, %out = memref.distinct_objects %x_arg, %keys_arg, %out_arg : !Input, !Keys, !Output
    %c0 = arith.constant 0 : index
    %rows = arith.constant ${ROWS} : index
    %length = arith.constant ${LENGTH} : index
    %block = gpu.block_id x
    %blocks = gpu.grid_dim x
    %first = arith.muli %block, %rows : index
    %stride = arith.muli %blocks, %rows : index
    tile.privatize %out : !Output {
      scf.for %row = %first to %length step %stride {
        %picks = tile.load %keys[%row] in_bounds : !Picks, !Keys
        %values = tile.load %x[%row, %c0] align(16) in_bounds nontemporal : !Tile, !Input
        tile.atomic_rmw ${KIND} %values, %out[%picks : !Picks, %c0] order(relaxed) ${CLAUSES} align(16) : !Tile, !Output
      }
    }
    gpu.return
  }
}
