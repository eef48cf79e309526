// Every op, clause and keyword of the dialect. every-op.mlirbc holds the same as bytecode.

#acc = #tile.layout<mma_sync 16x8 warps 1x1>
#rows = #tile.layout<[t16:1], [r8:1]>

func.func @atomics(%m: memref<?x?xi32>, %h: memref<?xf16>, %p: !llvm.ptr<1>, %i: index, %v: i32, %x: vector<4xf16>,
                   %on: i1, %each: vector<4xi1>) {
  %0 = tile.atomic_rmw add %v, %m[%i, %i] order(relaxed) : i32, memref<?x?xi32>
  %1 = tile.atomic_rmw sub %v, %p if %on order(acquire) scope(block) : i32, !llvm.ptr<1>
  %2 = tile.atomic_rmw mul %v, %p order(release) scope(cluster) : i32, !llvm.ptr<1>
  %3 = tile.atomic_rmw umin %v, %p order(acq_rel) coarse_grained : i32, !llvm.ptr<1>
  %4 = tile.atomic_rmw umax %v, %p order(seq_cst) scope(system) : i32, !llvm.ptr<1>
  %5 = tile.atomic_rmw and %v, %p order(relaxed) observed : i32, !llvm.ptr<1>
  %6 = tile.atomic_rmw or %v, %p order(relaxed) : i32, !llvm.ptr<1>
  %7 = tile.atomic_rmw xor %v, %p order(relaxed) : i32, !llvm.ptr<1>
  %8 = tile.atomic_rmw xchg %v, %p order(relaxed) : i32, !llvm.ptr<1>
  %9 = tile.atomic_rmw inc %v, %p order(relaxed) : i32, !llvm.ptr<1>
  %10 = tile.atomic_rmw dec %v, %p order(relaxed) : i32, !llvm.ptr<1>
  %11 = tile.atomic_rmw min %x, %h[%i] if %each order(relaxed) nan(propagate) : vector<4xf16>, memref<?xf16>
  %12 = tile.atomic_rmw max %x, %h[%i] order(relaxed) nan(ignore) : vector<4xf16>, memref<?xf16>
  %13 = tile.atomic_rmw add %x, %h[%i] order(relaxed) denormal(flush) align(8) in_bounds : vector<4xf16>, memref<?xf16>
  %old, %ok = tile.atomic_cas %0, %v, %m[%i, %i] if %on order(acq_rel) scope(block) align(4) in_bounds coarse_grained : i32, memref<?x?xi32>
  %14 = tile.atomic_load %m[%i, %i] if %on order(acquire) scope(block) align(4) in_bounds coarse_grained : i32, memref<?x?xi32>
  tile.atomic_store %v, %m[%i, %i] if %on order(release) scope(block) align(4) in_bounds coarse_grained : i32, memref<?x?xi32>
  tile.fence order(seq_cst) scope(system)
  tile.privatize %m budget(4096) : memref<?x?xi32> {
    tile.atomic_rmw add %v, %m[%i, %i] order(relaxed) : i32, memref<?x?xi32>
  }
  return
}

func.func @groups(%x: f32, %v: i32, %scratch: memref<64xf32, #gpu.address_space<workgroup>>) {
  %0 = tile.group_reduce abssum %x over(warp) size(4) stride(8) : f32
  %1 = tile.group_reduce absmax %x over(block) nan(ignore) scratch(%scratch) : f32
  %2:2 = tile.group_reduce %x, %v over(warp) : f32, i32 {
  ^bb0(%lx: f32, %lv: i32, %rx: f32, %rv: i32):
    tile.yield %lx, %rv : f32, i32
  }
  %3:2 = tile.group_scan max %x over(block) size(64) stride(2) exclusive reverse total nan(propagate) scratch(%scratch) : f32
  %4 = tile.group_scan %v over(warp) exclusive identity(%v) : i32 {
  ^bb0(%lhs: i32, %rhs: i32):
    tile.yield %lhs : i32
  }
  %5 = tile.maximumnum %x, %0 : f32
  %6 = tile.minimumnum %x, %1 : f32
  return
}

