// What the parsers refuse.

// RUN: tile-opt %s --split-input-file --verify-diagnostics=only-expected

func.func @unknown_kind(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{expected one of [add, sub, mul, min, max,}}
  tile.atomic_rmw nand %v, %m order(relaxed) : i32, !llvm.ptr
  return
}

// -----

func.func @unknown_reduction(%v: f32) {
  // expected-error@+1 {{has unknown kind 'mean'; the kinds are add, mul}}
  tile.group_reduce mean %v over(warp) : f32
  return
}

// -----

func.func @unknown_order(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{expected one of [relaxed, acquire, release, acq_rel, seq_cst]}}
  tile.atomic_rmw add %v, %m order(consume) : i32, !llvm.ptr
  return
}

// -----

func.func @unknown_scope(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{expected one of [block, cluster, device, system]}}
  tile.atomic_rmw add %v, %m order(relaxed) scope(agent) : i32, !llvm.ptr
  return
}

// -----

func.func @unknown_policy(%v: f32, %m: !llvm.ptr) {
  // expected-error@+1 {{expected one of [propagate, ignore]}}
  tile.atomic_rmw max %v, %m order(relaxed) nan(quiet) : f32, !llvm.ptr
  return
}

// -----

func.func @unknown_level(%v: f32) {
  // expected-error@+1 {{expected one of [warp, block, cluster]}}
  tile.group_reduce add %v over(grid) : f32
  return
}

// -----

func.func @unknown_vote(%p: i1) {
  // expected-error@+1 {{expected one of [any, all, uniform]}}
  tile.vote most %p
  return
}

// -----

func.func @unknown_shuffle(%v: i32) {
  // expected-error@+1 {{expected one of [xor, up, down, idx]}}
  tile.shuffle rotate %v, %v : i32
  return
}

// -----

func.func @repeated_clause(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{`order` clause can appear at most once}}
  tile.atomic_rmw add %v, %m order(relaxed) order(release) : i32, !llvm.ptr
  return
}

// -----

func.func @unknown_clause(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{expected ':'}}
  tile.atomic_rmw add %v, %m order(relaxed) volatile : i32, !llvm.ptr
  return
}

// -----

func.func @no_parentheses(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{expected '('}}
  tile.atomic_rmw add %v, %m order relaxed : i32, !llvm.ptr
  return
}

// -----

func.func @undefined_mask(%v: i32, %m: !llvm.ptr) {
  // expected-error@+1 {{use of undeclared SSA value name}}
  tile.atomic_rmw add %v, %m if %on order(relaxed) : i32, !llvm.ptr
  return
}
