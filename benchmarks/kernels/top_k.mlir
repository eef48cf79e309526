// The k best elements of each row, in order, and their indices. With the whole row it is a stable sort.

!Input = memref<${LENGTH}x${WIDTH}x${TYPE}>
!Output = memref<${LENGTH}x${K}x${TYPE}>
!Places = memref<${LENGTH}x${K}xi32>
!Tile = tensor<${ROWS}x${WIDTH}x${TYPE}>
!Best = tensor<${ROWS}x${K}x${TYPE}>
!Indices = tensor<${ROWS}x${K}xi32>

gpu.module @benchmark {
  gpu.func @top_k(%x_arg: !Input, %out_arg: !Output, %places_arg: !Places)
      kernel attributes {known_block_size = array<i32: ${THREADS}, 1, 1>} {
    %x, %out, %places = memref.distinct_objects %x_arg, %out_arg, %places_arg : !Input, !Output, !Places
    %c0 = arith.constant 0 : index
    %rows = arith.constant ${ROWS} : index
    %block = gpu.block_id x
    %row = arith.muli %block, %rows : index
    %values = tile.load %x[%row, %c0] align(${ALIGN}) in_bounds : !Tile, !Input
    %best, %at = tile.top_k ${KIND} %values axis(1) ${CLAUSES} : !Tile -> !Best, !Indices
    tile.store %best, %out[%row, %c0] in_bounds : !Best, !Output
    tile.store %at, %places[%row, %c0] in_bounds : !Indices, !Places
    gpu.return
  }
}
