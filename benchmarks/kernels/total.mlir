// The sum of a long vector. Each block reduces one tile and adds it to the result.

!Input = memref<${LENGTH}xf32>
!Tile = tensor<${TILE}xf32>

gpu.module @benchmark {
  gpu.func @total(%x_arg: !Input, %out_arg: memref<1xf32>)
      kernel attributes {known_block_size = array<i32: ${THREADS}, 1, 1>} {
    %x, %out = memref.distinct_objects %x_arg, %out_arg : !Input, memref<1xf32>
    %c0 = arith.constant 0 : index
    %tile = arith.constant ${TILE} : index
    %block = gpu.block_id x
    %start = arith.muli %block, %tile : index
    %terms = tile.load %x[%start] align(16) in_bounds : !Tile, !Input
    %sum = tile.reduce add %terms axis(0) : !Tile -> tensor<f32>
    tile.atomic_rmw add %sum, %out[%c0] order(relaxed) : tensor<f32>, memref<1xf32>
    gpu.return
  }
}
