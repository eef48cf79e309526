// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @nan(%t: tensor<8xf32>) {
  // expected-error @+1 {{needs nan(propagate) or nan(ignore)}}
  %r, %last = tile.grid_reduce max %t : tensor<8xf32>
  return
}

// -----

func.func @axis(%t: tensor<8xf32>) {
  // expected-error @+1 {{expected x, y or z}}
  %r = tile.grid_scan add %t along(0) : tensor<8xf32>
  return
}

// -----

func.func @promise(%t: tensor<8xf32>) {
  // expected-error @+1 {{takes commutative only with a combiner}}
  %r, %last = tile.grid_reduce add %t commutative : tensor<8xf32>
  return
}

// -----

func.func @order(%t: tensor<8xf32>) {
  // expected-error @+1 {{takes order(acq_rel) or order(relaxed)}}
  %r, %last = tile.grid_reduce add %t order(seq_cst) : tensor<8xf32>
  return
}

// -----

func.func @identity_of_a_kind(%t: tensor<8xf32>) {
  // expected-error @+1 {{takes identity(...) only with a combiner}}
  %r = tile.grid_scan add %t identity(%t) : tensor<8xf32>
  return
}

// -----

func.func @identity_of_another_type(%t: tensor<8xf32>, %first: tensor<f32>) {
  // expected-error @+1 {{needs identity(...) with a tile of each value's type}}
  %r = tile.grid_scan %t identity(%first) : tensor<8xf32> {
  ^bb0(%earlier: f32, %later: f32):
    tile.yield %later : f32
  }
  return
}

// -----

gpu.module @m {
  // expected-error @+1 {{is allowed only on the last argument, a dense memref of i8 of rank 1}}
  gpu.func @not_last(%workspace: memref<?xi8> {tile.workspace}, %n: i32) kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{attribute "tile.may_add_workspace" takes no value, and belongs on a kernel}}
  gpu.func @not_a_kernel() attributes {tile.may_add_workspace} {
    gpu.return
  }
}
