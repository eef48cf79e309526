// RUN: tile-opt %s --tile-infer-layouts=chip=sm_90 --tile-distribute=chip=sm_90 --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @two_of_a_warp
// CHECK-COUNT-2: tile.group_reduce umin
// CHECK-NOT: tile.group_reduce
// CHECK-NOT: tile.hw.scratch
func.func @two_of_a_warp(%x: memref<256xf16, 1>, %out: memref<2xi32, 1>, %i: index)
    attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %t = tile.load %x[%i] : tensor<256xf16>, memref<256xf16, 1>
  // expected-remark@+1 {{selected by repeated extraction}}
  %v, %at = tile.top_k max %t axis(0) nan(propagate) : tensor<256xf16> -> tensor<2xf16>, tensor<2xi32>
  tile.store %at, %out[%i] : tensor<2xi32>, memref<2xi32, 1>
  return
}

// Many short rows stay within warps.
// CHECK-LABEL: @router
// CHECK-NOT: tile.hw.scratch
// CHECK: tile.hw.shuffle xor
// CHECK-NOT: tile.hw.scratch
func.func @router(%x: memref<16x256xbf16, 1>, %out: memref<16x8xi32, 1>, %i: index)
    attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  %t = tile.load %x[%i, %i] : tensor<16x256xbf16>, memref<16x256xbf16, 1>
  // expected-remark@+1 {{selected by a sorting network}}
  %v, %at = tile.top_k max %t axis(1) nan(propagate) : tensor<16x256xbf16> -> tensor<16x8xbf16>, tensor<16x8xi32>
  tile.store %at, %out[%i, %i] : tensor<16x8xi32>, memref<16x8xi32, 1>
  return
}

// Without indices a key is one word, so each of the 15 steps is one shuffle.
// CHECK-LABEL: @values_only
// CHECK-COUNT-15: tile.hw.shuffle
// CHECK-NOT: tile.hw.shuffle
func.func @values_only(%x: memref<32xf32, 1>, %i: index) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %t = tile.load %x[%i] : tensor<32xf32>, memref<32xf32, 1>
  // expected-remark@+1 {{selected by a sorting network}}
  %v, %at = tile.top_k min %t axis(0) nan(ignore) : tensor<32xf32> -> tensor<32xf32>, tensor<32xi32>
  tile.store %v, %x[%i] : tensor<32xf32>, memref<32xf32, 1>
  return
}

// CHECK-LABEL: @long_axis
// CHECK: scf.while
// CHECK: tile.atomic_rmw add
func.func @long_axis(%x: memref<16384xi32, 1>, %i: index) attributes {gpu.known_block_size = array<i32: 512, 1, 1>} {
  %t = tile.load %x[%i] : tensor<16384xi32>, memref<16384xi32, 1>
  // expected-remark@+1 {{selected by radix selection}}
  %v, %at = tile.top_k max %t axis(0) : tensor<16384xi32> -> tensor<512xi32>, tensor<512xi32>
  tile.store %at, %x[%i] : tensor<512xi32>, memref<16384xi32, 1>
  return
}

// CHECK-LABEL: @large_share
// CHECK: memref.alloca
func.func @large_share(%x: memref<256xi32, 1>, %i: index) attributes {gpu.known_block_size = array<i32: 1, 1, 1>} {
  %t = tile.load %x[%i] : tensor<256xi32>, memref<256xi32, 1>
  // expected-remark@+1 {{selected by a slow sort in private memory}}
  %v, %at = tile.top_k max %t axis(0) : tensor<256xi32> -> tensor<256xi32>, tensor<256xi32>
  tile.store %at, %x[%i] : tensor<256xi32>, memref<256xi32, 1>
  return
}

// CHECK-LABEL: @unused
// CHECK-NOT: tile.hw.shuffle
// CHECK-NOT: tile.group_reduce
func.func @unused(%x: memref<128xi32, 1>, %i: index) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %t = tile.load %x[%i] : tensor<128xi32>, memref<128xi32, 1>
  %v, %at = tile.top_k max %t axis(0) : tensor<128xi32> -> tensor<8xi32>, tensor<8xi32>
  return
}
