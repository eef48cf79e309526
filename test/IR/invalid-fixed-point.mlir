// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @too_wide(%x: f64, %bound: f32) {
  // expected-error@+1 {{must be f16, bf16 or f32 elements}}
  %fixed, %flags = tile.to_fixed %x bound(%bound) terms(8) : f64
  return
}

// -----

func.func @no_terms(%x: f32) {
  // expected-error@+1 {{minimum value is 1}}
  %fixed, %flags = tile.to_fixed %x bound(%x) terms(0) : f32
  return
}

// -----

func.func @too_many_terms(%fixed: i64, %flags: i32, %bound: f32) {
  // expected-error@+1 {{maximum value is 1099511627776}}
  %sum = tile.from_fixed %fixed, %flags bound(%bound) terms(1099511627777) : f32
  return
}

// -----

func.func @one_bound(%x: vector<2xf32>, %bound: f32) {
  // expected-error@+1 {{bound has the shape of the floats}}
  %fixed, %flags = "tile.to_fixed"(%x, %bound) <{terms = 8}> : (vector<2xf32>, f32) -> (vector<2xi64>, vector<2xi32>)
  return
}
