// RUN: tile-opt %s --tile-inline-functions --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not='func.func' --implicit-check-not=call

func.func private @double(%t: tensor<8xi32>) -> tensor<8xi32> {
  %sum = arith.addi %t, %t : tensor<8xi32>
  return %sum : tensor<8xi32>
}

// It holds tiles only through its callee.
func.func private @wrapper(%m: memref<8xi32>, %i: index) {
  func.call @update(%m, %i) : (memref<8xi32>, index) -> ()
  return
}

func.func private @update(%m: memref<8xi32>, %i: index) {
  %t = tile.load %m[%i] : tensor<8xi32>, memref<8xi32>
  %twice = func.call @double(%t) : (tensor<8xi32>) -> tensor<8xi32>
  tile.store %twice, %m[%i] : tensor<8xi32>, memref<8xi32>
  return
}

// CHECK: func.func private @thread_level
func.func private @thread_level() {
  tile.sync_warp
  return
}

// CHECK: func.func @through_two_levels
func.func @through_two_levels(%m: memref<8xi32>, %i: index) {
  // CHECK: %[[T:.*]] = tile.load %arg0[%arg1]
  // CHECK: %[[SUM:.*]] = arith.addi %[[T]], %[[T]]
  // CHECK: tile.store %[[SUM]]
  func.call @wrapper(%m, %i) : (memref<8xi32>, index) -> ()
  // CHECK: call @thread_level
  func.call @thread_level() : () -> ()
  return
}

// -----

func.func private @returns_early(%m: memref<8xi32>, %stop: i1) {
  cf.cond_br %stop, ^done, ^work
^work:
  tile.privatize %m : memref<8xi32> {
  }
  return
^done:
  return
}

// CHECK: func.func @several_blocks_in_a_loop
func.func @several_blocks_in_a_loop(%m: memref<8xi32>, %stop: i1, %n: index) {
  // CHECK: scf.for
  // CHECK:   scf.execute_region
  // CHECK:     tile.privatize
  scf.for %i = %n to %n step %n {
    func.call @returns_early(%m, %stop) : (memref<8xi32>, i1) -> ()
  }
  return
}

// -----

func.func @recursive(%t: tensor<8xi32>) {
  // expected-error@+1 {{is recursive, which a function with tiles cannot be}}
  func.call @recursive(%t) : (tensor<8xi32>) -> ()
  return
}
