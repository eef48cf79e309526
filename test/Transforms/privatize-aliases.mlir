// A view that overlaps a privatized memref is refused. One that only may overlap keeps the updates from being merged.

// RUN: tile-opt %s --tile-privatize=chip=sm_90 --split-input-file --verify-diagnostics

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

// -----

!Even = memref<8xf32, strided<[2]>>
!Odd = memref<8xf32, strided<[2], offset: 1>>
!Thirds = memref<3xf32, strided<[3], offset: 1>>

func.func @partly_overlapping(%m: memref<16xf32>, %i: index) {
  %even = memref.subview %m[0] [8] [2] : memref<16xf32> to !Even
  %odd = memref.subview %m[1] [8] [2] : memref<16xf32> to !Odd
  %thirds = memref.subview %m[1] [3] [3] : memref<16xf32> to !Thirds
  // expected-note@+1 {{privatized here}}
  tile.privatize %even : !Even {
    %apart = memref.load %odd[%i] : !Odd
    // expected-error@+1 {{accesses a privatized memref}}
    %x = memref.load %thirds[%i] : !Thirds
  }
  return
}

// -----

!Row = memref<8xi32, strided<[1], offset: ?>>

func.func @rows_picked_at_run_time(%m: memref<4x8xi32>, %i: index, %j: index, %v: i32) {
  %counted = memref.subview %m[%i, 0] [1, 8] [1, 1] : memref<4x8xi32> to !Row
  %read = memref.subview %m[%j, 0] [1, 8] [1, 1] : memref<4x8xi32> to !Row
  // expected-remark@+1 {{privatized by plain atomics, since another access may overlap the memref}}
  tile.privatize %counted : !Row {
    tile.atomic_rmw add %v, %counted[%i] order(relaxed) : i32, !Row
    // expected-note@+1 {{that access is here}}
    %x = memref.load %read[%i] : !Row
    tile.atomic_rmw add %x, %counted[%j] order(relaxed) : i32, !Row
  }
  // Updates of one kind commute, wherever they land.
  // expected-remark@+1 {{privatized by a private copy}}
  tile.privatize %counted : !Row {
    tile.atomic_rmw add %v, %counted[%i] order(relaxed) : i32, !Row
    tile.atomic_rmw add %v, %read[%i] order(relaxed) : i32, !Row
  }
  return
}

// -----

memref.global @total : memref<i32>

func.func @clear(%v: i32) {
  %m = memref.get_global @total : memref<i32>
  memref.store %v, %m[] : memref<i32>
  return
}

func.func @in_a_callee(%v: i32) {
  %m = memref.get_global @total : memref<i32>
  // expected-remark@+1 {{privatized by plain atomics}}
  tile.privatize %m : memref<i32> {
    tile.atomic_rmw add %v, %m[] order(relaxed) : i32, memref<i32>
    // expected-note@+1 {{that access is here}}
    func.call @clear(%v) : (i32) -> ()
  }
  return
}

// -----

!Buffer = memref<8xi32>

func.func @a_loop_swaps_two_buffers(%a: !Buffer, %b: !Buffer, %n: index) {
  scf.for %i = %n to %n step %n iter_args(%from = %a, %to = %b) -> (!Buffer, !Buffer) {
    // expected-remark@+1 {{privatized by plain atomics}}
    tile.privatize %to : !Buffer {
      // expected-note@+1 {{that access is here}}
      %x = memref.load %from[%i] : !Buffer
      tile.atomic_rmw add %x, %to[%i] order(relaxed) : i32, !Buffer
    }
    %read, %counted = memref.distinct_objects %from, %to : !Buffer, !Buffer
    // expected-remark@+1 {{privatized by a private copy}}
    tile.privatize %counted : !Buffer {
      %x = memref.load %read[%i] : !Buffer
      tile.atomic_rmw add %x, %counted[%i] order(relaxed) : i32, !Buffer
    }
    scf.yield %to, %from : !Buffer, !Buffer
  }
  return
}
