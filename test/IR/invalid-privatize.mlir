// What a privatize region may not hold. Accesses through other views are in test/Transforms/privatize-aliases.mlir.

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
