// Adds each value to the slot that its key names.

!Input = memref<${LENGTH}x${TYPE}>
!Keys = memref<${LENGTH}xi32>
!Output = memref<${SLOTS}x${TYPE}>
!Tile = tensor<${TILE}x${TYPE}>
!Picks = tensor<${TILE}xi32>

gpu.module @benchmark {
  gpu.func @scatter_keys(%x_arg: !Input, %keys_arg: !Keys, %out_arg: !Output)
      kernel attributes {known_block_size = array<i32: ${THREADS}, 1, 1>} {
    %x, %keys, %out = memref.distinct_objects %x_arg, %keys_arg, %out_arg : !Input, !Keys, !Output
    %tile = arith.constant ${TILE} : index
    %length = arith.constant ${LENGTH} : index
    %block = gpu.block_id x
    %blocks = gpu.grid_dim x
    %first = arith.muli %block, %tile : index
    %stride = arith.muli %blocks, %tile : index
    tile.privatize %out : !Output {
      scf.for %start = %first to %length step %stride {
        %picks = tile.load %keys[%start] align(16) in_bounds nontemporal : !Picks, !Keys
        %values = tile.load %x[%start] align(16) in_bounds nontemporal : !Tile, !Input
        tile.atomic_rmw add %values, %out[%picks : !Picks] order(relaxed) : !Tile, !Output
      }
    }
    gpu.return
  }
}
