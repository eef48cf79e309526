// Instruction selection refuses what the chip lacks, where LLVM would abort.

// RUN: tile-opt %s --convert-tile-to-rocdl=chip=gfx1100 --split-input-file --verify-diagnostics
// RUN: echo | not tile-opt --convert-tile-to-nvvm=chip=gfx942 2>&1 | FileCheck %s

// CHECK: error: gfx942 is not an NVIDIA chip

func.func @not_legalised(%v: i32) {
  // expected-error@+1 {{has not been legalised for gfx1100}}
  tile.group_reduce add %v over(warp) : i32
  return
}

// -----

func.func @cluster() {
  // expected-error@+1 {{has not been legalised for gfx1100}}
  tile.fence order(acquire) scope(cluster)
  return
}

// -----

func.func @needs_a_promise(%v: f32, %p: !llvm.ptr<1>) {
  // expected-error@+1 {{has not been legalised for gfx1100}}
  tile.hw.rmw add %v, %p relaxed device : f32, !llvm.ptr<1>
  return
}

// -----

func.func @narrow_swap(%v: i16, %p: !llvm.ptr) {
  // expected-error@+1 {{has not been legalised for gfx1100}}
  tile.hw.cas %v, %v, %p relaxed device : i16, !llvm.ptr
  return
}

// -----

func.func @wide_load(%p: !llvm.ptr) {
  // expected-error@+1 {{has not been legalised for gfx1100}}
  tile.hw.load %p relaxed device : vector<2xi64>, !llvm.ptr
  return
}

// -----

func.func @acquiring_store(%v: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{has not been legalised for gfx1100}}
  tile.hw.store %v, %p acquire device : i32, !llvm.ptr
  return
}

// -----

func.func @private_store(%v: i32, %p: !llvm.ptr<5>) {
  // expected-error@+1 {{has not been legalised for gfx1100}}
  tile.hw.store %v, %p relaxed device : i32, !llvm.ptr<5>
  return
}

// -----

func.func @redux(%v: i32) {
  // expected-error@+1 {{has not been legalised for gfx1100}}
  tile.hw.redux add %v : i32
  return
}

// -----

func.func @match(%v: i32) {
  // expected-error@+1 {{has not been legalised for gfx1100}}
  tile.match any %v : i32
  return
}

// -----

func.func @voting_barrier(%p: i1) {
  // expected-error@+1 {{has not been legalised for gfx1100}}
  tile.sync_count %p
  return
}

// -----

func.func @shuffle_past_the_row(%v: i32) {
  %by = arith.constant 16 : i32
  // expected-error@+1 {{has not been legalised for gfx1100}}
  tile.hw.shuffle up %v, %by width(16)
  return
}

// -----

func.func @carry_past_the_warp(%v: i32) {
  // expected-error@+1 {{has not been legalised for gfx1100}}
  tile.hw.carry %v width(64)
  return
}

// -----

func.func @odd_step(%v: i32) {
  // expected-error@+1 {{has not been legalised for gfx1100}}
  tile.hw.earlier %v, %v step(3)
  return
}
