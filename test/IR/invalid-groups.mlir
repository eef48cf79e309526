// What the verifiers of reductions, scans, votes and shuffles across threads refuse.

// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @no_level(%v: i32) {
  // expected-error@+1 {{needs over(warp), over(block) or over(cluster)}}
  tile.group_reduce add %v : i32
  return
}

// -----

func.func @empty_group(%v: i32) {
  // expected-error@+1 {{needs a size and a stride from 1 to 1024}}
  tile.group_reduce add %v over(warp) size(0) : i32
  return
}

// -----

func.func @long_stride(%v: i32) {
  // expected-error@+1 {{needs a size and a stride from 1 to 1024}}
  tile.group_scan add %v over(block) stride(1025) : i32
  return
}

// -----

func.func @negative_size(%v: i32) {
  // expected-error@+1 {{needs a size and a stride from 1 to 1024}}
  tile.group_scan add %v over(warp) size(-4) : i32
  return
}

// -----

func.func @tile(%v: tensor<4xi32>) {
  // expected-error@+1 {{takes a scalar or a fixed 1-D vector}}
  tile.group_reduce add %v over(warp) : tensor<4xi32>
  return
}

// -----

func.func @atomic_kind(%v: i32) {
  // expected-error@+1 {{cannot use the kind sub, which is only for atomics}}
  tile.group_reduce sub %v over(warp) : i32
  return
}

// -----

func.func @no_policy(%v: bf16) {
  // expected-error@+1 {{absmax on bf16 needs nan(propagate) or nan(ignore)}}
  tile.group_scan absmax %v over(warp) : bf16
  return
}

// -----

func.func @magnitude_of_flags(%v: i1) {
  // expected-error@+1 {{absmax on i1 is not supported}}
  tile.group_reduce absmax %v over(warp) : i1
  return
}

// -----

func.func @unsigned_float(%v: f32) {
  // expected-error@+1 {{umax on f32 needs an integer type}}
  tile.group_reduce umax %v over(warp) : f32
  return
}

// -----

func.func @sum_of_flags(%v: i1) {
  // expected-error@+1 {{add on i1 is not supported; i1 takes and, or, xor, min, max, umin and umax}}
  tile.group_reduce add %v over(warp) : i1
  return
}

// -----

func.func @scratch_in_a_warp(%v: i32, %s: memref<32xi32, 3>) {
  // expected-error@+1 {{takes scratch only with over(block)}}
  tile.group_reduce add %v over(warp) scratch(%s) : i32
  return
}

// -----

func.func @global_scratch(%v: i32, %s: memref<32xi32>) {
  // expected-error@+1 {{needs scratch that is a static, contiguous memref of scalars in workgroup memory}}
  tile.group_reduce add %v over(block) scratch(%s) : i32
  return
}

// -----

func.func @dynamic_scratch(%v: i32, %s: memref<?xi32, 3>) {
  // expected-error@+1 {{needs scratch that is a static, contiguous memref of scalars in workgroup memory}}
  tile.group_reduce add %v over(block) scratch(%s) : i32
  return
}

// -----

func.func @scratch_with_gaps(%v: i32, %s: memref<32xi32, strided<[2]>, 3>) {
  // expected-error@+1 {{needs scratch that is a static, contiguous memref of scalars in workgroup memory}}
  tile.group_reduce add %v over(block) scratch(%s) : i32
  return
}

// -----

func.func @scratch_of_vectors(%v: i32, %s: memref<32xvector<2xi32>, 3>) {
  // expected-error@+1 {{needs scratch that is a static, contiguous memref of scalars in workgroup memory}}
  tile.group_reduce add %v over(block) scratch(%s) : i32
  return
}

// -----

func.func @neither(%v: i32) {
  // expected-error@+1 {{needs either a kind or a combiner region}}
  tile.group_reduce %v over(warp) : i32
  return
}

// -----

