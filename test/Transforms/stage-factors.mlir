// RUN: tile-opt %s --tile-infer-layouts=chip=sm_90 --tile-stage-factors=chip=sm_90 --tile-place-barriers=chip=sm_90 | FileCheck %s
// RUN: not tile-opt %s --tile-infer-layouts=chip=sm_90 --tile-distribute=chip=sm_90 2>&1 | FileCheck %s --check-prefix=UNSTAGED

// UNSTAGED: 'tile.matmul' op needs its factors in place; run --tile-stage-factors first

// The keys are stored once, before the loop, for both products. The scores stay in registers, and no tile moves.
// CHECK-LABEL: @attention
// CHECK: %[[KEYS:.*]] = tile.hw.alloc {{.*}}memref<64x72xf16
// CHECK: scf.for
// CHECK: %[[QUERIES:.*]] = tile.hw.alloc
// CHECK-NOT: {{tile.hw.alloc|convert_layout}}
// CHECK: tile.staged_matmul %[[QUERIES]], %[[KEYS]], {{.*}} depth(64) transpose_rhs
// CHECK: %[[WEIGHTS:.*]] = arith.truncf
// CHECK-NOT: {{tile.hw.alloc|convert_layout|gpu.barrier}}
// CHECK: tile.staged_matmul %[[WEIGHTS]], %[[KEYS]], {{.*}} depth(64) :
// CHECK-NOT: convert_layout
// CHECK: tile.atomic_rmw
func.func @attention(%q: memref<?x64xf16, 1>, %k: memref<64x64xf16, 1>, %out: memref<64x64xf32, 1>, %rows: index)
    attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
  %keys = tile.load %k[%c0, %c0] : tensor<64x64xf16>, memref<64x64xf16, 1>
  %sum = scf.for %row = %c0 to %rows step %c64 iter_args(%old = %zeros) -> tensor<64x64xf32> {
    %queries = tile.load %q[%row, %c0] : tensor<64x64xf16>, memref<?x64xf16, 1>
    %turned = tile.transpose %keys [1, 0] : tensor<64x64xf16> -> tensor<64x64xf16>
    %scores = tile.matmul %queries, %turned, %zeros : tensor<64x64xf16>, tensor<64x64xf16>, tensor<64x64xf32>
    %weights = arith.truncf %scores : tensor<64x64xf32> to tensor<64x64xf16>
    %new = tile.matmul %weights, %keys, %old : tensor<64x64xf16>, tensor<64x64xf16>, tensor<64x64xf32>
    scf.yield %new : tensor<64x64xf32>
  }
  tile.atomic_rmw add %sum, %out[%c0, %c0] order(relaxed) : tensor<64x64xf32>, memref<64x64xf32, 1>
  return
}

// A layout that no matrix instruction gives is reached by a conversion, after the product.
// CHECK-LABEL: @stated_layout
// CHECK: %[[SUMS:.*]] = tile.staged_matmul
// CHECK: tile.convert_layout %[[SUMS]]
#rows = #tile.layout<[t32:1], [r8:1]>
func.func @stated_layout(%x: memref<32x8xf16, 1>, %out: memref<32x8xf32, 1>, %i: index)
    attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %zeros = arith.constant dense<0.0> : tensor<32x8xf32>
  %a = tile.load %x[%i, %i] : tensor<32x8xf16>, memref<32x8xf16, 1>
  %b = tile.load %x[%i, %i] : tensor<8x8xf16>, memref<32x8xf16, 1>
  %sums = tile.matmul %a, %b, %zeros : tensor<32x8xf16>, tensor<8x8xf16>, tensor<32x8xf32>
  %rows = tile.convert_layout %sums : tensor<32x8xf32> -> tensor<32x8xf32, #rows>
  tile.store %rows, %out[%i, %i] : tensor<32x8xf32, #rows>, memref<32x8xf32, 1>
  return
}
