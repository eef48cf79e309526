// Counts how often each key occurs.

!Keys = memref<${LENGTH}xi32>
!Output = memref<${SLOTS}xi32>
!Tile = tensor<${TILE}xi32>

gpu.module @benchmark {
  gpu.func @histogram(%keys_arg: !Keys, %out_arg: !Output)
      kernel attributes {known_block_size = array<i32: ${THREADS}, 1, 1>} {
    %keys, %out = memref.distinct_objects %keys_arg, %out_arg : !Keys, !Output
    %tile = arith.constant ${TILE} : index
    %length = arith.constant ${LENGTH} : index
    %ones = arith.constant dense<1> : !Tile
    %block = gpu.block_id x
    %blocks = gpu.grid_dim x
    %first = arith.muli %block, %tile : index
    %stride = arith.muli %blocks, %tile : index
    tile.privatize %out : !Output {
      scf.for %start = %first to %length step %stride {
        %bins = tile.load %keys[%start] align(16) in_bounds : !Tile, !Keys
        tile.atomic_rmw add %ones, %out[%bins : !Tile] order(relaxed) : !Tile, !Output
      }
    }
    gpu.return
  }
}