func.func @both(%v: i32) {
  // expected-error@+1 {{needs either a kind or a combiner region}}
  tile.group_reduce add %v over(warp) : i32 {
  ^bb0(%a: i32, %b: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @two_values(%v: i32) {
  // expected-error@+1 {{needs one value, or with a combiner one or more}}
  tile.group_reduce add %v, %v over(warp) : i32, i32
  return
}

// -----

func.func @other_result(%v: i32) {
  // expected-error@+1 {{needs the result types 'i32'}}
  "tile.group_reduce"(%v) <{kind = #tile<kind add>, over = #tile<level warp>, operandSegmentSizes = array<i32: 1, 0>}> ({}) : (i32) -> i64
  return
}

// -----

func.func @policy_with_combiner(%v: i32) {
  // expected-error@+1 {{takes no nan policy with a combiner}}
  tile.group_reduce %v over(warp) nan(ignore) : i32 {
  ^bb0(%a: i32, %b: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @two_shapes(%v: i32, %w: vector<2xi32>) {
  // expected-error@+1 {{needs values of one shape}}
  tile.group_reduce %v, %w over(warp) : i32, vector<2xi32> {
  ^bb0(%a: i32, %b: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @combiner_of_wide_values(%v: i128) {
  // expected-error@+1 {{needs an element type of 8 to 64 bits}}
  tile.group_reduce %v over(warp) : i128 {
  ^bb0(%a: i32, %b: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @other_arguments(%v: f32) {
  // expected-error@+1 {{needs a combiner with the arguments 'f32', 'f32'}}
  tile.group_reduce %v over(warp) : f32 {
  ^bb0(%a: i32, %b: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @other_yield(%v: i32) {
  // expected-error@+1 {{needs a combiner that ends in a tile.yield of 'i32'}}
  tile.group_scan %v over(warp) : i32 {
  ^bb0(%a: i32, %b: i32):
    tile.yield %a, %b : i32, i32
  }
  return
}

// -----

func.func @combiner_with_effects(%v: i32) {
  // expected-error@+1 {{needs a combiner that has no tiles, and no side effects but reads and assertions}}
  tile.group_reduce %v over(warp) : i32 {
  ^bb0(%a: i32, %b: i32):
    // expected-note@+1 {{this op cannot be in a combiner}}
    gpu.barrier
    tile.yield %a : i32
  }
  return
}

// -----

func.func @combiner_with_tiles(%v: i32) {
  // expected-error@+1 {{needs a combiner that has no tiles, and no side effects but reads and assertions}}
  tile.group_reduce %v over(warp) : i32 {
  ^bb0(%a: i32, %b: i32):
    // expected-note@+1 {{this op cannot be in a combiner}}
    tile.iota axis(0) : tensor<4xi32>
    tile.yield %a : i32
  }
  return
}

// -----

func.func @identity_with_kind(%v: i32) {
  // expected-error@+1 {{takes an identity only if it is exclusive and has a combiner}}
  tile.group_scan add %v over(warp) exclusive identity(%v) : i32
  return
}

// -----

func.func @no_identity(%v: i32) {
  // expected-error@+1 {{is exclusive and has a combiner, so it needs identity(...)}}
  tile.group_scan %v over(warp) exclusive : i32 {
  ^bb0(%a: i32, %b: i32):
    tile.yield %a : i32
  }
  return
}

// -----

func.func @uniform_match(%v: i32) {
  // expected-error@+1 {{takes any or all, not uniform}}
  tile.match uniform %v : i32
  return
}

// -----

func.func @uniform_barrier(%p: i1) {
  // expected-error@+1 {{takes any or all, not uniform}}
  tile.sync_vote uniform %p
  return
}

// -----

func.func @match_of_flags(%p: i1) {
  // expected-error@+1 {{needs an element type of 8 to 64 bits}}
  tile.match any %p : i1
  return
}

// -----

func.func @odd_width(%v: i32) {
  // expected-error@+1 {{needs a width that is a power of two from 1 to 64}}
  tile.shuffle xor %v, %v width(12) : i32
  return
}

// -----

func.func @too_wide(%v: i32) {
  // expected-error@+1 {{needs a width that is a power of two from 1 to 64}}
  tile.shuffle xor %v, %v width(128) : i32
  return
}

// -----

func.func @shuffled_matrix(%v: vector<2x2xi32>, %by: i32) {
  // expected-error@+1 {{takes a scalar or a fixed 1-D vector}}
  tile.shuffle up %v, %by : vector<2x2xi32>
  return
}

// -----

func.func @extremum_of_another_f8(%v: f8E3M4) {
  // expected-error@+1 {{max on f8E3M4 is not supported}}
  tile.maximumnum %v, %v : f8E3M4
  return
}

// -----

func.func @extremum_of_f128(%v: f128) {
  // expected-error@+1 {{min on f128 is not supported}}
  tile.minimumnum %v, %v : f128
  return
}

// -----

func.func @combiner_that_writes(%v: i32, %m: memref<i32>, %flag: i1) {
  // expected-error@+1 {{no side effects but reads and assertions}}
  tile.group_reduce %v over(warp) : i32 {
  ^bb0(%a: i32, %b: i32):
    scf.if %flag {
      // expected-note@+1 {{this op cannot be in a combiner}}
      memref.store %a, %m[] : memref<i32>
    }
    tile.yield %a : i32
  }
  return
}

// -----

func.func @commutative_kind(%v: i32) {
  // expected-error@+1 {{takes commutative only with a combiner}}
  tile.group_reduce add %v over(warp) commutative : i32
  return
}

// -----

func.func @saturation_that_widens(%v: f16) {
  // expected-error@+1 {{needs a result that is narrower than 'f16', not 'bf16'}}
  tile.truncf_sat %v : f16 to bf16
  return
}

// -----

func.func @saturation_to_another_f8(%v: f32) {
  // expected-error@+1 {{f8E5M2FNUZ, not 'f8E3M4'}}
  tile.truncf_sat %v : f32 to f8E3M4
  return
}
