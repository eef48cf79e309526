// The backward pass of layer norm over 192 features. Each block writes dx for its 8 rows, and adds their share of the
// gradients of gamma and beta, which start as zeros. Rows past the end read as zeros, and so add nothing.
// Grid: ceil(rows / 8).

!Matrix = memref<?x192xf32>
!PerRow = memref<?xf32>
!PerFeature = memref<192xf32>
!Tile = tensor<8x192xf32>
!Rows = tensor<8xf32>
!Features = tensor<192xf32>

gpu.module @example {
  func.func private @load_per_row(%from: !PerRow, %row: index) -> !Tile {
    %values = tile.load %from[%row] : !Rows, !PerRow
    %spread = tile.broadcast %values axis(1) : !Rows -> !Tile
    return %spread : !Tile
  }

  func.func private @row_means(%tile: !Tile) -> !Tile {
    %count = arith.constant dense<192.0> : !Rows
    %sums = tile.reduce add %tile axis(1) : !Tile -> !Rows
    %means = arith.divf %sums, %count : !Rows
    %spread = tile.broadcast %means axis(1) : !Rows -> !Tile
    return %spread : !Tile
  }

  gpu.func @layer_norm_backward(%x: !Matrix, %gamma: !PerFeature, %mean: !PerRow, %inverse_deviation: !PerRow,
                                %dy: !Matrix, %dx: !Matrix, %d_gamma: !PerFeature, %d_beta: !PerFeature)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %block = gpu.block_id x
    %row = arith.muli %block, %c8 : index
    %inputs = tile.load %x[%row, %c0] : !Tile, !Matrix
    %grads = tile.load %dy[%row, %c0] : !Tile, !Matrix
    %gain = tile.load %gamma[%c0] : !Features, !PerFeature
    %gains = tile.broadcast %gain axis(0) : !Features -> !Tile
    %means = func.call @load_per_row(%mean, %row) : (!PerRow, index) -> !Tile
    %scales = func.call @load_per_row(%inverse_deviation, %row) : (!PerRow, index) -> !Tile
    %centred = arith.subf %inputs, %means : !Tile
    %normal = arith.mulf %centred, %scales : !Tile

    // With g = gamma dy: dx = (g - mean(g) - normal mean(g normal)) / deviation.
    %g = arith.mulf %grads, %gains : !Tile
    %g_normal = arith.mulf %g, %normal : !Tile
    %offset = func.call @row_means(%g) : (!Tile) -> !Tile
    %slope = func.call @row_means(%g_normal) : (!Tile) -> !Tile
    %fit = math.fma %normal, %slope, %offset : !Tile
    %residual = arith.subf %g, %fit : !Tile
    %result = arith.mulf %residual, %scales : !Tile
    tile.store %result, %dx[%row, %c0] : !Tile, !Matrix

    %terms = arith.mulf %grads, %normal : !Tile
    %gamma_share = tile.reduce add %terms axis(0) : !Tile -> !Features
    %beta_share = tile.reduce add %grads axis(0) : !Tile -> !Features
    tile.atomic_rmw add %gamma_share, %d_gamma[%c0] order(relaxed) : !Features, !PerFeature
    tile.atomic_rmw add %beta_share, %d_beta[%c0] order(relaxed) : !Features, !PerFeature
    gpu.return
  }
}
