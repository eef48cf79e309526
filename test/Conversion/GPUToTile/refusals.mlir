// RUN: tile-opt %s --convert-gpu-to-tile=chip=sm_90 --split-input-file --verify-diagnostics

func.func @types(%wide: memref<i128>, %v: i128, %small: memref<f8E5M2>, %f: f8E5M2, %far: memref<i32, 4>, %i: i32) -> i128 {
  // expected-error @+1 {{needs an element type of 1, 2, 4 or 8 bytes, not 'i128'}}
  %a = memref.atomic_rmw addi %v, %wide[] : (i128, memref<i128>) -> i128
  // expected-error @+1 {{needs f16, bf16, f32 or f64, not 'f8E5M2'}}
  %b = memref.atomic_rmw addf %f, %small[] : (f8E5M2, memref<f8E5M2>) -> f8E5M2
  // expected-error @+1 {{needs global, workgroup, private or generic memory}}
  %c = memref.atomic_rmw addi %i, %far[] : (i32, memref<i32, 4>) -> i32
  // expected-error @+1 {{needs signless integers, f16, bf16, f32 or f64}}
  %d = gpu.subgroup_reduce add %f uniform : (f8E5M2) -> f8E5M2
  // expected-error @+1 {{needs signless integers of up to 64 bits}}
  %e, %valid = gpu.shuffle xor %v, %i, %i : i128
  return %e : i128
}

// -----

func.func @too_wide(%v: f32) -> f32 {
  %c64 = arith.constant 64 : i32
  // expected-error @+1 {{has a width of 64, but a warp of sm_90 has at most 32 lanes}}
  %r, %valid = gpu.shuffle xor %v, %c64, %c64 : f32
  return %r : f32
}

// -----

func.func @private_or_not(%m: memref<i32>, %which: i1, %v: i32) {
  %own = memref.alloca() : memref<i32>
  %either = arith.select %which, %own, %m : memref<i32>
  // expected-error @+1 {{may access either a thread's private memory or shared memory}}
  %old = memref.atomic_rmw addi %v, %either[] : (i32, memref<i32>) -> i32
  return
}

// -----

func.func @effects(%v: i32) -> i32 {
  // expected-error @+1 {{needs a region that is free of side effects}}
  %r = gpu.all_reduce %v {
  ^bb0(%lhs: i32, %rhs: i32):
    // expected-note @+1 {{this op is not}}
    gpu.barrier
    gpu.yield %lhs : i32
  } : (i32) -> i32
  return %r : i32
}

// -----

func.func @shuffle_in_loop(%m: memref<i32>, %v: i32) {
  // expected-error @+1 {{cannot hold a shuffle}}
  %old = memref.generic_atomic_rmw %m[] : memref<i32> {
  ^bb0(%now: i32):
    %new, %valid = gpu.shuffle xor %now, %v, %v : i32
    memref.atomic_yield %new : i32
  }
  return
}

// -----

func.func @recursion(%v: i32, %again: i1) {
  %r = gpu.subgroup_reduce add %v : (i32) -> i32
  scf.if %again {
    // expected-error @+1 {{recurses into a reduction that some threads may not reach}}
    func.call @recursion(%r, %again) : (i32, i1) -> ()
  }
  return
}

// -----

func.func @unknown_control(%v: i32, %n: index) {
  // expected-error @+1 {{holds a reduction that some threads may not reach}}
  scf.forall (%i) in (%n) {
    %r = gpu.subgroup_reduce add %v : (i32) -> i32
  }
  return
}
