// The maximum of each row, or NaN if it holds one.

!Input = memref<${LENGTH}x${WIDTH}x${TYPE}>
!Output = memref<${LENGTH}x${TYPE}>
!Tile = tensor<${ROWS}x${WIDTH}x${TYPE}>
!Maxima = tensor<${ROWS}x${TYPE}>

gpu.module @benchmark {
  gpu.func @row_max(%x_arg: !Input, %out_arg: !Output)
      kernel attributes {known_block_size = array<i32: ${THREADS}, 1, 1>} {
    %x, %out = memref.distinct_objects %x_arg, %out_arg : !Input, !Output
    %c0 = arith.constant 0 : index
    %rows = arith.constant ${ROWS} : index
    %block = gpu.block_id x
    %row = arith.muli %block, %rows : index
    %values = tile.load %x[%row, %c0] align(${ALIGN}) in_bounds ${HINT} : !Tile, !Input
    %maxima = tile.reduce max %values axis(1) nan(propagate) : !Tile -> !Maxima
    tile.store %maxima, %out[%row] in_bounds : !Maxima, !Output
    gpu.return
  }
}
