// scatter_keys as Triton has it, for comparing code: one tile a block, nothing merged, and Triton's assumptions.

!Input = memref<${LENGTH}x${TYPE}>
!Keys = memref<${LENGTH}xi32>
!Output = memref<${SLOTS}x${TYPE}>
!Tile = tensor<${TILE}x${TYPE}>
!Picks = tensor<${TILE}xi32>

gpu.module @benchmark {
  gpu.func @plain_keys(%x_arg: !Input, %keys_arg: !Keys, %out_arg: !Output)
      kernel attributes {known_block_size = array<i32: ${THREADS}, 1, 1>} {
    %x, %keys, %out = memref.distinct_objects %x_arg, %keys_arg, %out_arg : !Input, !Keys, !Output
    %tile = arith.constant ${TILE} : index
    %block = gpu.block_id x
    %start = arith.muli %block, %tile : index
    %picks = tile.load %keys[%start] align(16) in_bounds : !Picks, !Keys
    %values = tile.load %x[%start] align(16) in_bounds : !Tile, !Input
    tile.atomic_rmw add %values, %out[%picks : !Picks] order(relaxed) coarse_grained in_bounds : !Tile, !Output
    gpu.return
  }
}
