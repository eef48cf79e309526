// What the verifiers of the tile-level ops refuse.

// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @dynamic(%m: memref<?x?xf32>, %i: index) {
  // expected-error@+1 {{needs a tile with a static shape}}
  tile.load %m[%i, %i] : tensor<?x8xf32>, memref<?x?xf32>
  return
}

// -----

func.func @empty(%m: memref<?x?xf32>, %i: index) {
  // expected-error@+1 {{has the empty tile}}
  tile.load %m[%i, %i] : tensor<0x8xf32>, memref<?x?xf32>
  return
}

// -----

func.func @too_large(%m: memref<?x?xf32>, %i: index) {
  // expected-error@+1 {{exceeds the limit of 1048576 elements}}
  tile.load %m[%i, %i] : tensor<1024x1025xf32>, memref<?x?xf32>
  return
}

// -----

func.func @overflowing(%m: memref<?x?xf32>, %i: index) {
  // expected-error@+1 {{exceeds the limit of 1048576 elements}}
  tile.load %m[%i, %i] : tensor<4294967296x4294967296xf32>, memref<?x?xf32>
  return
}

// -----

func.func @too_many_axes(%m: memref<?x?xf32>, %i: index) {
  // expected-error@+1 {{has a tile of rank 7; the limit is 6}}
  tile.load %m[%i, %i] : tensor<1x1x1x1x1x1x1xf32>, memref<?x?xf32>
  return
}

// -----

func.func @foreign_encoding(%m: memref<?x?xf32>, %i: index) {
  // expected-error@+1 {{has a tile whose encoding is not a #tile.layout}}
  tile.load %m[%i, %i] : tensor<8xf32, "blocked">, memref<?x?xf32>
  return
}

// -----

func.func @more_axes_than_memory(%m: memref<?x?xf32>, %i: index) {
  // expected-error@+1 {{accesses a value of rank 3 in a memref of rank 2}}
  tile.load %m[%i, %i] : tensor<2x4x8xf32>, memref<?x?xf32>
  return
}

// -----

func.func @float_rows(%m: memref<?x?xf32>, %i: index, %rows: tensor<4xf32>) {
  // expected-error@+1 {{index or, for a tile, a tile of integers}}
  tile.load %m[%rows : tensor<4xf32>, %i] : tensor<4x8xf32>, memref<?x?xf32>
  return
}

// -----

func.func @too_many_rows(%m: memref<?x?xf32>, %i: index, %rows: tensor<8xi32>) {
  // expected-error@+1 {{index 0 must have the value's shape, or rank 1 and the extent of its axis}}
  tile.load %m[%rows : tensor<8xi32>, %i] : tensor<4x8xf32>, memref<?x?xf32>
  return
}

// -----

func.func @other_mask(%m: memref<?x?xf32>, %i: index, %on: tensor<8xi1>) {
  // expected-error@+1 {{needs a mask of i1, or of i1 in the value's shape}}
  tile.load %m[%i, %i] if %on : tensor<4x8xf32>, memref<?x?xf32>
  return
}

// -----

func.func @store_of_other_element(%t: tensor<8xf16>, %m: memref<?xf32>, %i: index) {
  // expected-error@+1 {{has a value of element type 'f16' for a memref of element type 'f32'}}
  tile.store %t, %m[%i] : tensor<8xf16>, memref<?xf32>
  return
}

// -----

func.func @no_axis(%t: tensor<4x8xi32>) {
  // expected-error@+1 {{needs axis(N)}}
  tile.reduce add %t : tensor<4x8xi32> -> tensor<4xi32>
  return
}

// -----

func.func @axis_past_the_rank(%t: tensor<4x8xi32>) {
  // expected-error@+1 {{has axis 2, but its tile has rank 2}}
  tile.reduce add %t axis(2) : tensor<4x8xi32> -> tensor<4xi32>
  return
}

// -----

func.func @negative_axis(%t: tensor<4x8xi32>) {
  // expected-error@+1 {{has axis -1, but its tile has rank 2}}
  tile.scan add %t axis(-1) : tensor<4x8xi32>
  return
}

// -----

func.func @other_axis_dropped(%t: tensor<4x8xi32>) {
  // expected-error@+1 {{needs 'tensor<4xi32>' to have the shape of 'tensor<4x8xi32>' without axis 0}}
  tile.reduce add %t axis(0) : tensor<4x8xi32> -> tensor<4xi32>
  return
}

// -----

func.func @two_results(%t: tensor<4x8xi32>) {
  // expected-error@+1 {{needs one result for each value}}
  tile.reduce add %t axis(1) : tensor<4x8xi32> -> tensor<4xi32>, tensor<4xi32>
  return
}

// -----

func.func @narrows(%t: tensor<4x8xi32>) {
  // expected-error@+1 {{cannot widen the element type 'i32' to 'i16'}}
  tile.reduce add %t axis(1) : tensor<4x8xi32> -> tensor<4xi16>
  return
}

// -----

