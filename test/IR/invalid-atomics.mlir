// What the verifiers of atomics and fences refuse.

// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @no_order(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{needs one of order(relaxed), order(acquire), order(release), order(acq_rel), order(seq_cst)}}
  tile.atomic_rmw add %v, %m : i32, !llvm.ptr
  return
}

// -----

func.func @releasing_load(%m: !llvm.ptr) {
  // expected-error@+1 {{cannot have order(release); it needs one of order(relaxed), order(acquire), order(seq_cst)}}
  tile.atomic_load %m order(release) : i32, !llvm.ptr
  return
}

// -----

func.func @two_way_load(%m: !llvm.ptr) {
  // expected-error@+1 {{cannot have order(acq_rel)}}
  tile.atomic_load %m order(acq_rel) : i32, !llvm.ptr
  return
}

// -----

func.func @acquiring_store(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{cannot have order(acquire); it needs one of order(relaxed), order(release), order(seq_cst)}}
  tile.atomic_store %v, %m order(acquire) : i32, !llvm.ptr
  return
}

// -----

func.func @two_way_store(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{cannot have order(acq_rel)}}
  tile.atomic_store %v, %m order(acq_rel) : i32, !llvm.ptr
  return
}

// -----

func.func @unordered_cas(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{needs one of order(relaxed)}}
  tile.atomic_cas %v, %v, %m : i32, !llvm.ptr
  return
}

// -----

func.func @relaxed_fence() {
  // expected-error@+1 {{cannot have order(relaxed); it needs one of order(acquire)}}
  tile.fence order(relaxed)
  return
}

// -----

func.func @unordered_fence() {
  // expected-error@+1 {{needs one of order(acquire)}}
  tile.fence scope(block)
  return
}

// -----

func.func @private_memory(%v: i32, %m: memref<i32, #gpu.address_space<private>>) {
  // expected-error@+1 {{needs global, workgroup or generic memory}}
  tile.atomic_rmw add %v, %m[] order(relaxed) : i32, memref<i32, #gpu.address_space<private>>
  return
}

// -----

func.func @constant_memory(%v: i32, %m: !llvm.ptr<4>) {
  // expected-error@+1 {{needs global, workgroup or generic memory}}
  tile.atomic_rmw add %v, %m order(relaxed) : i32, !llvm.ptr<4>
  return
}

// -----

func.func @coarse_system(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{cannot have scope(system) on coarse_grained memory}}
  tile.atomic_rmw add %v, %m order(relaxed) scope(system) coarse_grained : i32, !llvm.ptr
  return
}

// -----

func.func @reduction_kind(%v: f32, %m: !llvm.ptr) {
  // expected-error@+1 {{cannot use the kind absmax, which is only for reductions and scans}}
  tile.atomic_rmw absmax %v, %m order(relaxed) nan(ignore) : f32, !llvm.ptr
  return
}

// -----

func.func @no_policy(%v: f16, %m: !llvm.ptr) {
  // expected-error@+1 {{max on f16 needs nan(propagate) or nan(ignore)}}
  tile.atomic_rmw max %v, %m order(relaxed) : f16, !llvm.ptr
  return
}

// -----

func.func @policy_on_integers(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{max on i32 takes no nan policy}}
  tile.atomic_rmw max %v, %m order(relaxed) nan(ignore) : i32, !llvm.ptr
  return
}

// -----

func.func @policy_on_add(%v: f32, %m: !llvm.ptr) {
  // expected-error@+1 {{takes a nan policy only on float min and max}}
  tile.atomic_rmw add %v, %m order(relaxed) nan(ignore) : f32, !llvm.ptr
  return
}

// -----

func.func @policy_on_exchange(%v: f32, %m: !llvm.ptr) {
  // expected-error@+1 {{takes a nan policy only on float min and max}}
  tile.atomic_rmw xchg %v, %m order(relaxed) nan(propagate) : f32, !llvm.ptr
  return
}

// -----

func.func @flush_on_integers(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{takes denormal(flush) only on float add and sub}}
  tile.atomic_rmw add %v, %m order(relaxed) denormal(flush) : i32, !llvm.ptr
  return
}

// -----

func.func @flush_on_mul(%v: f32, %m: !llvm.ptr) {
  // expected-error@+1 {{takes denormal(flush) only on float add and sub}}
  tile.atomic_rmw mul %v, %m order(relaxed) denormal(flush) : f32, !llvm.ptr
  return
}

// -----

func.func @bitwise_float(%v: f32, %m: !llvm.ptr) {
  // expected-error@+1 {{xor on f32 needs an integer type}}
  tile.atomic_rmw xor %v, %m order(relaxed) : f32, !llvm.ptr
  return
}

// -----

func.func @arithmetic_on_f8(%v: f8E5M2, %m: !llvm.ptr) {
  // expected-error@+1 {{add on f8E5M2 is not supported; atomics do no arithmetic on 8-bit floats}}
  tile.atomic_rmw add %v, %m order(relaxed) : f8E5M2, !llvm.ptr
  return
}

// -----

func.func @arithmetic_on_signed(%v: si32, %m: !llvm.ptr) {
  // expected-error@+1 {{max on si32 is not supported}}
  tile.atomic_rmw max %v, %m order(relaxed) : si32, !llvm.ptr
  return
}

// -----

