// The sum of each column, in f32. A block walks down SPAN rows of its columns, then adds its sums to the result.

!Input = memref<${LENGTH}x${WIDTH}x${TYPE}>
!Output = memref<${WIDTH}xf32>
!Tile = tensor<${ROWS}x${COLUMNS}x${TYPE}>
!Wide = tensor<${ROWS}x${COLUMNS}xf32>
!Sums = tensor<${COLUMNS}xf32>

gpu.module @benchmark {
  gpu.func @column_sum(%x_arg: !Input, %out_arg: !Output)
      kernel attributes {known_block_size = array<i32: ${THREADS}, 1, 1>} {
    %x, %out = memref.distinct_objects %x_arg, %out_arg : !Input, !Output
    %c0 = arith.constant 0 : index
    %rows = arith.constant ${ROWS} : index
    %columns = arith.constant ${COLUMNS} : index
    %span = arith.constant ${SPAN} : index
    %zeros = arith.constant dense<0.0> : !Wide
    %across = gpu.block_id x
    %down = gpu.block_id y
    %column = arith.muli %across, %columns : index
    %top = arith.muli %down, %span : index
    %partial = scf.for %offset = %c0 to %span step %rows iter_args(%so_far = %zeros) -> !Wide {
      %row = arith.addi %top, %offset : index
      %values = tile.load %x[%row, %column] align(16) in_bounds : !Tile, !Input
      %wide = arith.extf %values : !Tile to !Wide
      %next = arith.addf %so_far, %wide : !Wide
      scf.yield %next : !Wide
    }
    %sums = tile.reduce add %partial axis(0) : !Wide -> !Sums
    tile.atomic_rmw add %sums, %out[%column] order(relaxed) align(16) : !Sums, !Output
    gpu.return
  }
}
