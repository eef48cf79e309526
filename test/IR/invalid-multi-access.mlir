// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{needs one index for each dimension of a memref}}
  %r = tile.multi_access load %m[%i] window [4x8] start(%x, %x) runs [[0, 0]] : f32, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{needs a window and a start of 2 dimensions}}
  %r = tile.multi_access load %m[%i, %i] window [8] start(%x, %x) runs [[0, 0]] : f32, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{needs a window with extents of 1 to}}
  %r = tile.multi_access load %m[%i, %i] window [4x0] start(%x, %x) runs [[0, 0]] : f32, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{needs at least one run}}
  tile.multi_access load %m[%i, %i] window [4x8] start(%x, %x) runs [] : f32, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{needs 2 offsets for each run}}
  %r = tile.multi_access load %m[%i, %i] window [4x8] start(%x, %x) runs [[0]] : f32, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{has the offset 8 outside its window in dimension 1}}
  %r = tile.multi_access load %m[%i, %i] window [4x8] start(%x, %x) runs [[0, 8]] : f32, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{needs along(N) for vectors}}
  %r = tile.multi_access load %m[%i, %i] window [4x8] start(%x, %x) runs [[0, 0]] : vector<2xf32>, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{length is a power of two}}
  %r = tile.multi_access load %m[%i, %i] window [4x8] start(%x, %x) runs [[0, 0]] along(1) : vector<3xf32>, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{needs to run along a dimension that has no picks}}
  %r = tile.multi_access load %m[%i, %i] window [4x8] start(%x, %x) runs [[0, 0]] along(2) : vector<2xf32>, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{needs atomics to run along the last dimension}}
  %r = tile.multi_access atomic_load %m[%i, %i] window [4x8] start(%x, %x) runs [[0, 0]] along(0) : vector<2xf32>, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{multiples of 2 along dimension 1}}
  %r = tile.multi_access load %m[%i, %i] window [4x8] start(%x, %x) runs [[0, 3]] along(1) : vector<2xf32>, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{needs 2 values of type 'f32'}}
  tile.multi_access store(%v) %m[%i, %i] window [4x8] start(%x, %x) runs [[0, 0], [1, 0]] : f32, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{needs one condition for each run}}
  %r = tile.multi_access load %m[%i, %i] window [4x8] start(%x, %x) runs [[0, 0]] if(%on, %on) : f32, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{needs 0 picks for each run}}
  %r = tile.multi_access load %m[%i, %i] window [4x8] start(%x, %x) runs [[0, 0]] picks(%x : i32) : f32, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{picks of a dimension to have one type}}
  %r:2 = tile.multi_access load %m[%i, %i] window [?x8] start(%x, %x) runs [[0, 0], [0, 1]] picks(%x, %i : i32, index) : f32, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{for a memref of element type 'f32'}}
  %r = tile.multi_access load %m[%i, %i] window [4x8] start(%x, %x) runs [[0, 0]] : f16, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{takes nontemporal only on a load or a store}}
  tile.multi_access atomic_store(%v) %m[%i, %i] window [4x8] start(%x, %x) runs [[0, 0]] nontemporal : f32, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{takes scope and coarse_grained only on an atomic}}
  tile.multi_access store(%v) %m[%i, %i] window [4x8] start(%x, %x) runs [[0, 0]] scope(block) : f32, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{needs kind(...) on an atomic_rmw}}
  tile.multi_access atomic_rmw(%v) %m[%i, %i] window [4x8] start(%x, %x) runs [[0, 0]] : f32, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{only on an atomic_rmw}}
  tile.multi_access atomic_store(%v) %m[%i, %i] window [4x8] start(%x, %x) runs [[0, 0]] kind(add) : f32, memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<?x?xf32>, %i: index, %x: i32, %v: f32, %on: i1) {
  // expected-error@+1 {{max on f32 needs nan(propagate) or nan(ignore)}}
  tile.multi_access atomic_rmw(%v) %m[%i, %i] window [4x8] start(%x, %x) runs [[0, 0]] kind(max) : f32, memref<?x?xf32>
  return
}
