// Every thread-level op and clause, written as it prints.

// RUN: %python %S/Inputs/round_trip.py %s

module {
  func.func @update_kinds(%v: i32, %m: memref<?xi32>, %i: index) {
    %0 = tile.atomic_rmw add %v, %m[%i] order(relaxed) : i32, memref<?xi32>
    %1 = tile.atomic_rmw sub %v, %m[%i] order(acquire) : i32, memref<?xi32>
    %2 = tile.atomic_rmw mul %v, %m[%i] order(release) : i32, memref<?xi32>
    %3 = tile.atomic_rmw min %v, %m[%i] order(acq_rel) : i32, memref<?xi32>
    %4 = tile.atomic_rmw max %v, %m[%i] order(seq_cst) : i32, memref<?xi32>
    %5 = tile.atomic_rmw umin %v, %m[%i] order(relaxed) scope(block) : i32, memref<?xi32>
    %6 = tile.atomic_rmw umax %v, %m[%i] order(relaxed) scope(cluster) : i32, memref<?xi32>
    %7 = tile.atomic_rmw and %v, %m[%i] order(relaxed) scope(system) : i32, memref<?xi32>
    %8 = tile.atomic_rmw or %v, %m[%i] order(relaxed) in_bounds : i32, memref<?xi32>
    %9 = tile.atomic_rmw xor %v, %m[%i] order(relaxed) coarse_grained : i32, memref<?xi32>
    %10 = tile.atomic_rmw xchg %v, %m[%i] order(relaxed) observed : i32, memref<?xi32>
    %11 = tile.atomic_rmw inc %v, %m[%i] order(relaxed) align(4) : i32, memref<?xi32>
    %12 = tile.atomic_rmw dec %v, %m[%i] order(relaxed) {host.note = 1 : i32} : i32, memref<?xi32>
    return
  }
  func.func @update_clauses(%v: vector<4xf32>, %m: memref<?xf32>, %i: index, %on: i1, %each: vector<4xi1>) {
    %0 = tile.atomic_rmw max %v, %m[%i] if %on order(relaxed) scope(block) nan(propagate) align(16) : vector<4xf32>, memref<?xf32>
    %1 = tile.atomic_rmw min %v, %m[%i] if %each order(relaxed) nan(ignore) : vector<4xf32>, memref<?xf32>
    %2 = tile.atomic_rmw add %v, %m[%i] order(relaxed) denormal(flush) align(16) in_bounds coarse_grained : vector<4xf32>, memref<?xf32>
    return
  }
  func.func @destinations(%v: f16, %cell: memref<f16>, %view: memref<?x4xf16, strided<[?, 2], offset: ?>>,
      %shared: memref<4xf16, #gpu.address_space<workgroup>>, %numbered: memref<4xf16, 3>, %p: !llvm.ptr<1>, %i: index, %j: index) {
    %0 = tile.atomic_rmw add %v, %cell[] order(relaxed) : f16, memref<f16>
    %1 = tile.atomic_rmw add %v, %view[%i, %j] order(relaxed) : f16, memref<?x4xf16, strided<[?, 2], offset: ?>>
    %2 = tile.atomic_rmw add %v, %shared[%i] order(relaxed) : f16, memref<4xf16, #gpu.address_space<workgroup>>
    %3 = tile.atomic_rmw add %v, %numbered[%i] order(relaxed) : f16, memref<4xf16, 3>
    %4 = tile.atomic_rmw add %v, %p order(relaxed) : f16, !llvm.ptr<1>
    return
  }
  func.func @other_atomics(%a: i64, %b: i64, %m: memref<?xi64>, %p: !llvm.ptr, %i: index, %on: i1) {
    %old, %ok = tile.atomic_cas %a, %b, %m[%i] if %on order(acq_rel) scope(system) align(8) in_bounds : i64, memref<?xi64>
    %x = tile.atomic_load %m[%i] if %ok order(acquire) scope(block) align(8) in_bounds coarse_grained : i64, memref<?xi64>
    tile.atomic_store %x, %m[%i] if %on order(release) scope(cluster) align(8) in_bounds coarse_grained : i64, memref<?xi64>
    tile.fence order(acquire)
    tile.fence order(seq_cst) scope(system)
    return
  }
  func.func @any_bits_move(%p: !llvm.ptr, %by: i32) {
    %0 = tile.atomic_load %p order(relaxed) : vector<2xf8E4M3FN>, !llvm.ptr
    %old, %ok = tile.atomic_cas %0, %0, %p order(relaxed) : vector<2xf8E4M3FN>, !llvm.ptr
    %1 = tile.atomic_load %p order(relaxed) : ui16, !llvm.ptr
    %2 = tile.atomic_rmw xchg %p, %p order(relaxed) : !llvm.ptr, !llvm.ptr
    %3 = tile.shuffle up %2, %by : !llvm.ptr
    %4 = tile.match any %1 : ui16
    return
  }
  func.func @groups(%x: f16, %v: vector<2xf32>, %n: i32, %p: i1, %buffer: memref<128xi8, 3>) {
    %0 = tile.group_reduce max %x over(block) nan(propagate) : f16
    %1 = tile.group_reduce add %v over(warp) size(4) stride(8) : vector<2xf32>
    %2 = tile.group_reduce absmax %x over(block) stride(3) nan(ignore) scratch(%buffer) : f16
    %3 = tile.group_reduce xor %p over(warp) : i1
    %4 = tile.group_scan abssum %x over(warp) : f16
    %5 = tile.group_scan mul %x over(block) size(48) stride(2) exclusive reverse nan(ignore) scratch(%buffer) : f16
    %6:2 = tile.group_scan umin %n over(warp) total : i32
    return
  }
  func.func @reduce_with_combiner(%x: f32, %i: i32) {
    %0:2 = tile.group_reduce %x, %i over(warp) : f32, i32 {
    ^bb0(%lx: f32, %li: i32, %rx: f32, %ri: i32):
      tile.yield %lx, %ri : f32, i32
    }
    return
  }
  func.func @scan_with_combiner(%x: vector<2xf32>, %i: vector<2xi32>, %a: vector<2xf32>, %b: vector<2xi32>) {
    %0:4 = tile.group_scan %x, %i over(block) exclusive total identity(%a, %b) : vector<2xf32>, vector<2xi32> {
    ^bb0(%lx: f32, %li: i32, %rx: f32, %ri: i32):
      tile.yield %rx, %li : f32, i32
    }
    return
  }
  func.func @warp(%p: i1, %lanes: i64, %x: f16, %by: i32) {
    %0 = tile.vote any %p
    %1 = tile.vote all %p mask(%lanes)
    %2 = tile.vote uniform %p
    %3 = tile.ballot %p
    %4 = tile.ballot %p mask(%lanes)
    %5 = tile.active_mask
    %6 = tile.match any %x : f16
    %7 = tile.match all %x mask(%lanes) : f16
    %8 = tile.elect
    %9 = tile.elect mask(%lanes)
    %10 = tile.shuffle xor %x, %by width(16) : f16
    %11 = tile.shuffle up %x, %by mask(%lanes) : f16
    %12 = tile.shuffle down %x, %by width(64) mask(%lanes) : f16
    %13 = tile.shuffle idx %x, %by : f16
    %14 = tile.sync_count %p
    %15 = tile.sync_vote any %p
    %16 = tile.sync_vote all %p
    tile.sync_warp
    tile.sync_warp mask(%lanes)
    return
  }
  func.func @extrema(%a: f32, %b: f32, %v: vector<2x2xf16>, %t: tensor<8xf64>) {
    %0 = tile.maximumnum %a, %b : f32
    %1 = tile.minimumnum %v, %v : vector<2x2xf16>
    %2 = tile.maximumnum %t, %t : tensor<8xf64>
    return
  }
  // The parser cannot look up the type of a value that it has yet to meet.
  func.func @defined_further_down(%v: vector<2xi32>, %p: !llvm.ptr) {
    cf.br ^bb2
  ^bb1:
    tile.atomic_store %v, %p if (%mask : vector<2xi1>) order(relaxed) : vector<2xi32>, !llvm.ptr
    %0 = tile.group_reduce add %v over(block) scratch(%buffer : memref<256xi8, 3>) : vector<2xi32>
    return
  ^bb2:
    %mask = arith.cmpi eq, %v, %v : vector<2xi32>
    %buffer = memref.alloc() : memref<256xi8, 3>
    cf.br ^bb1
  }
  func.func @hardware(%m: memref<?xi32>, %i: index, %a: i32, %b: i32, %x: f32, %lanes: i64) {
    %p = tile.hw.address %m[%i] : memref<?xi32> -> !llvm.ptr<1>
    %0 = tile.hw.rmw add %a, %p relaxed device {update_only} : i32, !llvm.ptr<1>
    %1 = tile.hw.cas %a, %b, %p acq_rel block : i32, !llvm.ptr<1>
    %2 = tile.hw.load %p acquire system : vector<2xi64>, !llvm.ptr<1>
    tile.hw.store %a, %p release cluster : i32, !llvm.ptr<1>
    %3 = tile.hw.shuffle xor %a, %b width(32) mask(%lanes) uniform
    %4 = tile.hw.carry %a width(64)
    %5 = tile.hw.earlier %a, %b step(16)
    %6 = tile.hw.redux max %x nan(ignore) mask(%lanes) : f32
    %7 = tile.hw.scratch 128 : !llvm.ptr<3>
    tile.hw.barrier
    return
  }
}
