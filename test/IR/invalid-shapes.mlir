// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @other_size(%t: tensor<4x6xf32>) {
  // expected-error@+1 {{cannot make 25 elements of 24}}
  tile.reshape %t : tensor<4x6xf32> -> tensor<5x5xf32>
  return
}

// -----

func.func @other_element(%t: tensor<4x6xf32>) {
  // expected-error@+1 {{cannot change the element type}}
  tile.reshape %t : tensor<4x6xf32> -> tensor<24xi32>
  return
}

// -----

func.func @no_permutation(%t: tensor<4x6xf32>) {
  // expected-error@+1 {{needs a permutation of its tile's 2 axes}}
  tile.transpose %t [-1, 0] : tensor<4x6xf32> -> tensor<6x4xf32>
  return
}

// -----

func.func @not_permuted(%t: tensor<4x6xf32>) {
  // expected-error@+1 {{needs a result of the shape [6, 4]}}
  tile.transpose %t [1, 0] : tensor<4x6xf32> -> tensor<4x6xf32>
  return
}

// -----

func.func @too_few_offsets(%t: tensor<4x6xf32>, %i: index) {
  // expected-error@+1 {{needs an offset, a step and an axis of the part for each of its tile's 2 axes}}
  tile.slice %t[%i] steps [1, 1] : tensor<4x6xf32> -> tensor<2x2xf32>
  return
}

// -----

func.func @too_long(%t: tensor<6xf32>, %i: index) {
  // expected-error@+1 {{has a part of 4 elements in steps of -2 on axis 0, which does not fit in 6}}
  tile.slice %t[%i] steps [-2] : tensor<6xf32> -> tensor<4xf32>
  return
}

// -----

func.func @one_place_twice(%t: tensor<6xf32>, %i: index) {
  // expected-error@+1 {{cannot have a step of 0}}
  tile.insert %t into %t[%i] steps [0] : tensor<6xf32> into tensor<6xf32>
  return
}

// -----

func.func @other_rows(%t: tensor<4x6xf32>, %at: tensor<3x2xi32>) {
  // expected-error@+1 {{to have the shape of 'tensor<4x6xf32>' on every axis but 1}}
  tile.gather %t[%at] axis(1) : tensor<4x6xf32>, tensor<3x2xi32>
  return
}

// -----

func.func @flags_as_indices(%t: tensor<6xf32>, %at: tensor<2xi1>) {
  // expected-error@+1 {{needs indices of i8, i16, i32, i64 or index}}
  tile.gather %t[%at] axis(0) : tensor<6xf32>, tensor<2xi1>
  return
}
