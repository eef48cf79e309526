// The first place of a long vector's maximum. Each block publishes its tile's maximum, and the last to finish
// searches the best tile again.

!Input = memref<${LENGTH}xf32>
!Peaks = memref<${PARTIALS}xf32>
!Places = memref<${PARTIALS}xi32>
!Tile = tensor<${TILE}xf32>
!AllPeaks = tensor<${BLOCKS}xf32>

gpu.module @benchmark {
  gpu.func @argmax(%x: !Input, %out: memref<1xi32>, %peaks: !Peaks, %places: !Places, %count: memref<1xi32>)
      kernel attributes {known_block_size = array<i32: ${THREADS}, 1, 1>} {
    %c0 = arith.constant 0 : index
    %tile = arith.constant ${TILE} : index
    %block = gpu.block_id x
    %start = arith.muli %block, %tile : index
    %values = tile.load %x[%start] align(16) in_bounds : !Tile, !Input
    %peak = tile.reduce max %values axis(0) nan(propagate) : !Tile -> tensor<f32>
    tile.store %peak, %peaks[%block] : tensor<f32>, !Peaks

    %one = arith.constant dense<1> : tensor<i32>
    %blocks = arith.constant dense<${BLOCKS}> : tensor<i32>
    %ticket = tile.atomic_rmw add %one, %count[%c0] order(acq_rel) : tensor<i32>, memref<1xi32>
    %finished = arith.addi %ticket, %one : tensor<i32>
    %all_finished = arith.cmpi eq, %finished, %blocks : tensor<i32>
    %is_last = tensor.extract %all_finished[] : tensor<i1>
    scf.if %is_last {
      %all = tile.load %peaks[%c0] align(16) : !AllPeaks, !Peaks
      %best, %winner = tile.arg_reduce max %all axis(0) nan(propagate) : !AllPeaks -> tensor<f32>, tensor<i32>
      %winner_i32 = tensor.extract %winner[] : tensor<i32>
      %winning_block = arith.index_cast %winner_i32 : i32 to index
      %origin = arith.muli %winning_block, %tile : index
      %again = tile.load %x[%origin] align(16) in_bounds : !Tile, !Input
      %same, %offset = tile.arg_reduce max %again axis(0) nan(propagate) : !Tile -> tensor<f32>, tensor<i32>
      %origin_i32 = arith.index_cast %origin : index to i32
      %origins = tensor.splat %origin_i32 : tensor<i32>
      %result = arith.addi %origins, %offset : tensor<i32>
      tile.store %result, %out[%c0] : tensor<i32>, memref<1xi32>
    }
    gpu.return
  }
}
