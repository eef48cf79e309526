// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @depths_differ(%a: tensor<4x8xf16>, %b: tensor<7x2xf16>, %c: tensor<4x2xf32>) {
  // expected-error@+1 {{multiplies rows of 8 elements by columns of 7}}
  %d = tile.matmul %a, %b, %c : tensor<4x8xf16>, tensor<7x2xf16>, tensor<4x2xf32>
  return
}

// -----

func.func @sums_differ(%a: tensor<4x8xf16>, %b: tensor<8x2xf16>, %c: tensor<2x4xf32>) {
  // expected-error@+1 {{has a product of 4x2, but adds it to 'tensor<2x4xf32>'}}
  %d = tile.matmul %a, %b, %c : tensor<4x8xf16>, tensor<8x2xf16>, tensor<2x4xf32>
  return
}

// -----

func.func @mixed_factors(%a: tensor<4x4xf16>, %b: tensor<4x4xbf16>, %c: tensor<4x4xf32>) {
  // expected-error@+1 {{needs factors of one element type, not 'f16' and 'bf16'}}
  %d = tile.matmul %a, %b, %c : tensor<4x4xf16>, tensor<4x4xbf16>, tensor<4x4xf32>
  return
}

// -----

func.func @narrow_sums(%a: tensor<4x4xf16>) {
  // expected-error@+1 {{cannot sum products of 'f16' in 'f16'}}
  %d = tile.matmul %a, %a, %a : tensor<4x4xf16>, tensor<4x4xf16>, tensor<4x4xf16>
  return
}

// -----

func.func @wide_factors(%a: tensor<4x4xi64>, %c: tensor<4x4xi32>) {
  // expected-error@+1 {{cannot sum products of 'i64' in 'i32'}}
  %d = tile.matmul %a, %a, %c : tensor<4x4xi64>, tensor<4x4xi64>, tensor<4x4xi32>
  return
}

// -----

func.func @batch(%a: tensor<2x4x4xf32>) {
  // expected-error@+1 {{must be tile of rank 2}}
  %d = tile.matmul %a, %a, %a : tensor<2x4x4xf32>, tensor<2x4x4xf32>, tensor<2x4x4xf32>
  return
}

// -----

func.func @short_buffer(%a: memref<4x8xf32, 3>, %b: memref<8x4xf32, 3>, %c: tensor<4x4xf32>) {
  // expected-error@+1 {{needs a factor of 4x8}}
  %d = tile.staged_matmul %a, %b, %c depth(8) transpose_rhs : memref<4x8xf32, 3>, memref<8x4xf32, 3>, tensor<4x4xf32>
  return
}

// -----

func.func @misaligned_rows(%a: memref<4x5xf32, 3>, %c: tensor<4x4xf32>) {
  // expected-error@+1 {{whose rows are a multiple of 16 bytes}}
  %d = tile.staged_matmul %a, %a, %c depth(4) : memref<4x5xf32, 3>, memref<4x5xf32, 3>, tensor<4x4xf32>
  return
}

// -----

func.func @one_in_panels(%a: memref<2x65x8xf16, 3>, %b: memref<16x8xf16, 3>, %c: tensor<64x8xf32>) {
  // expected-error@+1 {{needs both factors in panels, or neither}}
  %d = tile.staged_matmul %a, %b, %c depth(16) : memref<2x65x8xf16, 3>, memref<16x8xf16, 3>, tensor<64x8xf32>
  return
}

// -----

func.func @shallow(%p: !llvm.ptr<3>, %c: vector<4xf32>) {
  // expected-error@+1 {{needs a depth that is a multiple of 16}}
  %d = tile.hw.warpgroup_mma %p strides([128, 128]), %p strides([128, 128]), %c depth(8) of f16 : !llvm.ptr<3>, vector<4xf32>
  return
}

// -----

func.func @few_sums(%p: !llvm.ptr<3>, %c: vector<6xf32>) {
  // expected-error@+1 {{needs a multiple of 4 sums}}
  %d = tile.hw.warpgroup_mma %p strides([128, 128]), %p strides([128, 128]), %c depth(16) of f16 : !llvm.ptr<3>, vector<6xf32>
  return
}

// -----

func.func @odd_stride(%p: !llvm.ptr<3>, %c: vector<4xf32>) {
  // expected-error@+1 {{needs strides that are multiples of 16 bytes}}
  %d = tile.hw.warpgroup_mma %p strides([128, 8]), %p strides([128, 128]), %c depth(16) of f16 : !llvm.ptr<3>, vector<4xf32>
  return
}