func.func @widens_to_float(%t: tensor<4x8xi32>) {
  // expected-error@+1 {{cannot widen the element type 'i32' to 'f64'}}
  tile.reduce add %t axis(1) : tensor<4x8xi32> -> tensor<4xf64>
  return
}

// -----

func.func @widens_too_far(%t: tensor<4x8xi32>) {
  // expected-error@+1 {{add on i128 is not supported}}
  tile.reduce add %t axis(1) : tensor<4x8xi32> -> tensor<4xi128>
  return
}

// -----

func.func @other_init(%t: tensor<4x8xi32>) {
  // expected-error@+1 {{needs init of the result's type}}
  tile.reduce add %t axis(1) init(%t) : tensor<4x8xi32> -> tensor<4xi32>
  return
}

// -----

func.func @no_policy(%t: tensor<8xf32>) {
  // expected-error@+1 {{min on f32 needs nan(propagate) or nan(ignore)}}
  tile.reduce min %t axis(0) : tensor<8xf32> -> tensor<f32>
  return
}

// -----

func.func @combiner_widens(%t: tensor<4x8xi32>) {
  // expected-error@+1 {{keeps its element types with a combiner}}
  tile.reduce %t axis(1) : tensor<4x8xi32> -> tensor<4xi64> {
  ^bb0(%a: i32, %b: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @combiner_with_mask(%t: tensor<4x8xi32>, %on: i1) {
  // expected-error@+1 {{has a mask and a combiner, so it needs init(...)}}
  tile.reduce %t if %on axis(1) : tensor<4x8xi32> -> tensor<4xi32> {
  ^bb0(%a: i32, %b: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @exclusive_combiner(%t: tensor<4x8xi32>) {
  // expected-error@+1 {{cannot be exclusive with a combiner}}
  tile.scan %t axis(1) exclusive : tensor<4x8xi32> {
  ^bb0(%a: i32, %b: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @scan_of_other_type(%t: tensor<4xi32>) {
  // expected-error@+1 {{needs results of its values' types}}
  "tile.scan"(%t) <{kind = #tile<kind add>, axis = 0}> ({}) : (tensor<4xi32>) -> tensor<4xi64>
  return
}

// -----

func.func @position_of_a_sum(%t: tensor<4x8xi32>) {
  // expected-error@+1 {{needs the kind min, max, umin, umax or absmax}}
  tile.arg_reduce add %t axis(1) : tensor<4x8xi32> -> tensor<4xi32>, tensor<4xi32>
  return
}

// -----

func.func @narrow_position(%t: tensor<200xi32>) {
  // expected-error@+1 {{needs a signless integer or index type that holds 199 for the position, not 'i8'}}
  tile.arg_reduce max %t axis(0) : tensor<200xi32> -> tensor<i32>, tensor<i8>
  return
}

// -----

func.func @broadcast_converts(%t: tensor<4xi32>) {
  // expected-error@+1 {{cannot change the element type}}
  tile.broadcast %t axis(1) : tensor<4xi32> -> tensor<4x8xf32>
  return
}

// -----

func.func @broadcast_along_other_axis(%t: tensor<4xi32>) {
  // expected-error@+1 {{without axis 0}}
  tile.broadcast %t axis(0) : tensor<4xi32> -> tensor<4x8xi32>
  return
}

// -----

func.func @float_iota() {
  // expected-error@+1 {{needs a signless integer or index element type}}
  tile.iota axis(0) : tensor<8xf32>
  return
}

// -----

func.func @iota_of_rank_zero() {
  // expected-error@+1 {{has axis 0, but its tile has rank 0}}
  tile.iota axis(0) : tensor<i32>
  return
}

// -----

func.func @convert_reshapes(%t: tensor<4x8xi32>) {
  // expected-error@+1 {{cannot change the shape}}
  tile.convert_layout %t : tensor<4x8xi32> -> tensor<8x4xi32>
  return
}

// -----

func.func @fragment_without_layout(%t: vector<2xf32>) {
  // expected-error@+1 {{needs a tile with a #tile.layout}}
  tile.from_fragment %t : vector<2xf32> -> tensor<64xf32>
  return
}

// -----

func.func @long_fragment(%t: tensor<64xf32, #tile.layout<[r2:1, t32:1]>>) {
  // expected-error@+1 {{has a fragment of 4 elements for a layout of 2 registers}}
  tile.to_fragment %t : tensor<64xf32, #tile.layout<[r2:1, t32:1]>> -> vector<4xf32>
  return
}

// -----

func.func @too_few_inits(%t: tensor<4x8xi32>, %first: tensor<4xi32>) {
  // expected-error@+1 {{needs one init for each value, or none}}
  tile.reduce %t, %t axis(1) init(%first) : tensor<4x8xi32>, tensor<4x8xi32> -> tensor<4xi32>, tensor<4xi32> {
  ^bb0(%a: i32, %b: i32, %c: i32, %d: i32):
    tile.yield %a, %d : i32, i32
  }
  return
}
