// What a privatize region may not hold.

// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @negative_budget(%m: memref<8xf32>) {
  // expected-error@+1 {{needs a budget of 0 bytes or more}}
  tile.privatize %m budget(-1) : memref<8xf32> {}
  return
}

// -----

func.func @private_memory(%m: memref<8xf32, 5>) {
  // expected-error@+1 {{needs global, workgroup or generic memory}}
  tile.privatize %m : memref<8xf32, 5> {}
  return
}

// -----

func.func @yields(%m: memref<8xf32>, %v: f32) {
  // expected-error@+1 {{yields nothing}}
  tile.privatize %m : memref<8xf32> {
    tile.yield %v : f32
  }
  return
}

// -----

func.func @plain_load(%m: memref<8xf32>, %v: f32, %i: index) {
  // expected-note@+1 {{privatized here}}
  tile.privatize %m : memref<8xf32> {
    // expected-error@+1 {{accesses a privatized memref, which only a relaxed tile.atomic_rmw may do}}
    memref.load %m[%i] : memref<8xf32>
  }
  return
}

// -----

func.func @store_through_a_view(%m: memref<8xf32>, %v: f32, %i: index) {
  %view = memref.cast %m : memref<8xf32> to memref<?xf32>
  // expected-note@+1 {{privatized here}}
  tile.privatize %m : memref<8xf32> {
    // expected-error@+1 {{accesses a privatized memref, which only a relaxed tile.atomic_rmw may do}}
    memref.store %v, %view[%i] : memref<?xf32>
  }
  return
}

// -----

func.func @passed_to_a_call(%m: memref<8xf32>, %v: f32, %i: index) {
  // expected-note@+1 {{privatized here}}
  tile.privatize %m : memref<8xf32> {
    // expected-error@+1 {{accesses a privatized memref, which only a relaxed tile.atomic_rmw may do}}
    func.call @passed_to_a_call(%m, %v, %i) : (memref<8xf32>, f32, index) -> ()
  }
  return
}

// -----

func.func @twice(%m: memref<8xf32>, %v: f32, %i: index) {
  // expected-note@+1 {{privatized here}}
  tile.privatize %m : memref<8xf32> {
    // expected-error@+1 {{is nested in another region on the same memref}}
    tile.privatize %m : memref<8xf32> {}
  }
  return
}

// -----

func.func @ordered(%m: memref<8xf32>, %v: f32, %i: index) {
  // expected-note@+1 {{privatized here}}
  tile.privatize %m : memref<8xf32> {
    // expected-error@+1 {{must be relaxed on a privatized memref}}
    tile.atomic_rmw add %v, %m[%i] order(release) : f32, memref<8xf32>
  }
  return
}

// -----

func.func @result_used(%m: memref<8xf32>, %v: f32, %i: index) {
  // expected-note@+1 {{privatized here}}
  tile.privatize %m : memref<8xf32> {
    // expected-error@+1 {{must leave its result unused on a privatized memref}}
    %old = tile.atomic_rmw add %v, %m[%i] order(relaxed) : f32, memref<8xf32>
    arith.negf %old : f32
  }
  return
}

// -----

func.func @exchange(%m: memref<8xf32>, %v: f32, %i: index) {
  // expected-note@+1 {{privatized here}}
  tile.privatize %m : memref<8xf32> {
    // expected-error@+1 {{cannot use the kind xchg, inc or dec on a privatized memref}}
    tile.atomic_rmw xchg %v, %m[%i] order(relaxed) : f32, memref<8xf32>
  }
  return
}

// -----

func.func @two_kinds(%m: memref<8xf32>, %v: f32, %i: index) {
  // expected-note@+1 {{privatized here}}
  tile.privatize %m : memref<8xf32> {
    tile.atomic_rmw add %v, %m[%i] order(relaxed) : f32, memref<8xf32>
    // expected-error@+1 {{must have the same kind as the other updates}}
    tile.atomic_rmw mul %v, %m[%i] order(relaxed) : f32, memref<8xf32>
  }
  return
}

// -----

func.func @two_scopes(%m: memref<8xf32>, %v: f32, %i: index) {
  // expected-note@+1 {{privatized here}}
  tile.privatize %m : memref<8xf32> {
    tile.atomic_rmw add %v, %m[%i] order(relaxed) : f32, memref<8xf32>
    // expected-error@+1 {{must have the same scope as the other updates}}
    tile.atomic_rmw add %v, %m[%i] order(relaxed) scope(system) : f32, memref<8xf32>
  }
  return
}

// -----

func.func @two_policies(%m: memref<8xf32>, %v: f32, %i: index) {
  // expected-note@+1 {{privatized here}}
  tile.privatize %m : memref<8xf32> {
    tile.atomic_rmw max %v, %m[%i] order(relaxed) nan(ignore) : f32, memref<8xf32>
    // expected-error@+1 {{must have the same nan policy as the other updates}}
    tile.atomic_rmw max %v, %m[%i] order(relaxed) nan(propagate) : f32, memref<8xf32>
  }
  return
}

// -----

memref.global @sums : memref<8xf32>

func.func @one_global_twice(%i: index) {
  %m = memref.get_global @sums : memref<8xf32>
  // expected-note@+1 {{privatized here}}
  tile.privatize %m : memref<8xf32> {
    %again = memref.get_global @sums : memref<8xf32>
    // expected-error@+1 {{accesses a privatized memref}}
    %x = memref.load %again[%i] : memref<8xf32>
  }
  return
}

// -----

func.func @two_shapes_of_one_memref(%m: memref<2x4xf32>, %i: index) {
  %flat = memref.collapse_shape %m [[0, 1]] : memref<2x4xf32> into memref<8xf32>
  %turned = memref.transpose %m (i, j) -> (j, i) : memref<2x4xf32> to memref<4x2xf32, strided<[1, 4]>>
  // expected-note@+1 {{privatized here}}
  tile.privatize %flat : memref<8xf32> {
    // expected-error@+1 {{accesses a privatized memref}}
    %x = memref.load %turned[%i, %i] : memref<4x2xf32, strided<[1, 4]>>
  }
  return
}

// -----

func.func @one_subview_twice(%m: memref<8xf32>, %i: index) {
  %low = memref.subview %m[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  %high = memref.subview %m[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
  // expected-note@+1 {{privatized here}}
  tile.privatize %low : memref<4xf32, strided<[1]>> {
    %apart = memref.load %high[%i] : memref<4xf32, strided<[1], offset: 4>>
    %again = memref.subview %m[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
    // expected-error@+1 {{accesses a privatized memref}}
    %x = memref.load %again[%i] : memref<4xf32, strided<[1]>>
  }
  return
}
