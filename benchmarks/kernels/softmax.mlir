// The softmax of each row, computed in f32. One block a row.

!Matrix = memref<${LENGTH}x${WIDTH}x${TYPE}>
!Row = tensor<${WIDTH}x${TYPE}>
!Wide = tensor<${WIDTH}xf32>

gpu.module @benchmark {
  gpu.func @softmax(%x_arg: !Matrix, %out_arg: !Matrix)
      kernel attributes {known_block_size = array<i32: ${THREADS}, 1, 1>} {
    %x, %out = memref.distinct_objects %x_arg, %out_arg : !Matrix, !Matrix
    %c0 = arith.constant 0 : index
    %one = arith.constant dense<1.0> : tensor<f32>
    %row = gpu.block_id x

    // Fetching a later block's row into L2 keeps the reads in order while this block computes.
    %lead = arith.constant 256 : index
    %last = arith.constant ${LAST} : index
    %share = arith.constant ${SHARE} : index
    %thread = gpu.thread_id x
    %ahead = arith.addi %row, %lead : index
    %later = arith.minui %ahead, %last : index
    %column = arith.muli %thread, %share : index
    memref.prefetch %x[%later, %column], read, locality<2>, data : !Matrix

    %narrow = tile.load %x[%row, %c0] align(16) in_bounds : !Row, !Matrix
    %values = arith.extf %narrow : !Row to !Wide
    %peak = tile.reduce max %values axis(0) nan(ignore) : !Wide -> tensor<f32>
    %peaks = tile.broadcast %peak axis(0) : tensor<f32> -> !Wide
    %shifted = arith.subf %values, %peaks : !Wide
    // Approximate, as Triton's is.
    %powers = math.exp %shifted fastmath<afn> : !Wide
    %sum = tile.reduce add %powers axis(0) : !Wide -> tensor<f32>
    %scale = arith.divf %one, %sum : tensor<f32>
    %scales = tile.broadcast %scale axis(0) : tensor<f32> -> !Wide
    %shares = arith.mulf %powers, %scales : !Wide
    %result = arith.truncf %shares : !Wide to !Row
    tile.store %result, %out[%row, %c0] align(16) in_bounds : !Row, !Matrix
    gpu.return
  }
}
