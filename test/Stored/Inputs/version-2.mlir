// What version 2 of the dialect adds to every-op.mlir.

func.func @workgroup_buffers() {
  %own = tile.hw.alloc align(16) : memref<256xi32, #gpu.address_space<workgroup>>
  %copy = tile.hw.alloc align(128) id(7 : i32) : memref<8x4xf16, 3>
  return
}

func.func @shapes(%t: tensor<8x128xf16>, %at: tensor<8x4xi32>, %i: index, %mask: tensor<8x128xi1>) {
  %groups = tile.reshape %t : tensor<8x128xf16> -> tensor<8x4x32xf16>
  %turned = tile.transpose %groups [2, 0, 1] : tensor<8x4x32xf16> -> tensor<32x8x4xf16>
  %part = tile.slice %t[%i, %i] steps [-1, 2] : tensor<8x128xf16> -> tensor<4x64xf16>
  %whole = tile.insert %part into %t[%i, %i] steps [2, 1] : tensor<4x64xf16> into tensor<8x128xf16>
  %picked = tile.gather %t[%at] axis(1) : tensor<8x128xf16>, tensor<8x4xi32>
  %best, %places = tile.top_k min %t if %mask axis(1) nan(ignore) : tensor<8x128xf16> -> tensor<8x8xf16>, tensor<8x8xi32>
  return
}

func.func @combiners(%t: tensor<8x128xf32>, %mask: tensor<8x128xi1>, %acc: tensor<8xf32>, %v: i32, %table: memref<16xi32>) {
  %low, %high = tile.reduce %t, %t if %mask axis(1) init(%acc, %acc) commutative
      : tensor<8x128xf32>, tensor<8x128xf32> -> tensor<8xf32>, tensor<8xf32> {
  ^bb0(%l0: f32, %l1: f32, %r0: f32, %r1: f32):
    %min = arith.minimumf %l0, %r0 : f32
    %max = arith.maximumf %l1, %r1 : f32
    tile.yield %min, %max : f32, f32
  }
  %looked_up = tile.group_reduce %v over(block) size(64) stride(2) commutative : i32 {
  ^bb0(%l: i32, %r: i32):
    %sum = arith.addi %l, %r : i32
    %at = arith.index_cast %sum : i32 to index
    %entry = memref.load %table[%at] : memref<16xi32>
    tile.yield %entry : i32
  }
  return
}

func.func @kinds(%t: tensor<8x128xf32>, %flag: i1, %v: i32) {
  %small = tile.truncf_sat %t : tensor<8x128xf32> to tensor<8x128xf8E4M3FN>
  %peak = tile.reduce absmax %small axis(1) nan(ignore) : tensor<8x128xf8E4M3FN> -> tensor<8xf8E4M3FN>
  %any = tile.group_reduce umax %flag over(warp) : i1
  %norm = tile.group_scan abssum %v over(warp) : i32
  return
}

func.func @multi_access(%m: memref<?x?xf16>, %p: !llvm.ptr, %flag: memref<i1>, %i: index, %x: i32, %on: i1,
                        %mask: vector<4xi1>, %h: f16, %row: i64) {
  %a, %b = tile.multi_access load %m[%i, %i] window [8x128] start(%x, %x) runs [[0, 0], [4, 64]] along(1)
      if(%on, %on) mask(%mask, %mask) pad(%h) align(8) in_bounds nontemporal : vector<4xf16>, memref<?x?xf16>
  tile.multi_access store(%b, %a) %p window [256] start(%x) runs [[0], [128]] along(0) : vector<4xf16>, !llvm.ptr
  %old:2 = tile.multi_access atomic_rmw(%h, %h) %m[%i, %i] window [?x64] start(%x, %x) runs [[0, 0], [0, 32]]
      picks(%row, %row : i64, i64) kind(max) scope(block) nan(ignore) coarse_grained observed : f16, memref<?x?xf16>
  tile.multi_access atomic_rmw(%h) %p window [32] start(%x) runs [[0]] kind(sub) denormal(flush) : f16, !llvm.ptr
  %seen, %ok = tile.multi_access atomic_cas(%h, %h) %p window [32] start(%x) runs [[0]] : f16, !llvm.ptr
  %set = tile.multi_access atomic_load %flag[] window [] start() runs [[]] : i1, memref<i1>
  tile.multi_access atomic_store(%set) %flag[] window [] start() runs [[]] : i1, memref<i1>
  return
}

