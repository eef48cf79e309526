// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @k_above_the_extent(%t: tensor<4x8xi32>) {
  // expected-error@+1 {{has k = 9, but its axis has only 8 elements}}
  %v, %at = tile.top_k max %t axis(1) : tensor<4x8xi32> -> tensor<4x9xi32>, tensor<4x9xi32>
  return
}

// -----

func.func @k_of_zero(%t: tensor<8xi32>) {
  // expected-error@+1 {{has the empty tile}}
  %v, %at = tile.top_k max %t axis(0) : tensor<8xi32> -> tensor<0xi32>, tensor<0xi32>
  return
}

// -----

func.func @other_axis_changes(%t: tensor<4x8xi32>) {
  // expected-error@+1 {{to have the shape of 'tensor<4x8xi32>' on every axis but 1}}
  %v, %at = tile.top_k max %t axis(1) : tensor<4x8xi32> -> tensor<2x3xi32>, tensor<2x3xi32>
  return
}

// -----

func.func @axis_is_dropped(%t: tensor<4x8xi32>) {
  // expected-error@+1 {{to have the shape of 'tensor<4x8xi32>' on every axis but 1}}
  %v, %at = tile.top_k max %t axis(1) : tensor<4x8xi32> -> tensor<4xi32>, tensor<4xi32>
  return
}

// -----

func.func @results_differ(%t: tensor<8xi32>) {
  // expected-error@+1 {{needs two results of one shape}}
  %v, %at = tile.top_k max %t axis(0) : tensor<8xi32> -> tensor<2xi32>, tensor<3xi32>
  return
}

// -----

func.func @no_such_axis(%t: tensor<8xi32>) {
  // expected-error@+1 {{has axis 1, but its tile has rank 1}}
  %v, %at = tile.top_k max %t axis(1) : tensor<8xi32> -> tensor<2xi32>, tensor<2xi32>
  return
}

// -----

func.func @kind_has_no_order(%t: tensor<8xi32>) {
  // expected-error@+1 {{needs the kind min, max, umin, umax or absmax}}
  %v, %at = tile.top_k add %t axis(0) : tensor<8xi32> -> tensor<2xi32>, tensor<2xi32>
  return
}

// -----

func.func @no_nan_policy(%t: tensor<8xf32>) {
  // expected-error@+1 {{max on f32 needs nan(propagate) or nan(ignore)}}
  %v, %at = tile.top_k max %t axis(0) : tensor<8xf32> -> tensor<2xf32>, tensor<2xi32>
  return
}

// -----

func.func @element_type_changes(%t: tensor<8xi32>) {
  // expected-error@+1 {{cannot change the element type}}
  %v, %at = tile.top_k max %t axis(0) : tensor<8xi32> -> tensor<2xi64>, tensor<2xi32>
  return
}

// -----

func.func @narrow_position(%t: tensor<300xi32>) {
  // expected-error@+1 {{needs a signless integer or index type that holds 299 for the position}}
  %v, %at = tile.top_k max %t axis(0) : tensor<300xi32> -> tensor<2xi32>, tensor<2xi8>
  return
}

// -----

func.func @mask_of_the_results_shape(%t: tensor<8xi32>, %mask: tensor<2xi1>) {
  // expected-error@+1 {{needs a mask of i1, or of i1 in the value's shape}}
  %v, %at = tile.top_k max %t if %mask axis(0) : tensor<8xi32> -> tensor<2xi32>, tensor<2xi32>
  return
}