func.func @flag(%v: i1, %m: !llvm.ptr) {
  // expected-error@+1 {{cannot use the kind umax on i1, which takes and, or, xor and xchg}}
  tile.atomic_rmw umax %v, %m order(relaxed) : i1, !llvm.ptr
  return
}

// -----

func.func @too_wide(%v: i128, %m: !llvm.ptr) {
  // expected-error@+1 {{needs an element type of 8 to 64 bits, not 'i128'}}
  tile.atomic_rmw xchg %v, %m order(relaxed) : i128, !llvm.ptr
  return
}

// -----

func.func @odd_width(%v: i24, %m: !llvm.ptr) {
  // expected-error@+1 {{needs an element type of 1, 2, 4 or 8 bytes, not 'i24'}}
  tile.atomic_rmw xchg %v, %m order(relaxed) : i24, !llvm.ptr
  return
}

// -----

func.func @workgroup_pointer_value(%v: !llvm.ptr<3>, %m: !llvm.ptr) {
  // expected-error@+1 {{moves only generic and global pointers}}
  tile.atomic_rmw xchg %v, %m order(relaxed) : !llvm.ptr<3>, !llvm.ptr
  return
}

// -----

func.func @matrix(%v: vector<2x2xf32>, %m: !llvm.ptr) {
  // expected-error@+1 {{takes a scalar or a fixed 1-D vector}}
  tile.atomic_rmw add %v, %m order(relaxed) : vector<2x2xf32>, !llvm.ptr
  return
}

// -----

func.func @scalable(%v: vector<[4]xf32>, %m: !llvm.ptr) {
  // expected-error@+1 {{takes a scalar or a fixed 1-D vector}}
  tile.atomic_rmw add %v, %m order(relaxed) : vector<[4]xf32>, !llvm.ptr
  return
}

// -----

func.func @long_vector(%v: vector<4097xf32>, %m: !llvm.ptr) {
  // expected-error@+1 {{has a vector of 4097 elements; the limit is 4096}}
  tile.atomic_rmw add %v, %m order(relaxed) : vector<4097xf32>, !llvm.ptr
  return
}

// -----

func.func @other_element(%v: f32, %m: memref<f16>) {
  // expected-error@+1 {{has a value of element type 'f32' for a memref of element type 'f16'}}
  tile.atomic_rmw add %v, %m[] order(relaxed) : f32, memref<f16>
  return
}

// -----

func.func @too_few_indices(%v: i32, %m: memref<4x4xi32>, %i: index) {
  // expected-error@+1 {{has 1 indices for a memref of rank 2}}
  tile.atomic_rmw add %v, %m[%i] order(relaxed) : i32, memref<4x4xi32>
  return
}

// -----

func.func @integer_index(%v: i32, %m: memref<4xi32>) {
  // expected-error@+1 {{index or, for a tile, a tile of integers, but got 'i32'}}
  tile.atomic_rmw add %v, %m[%v : i32] order(relaxed) : i32, memref<4xi32>
  return
}

// -----

func.func @vector_in_a_cell(%v: vector<2xi32>, %m: memref<i32>) {
  // expected-error@+1 {{accesses a value of rank 1 in a memref of rank 0}}
  tile.atomic_rmw add %v, %m[] order(relaxed) : vector<2xi32>, memref<i32>
  return
}

// -----

func.func @indexed_pointer(%v: i32, %m: !llvm.ptr, %i: index) {
  // expected-error@+1 {{takes no indices and at most one axis on a pointer}}
  tile.atomic_rmw add %v, %m[%i] order(relaxed) : i32, !llvm.ptr
  return
}

// -----

func.func @matrix_tile_at_a_pointer(%v: tensor<2x2xi32>, %m: !llvm.ptr) {
  // expected-error@+1 {{takes no indices and at most one axis on a pointer}}
  tile.atomic_rmw add %v, %m order(relaxed) : tensor<2x2xi32>, !llvm.ptr
  return
}

// -----

func.func @unranked(%v: i32, %m: memref<*xi32>) {
  // expected-error@+1 {{must be memref of any type values or !llvm.ptr}}
  tile.atomic_rmw add %v, %m order(relaxed) : i32, memref<*xi32>
  return
}

// -----

func.func @odd_alignment(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{needs a power of two up to 2^32 in align}}
  tile.atomic_rmw add %v, %m order(relaxed) align(12) : i32, !llvm.ptr
  return
}

// -----

func.func @huge_alignment(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{needs a power of two up to 2^32 in align}}
  tile.atomic_rmw add %v, %m order(relaxed) align(8589934592) : i32, !llvm.ptr
  return
}

// -----

func.func @integer_mask(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{must be a mask of i1, or of i1 in the value's shape, but got 'i32'}}
  tile.atomic_rmw add %v, %m if %v order(relaxed) : i32, !llvm.ptr
  return
}

// -----

func.func @short_mask(%v: vector<4xi32>, %m: !llvm.ptr, %on: vector<2xi1>) {
  // expected-error@+1 {{needs a mask of i1, or of i1 in the value's shape, not 'vector<2xi1>'}}
  tile.atomic_rmw add %v, %m if %on order(relaxed) : vector<4xi32>, !llvm.ptr
  return
}

// -----

func.func @address_of_a_row(%m: memref<4x4xi32>, %i: index) {
  // expected-error@+1 {{needs one index for each dimension}}
  tile.hw.address %m[%i] : memref<4x4xi32> -> !llvm.ptr
  return
}