func.func @products(%a: tensor<64x48xf16>, %b: tensor<48x24xf16>, %c: tensor<64x24xf32>, %m: memref<24x56xf16, 3>,
                    %p: !llvm.ptr<3>, %pair: vector<2xf16>, %sums: vector<4xf32>) {
  %d = tile.matmul %a, %b, %c : tensor<64x48xf16>, tensor<48x24xf16>, tensor<64x24xf32>
  %e = tile.staged_matmul %a, %m, %c depth(48) transpose_rhs : tensor<64x48xf16>, memref<24x56xf16, 3>, tensor<64x24xf32>
  tile.hw.factor_fence
  %wide = tile.hw.warpgroup_mma %p strides([128, 1040]), %p strides([1040, 128]), %sums depth(64) of f16 transpose_rhs
      : !llvm.ptr<3>, vector<4xf32>
  %words = tile.hw.load_matrices %p transposed : vector<4xi32>, !llvm.ptr<3>
  %more = tile.hw.mma (%pair, %pair : vector<2xf16>, vector<2xf16>), (%pair : vector<2xf16>), %sums : vector<4xf32>
  return
}

func.func @grid(%t: tensor<8xf16>, %n: tensor<i32>) {
  %peak, %is_last = tile.grid_reduce max %t along(y) nan(ignore) order(relaxed) : tensor<8xf16>
  %any, %is_final = tile.grid_reduce %n commutative : tensor<i32> {
  ^bb0(%earlier: i32, %later: i32):
    tile.yield %later : i32
  }
  %sum = tile.grid_scan add %t nan(ignore) : tensor<8xf16>
  %previous = tile.grid_scan %n along(x) identity(%any) : tensor<i32> {
  ^bb0(%earlier: i32, %later: i32):
    tile.yield %later : i32
  }
  return
}

func.func @clusters(%t: tensor<8xf32>, %v: i32, %own: memref<8xi32, 3>, %p: !llvm.ptr<3>, %rank: index) {
  %sum = tile.group_reduce add %v over(cluster) : i32
  %peak = tile.cluster_reduce max %t nan(ignore) : tensor<8xf32>
  %before, %all = tile.cluster_scan %t exclusive reverse total identity(%peak) : tensor<8xf32> {
  ^bb0(%l: f32, %r: f32):
    tile.yield %r : f32
  }
  %theirs = tile.peer %own[%rank] : memref<8xi32, 3> -> memref<8xi32>
  %q = tile.peer %p[%rank] : !llvm.ptr<3> -> !llvm.ptr
  tile.sync_cluster
  %exchanged = tile.hw.cluster_scratch 64 : !llvm.ptr<3>
  tile.hw.cluster_arrive
  tile.hw.cluster_wait
  tile.hw.schedule_barrier
  %word = arith.constant 8 : i32
  tile.hw.mailbox_open %p expect 64 : !llvm.ptr<3>
  tile.hw.mailbox_send %word, %p[%word] to %word : !llvm.ptr<3>
  %full = tile.hw.mailbox_poll %p : !llvm.ptr<3>
  return
}

func.func @conversions(%t: tensor<8xf16>, %bound: tensor<8xf32>, %x: f32) {
  %fixed, %flags = tile.to_fixed %t bound(%bound) terms(1000) : tensor<8xf16>
  %sum = tile.from_fixed %fixed, %flags bound(%bound) terms(1000) : tensor<8xf64>
  %byte = tile.hw.float_to_int unsigned %x : f32 to i8
  return
}

func.func @streams(%p: !llvm.ptr<1>, %words: vector<4xi32>) {
  tile.hw.nontemporal_store %words, %p : vector<4xi32>, !llvm.ptr<1>
  return
}

func.func private @promises(
    memref<?x?xf16> {tile.align = 16, tile.distinct, tile.sizes = [#tile.range<0 to 4096 multiple 16>, #tile.range<768 to 768>],
                     tile.strides = [#tile.range<768 to 768>, #tile.range<1 to 1>]},
    index {tile.range = #tile.range<-8 to 8>}) attributes {gpu.kernel}

func.func private @leave_to_add_a_workspace() attributes {gpu.kernel, tile.may_add_workspace}