func.func @votes(%p: i1, %v: i32, %offset: i32) {
  %lanes = tile.active_mask
  %0 = tile.vote any %p
  %1 = tile.vote all %p mask(%lanes)
  %2 = tile.vote uniform %p
  %3 = tile.ballot %p mask(%lanes)
  %4 = tile.match any %v mask(%lanes) : i32
  %5 = tile.elect mask(%lanes)
  %6 = tile.shuffle xor %v, %offset width(16) mask(%lanes) : i32
  %7 = tile.shuffle up %v, %offset : i32
  %8 = tile.shuffle down %v, %offset : i32
  %9 = tile.shuffle idx %v, %offset : i32
  %10 = tile.sync_count %p
  %11 = tile.sync_vote all %p
  tile.sync_warp mask(%lanes)
  return
}

func.func @tiles(%m: memref<?x?xf32>, %i: index, %pad: f32, %mask: tensor<16x8xi1>, %init: tensor<16xf32>)
    attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %picked = tile.iota axis(0) : tensor<16xi32>
  %t = tile.load %m[%picked : tensor<16xi32>, %i] if %mask pad(%pad) align(16) in_bounds nontemporal : tensor<16x8xf32>, memref<?x?xf32>
  tile.store %t, %m[%i, %i] if %mask align(16) in_bounds : tensor<16x8xf32>, memref<?x?xf32>
  tile.atomic_rmw add %t, %m[%picked : tensor<16xi32>, %i] order(relaxed) : tensor<16x8xf32>, memref<?x?xf32>
  %r = tile.reduce max %t if %mask axis(1) init(%init) nan(propagate) : tensor<16x8xf32> -> tensor<16xf32>
  %0 = tile.reduce %t axis(0) : tensor<16x8xf32> -> tensor<8xf32> {
  ^bb0(%lhs: f32, %rhs: f32):
    tile.yield %rhs : f32
  }
  %1:2 = tile.arg_reduce min %t if %mask axis(1) nan(ignore) : tensor<16x8xf32> -> tensor<16xf32>, tensor<16xi32>
  %2 = tile.scan add %t axis(1) exclusive reverse nan(ignore) : tensor<16x8xf32>
  %3 = tile.scan %t axis(0) : tensor<16x8xf32> {
  ^bb0(%lhs: f32, %rhs: f32):
    tile.yield %lhs : f32
  }
  %b = tile.broadcast %r axis(1) : tensor<16xf32> -> tensor<16x8xf32>
  %c = tile.convert_layout %b : tensor<16x8xf32> -> tensor<16x8xf32, #rows>
  %f = tile.to_fragment %c : tensor<16x8xf32, #rows> -> vector<8xf32>
  %half = vector.extract_strided_slice %f {offsets = [0], sizes = [4], strides = [1]} : vector<8xf32> to vector<4xf32>
  %4 = tile.from_fragment %half : vector<4xf32> -> tensor<16x8xf32, #acc>
  return
}

func.func @hardware(%m: memref<?xi32>, %i: index, %v: i32, %x: f32, %lanes: i64) {
  %p = tile.hw.address %m[%i] : memref<?xi32> -> !llvm.ptr<1>
  %0 = tile.hw.rmw add %v, %p relaxed device {coarse_grained, update_only} : i32, !llvm.ptr<1>
  %1 = tile.hw.cas %0, %v, %p acq_rel system : i32, !llvm.ptr<1>
  %2 = tile.hw.load %p acquire block : i32, !llvm.ptr<1>
  %once = tile.hw.nontemporal_load %p : vector<4xi32>, !llvm.ptr<1>
  tile.hw.store %v, %p release block : i32, !llvm.ptr<1>
  %3 = tile.hw.shuffle idx %v, %0 width(32) mask(%lanes) uniform
  %4 = tile.hw.carry %v width(32)
  %earlier = tile.hw.earlier %v, %v step(2)
  %5 = tile.hw.redux max %x nan(ignore) mask(%lanes) : f32
  %6 = tile.hw.scratch 128 : !llvm.ptr<3>
  tile.hw.barrier
  return
}
