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
