// A shape op costs no more than the distance that its elements must go.

// RUN: tile-compile %s --target=sm_90 | FileCheck %s --implicit-check-not=.shared --implicit-check-not=shfl \
// RUN:   --implicit-check-not=bar.sync

#block = array<i32: 128, 1, 1>
!Rows = memref<32x128xf32>

gpu.module @m {
  // The load takes the layout in which each thread holds whole groups.
  // CHECK-LABEL: .entry group_sums
  // CHECK: ld.global.v4
  gpu.func @group_sums(%x: memref<2048xf32>, %o: memref<512xf32, 1>) kernel attributes {known_block_size = #block} {
    %a, %b = memref.distinct_objects %x, %o : memref<2048xf32>, memref<512xf32, 1>
    %c0 = arith.constant 0 : index
    %t = tile.load %a[%c0] align(16) : tensor<2048xf32>, memref<2048xf32>
    %groups = tensor.expand_shape %t [[0, 1]] output_shape [512, 4] : tensor<2048xf32> into tensor<512x4xf32>
    %sums = tile.reduce add %groups axis(1) : tensor<512x4xf32> -> tensor<512xf32>
    tile.store %sums, %b[%c0] align(16) : tensor<512xf32>, memref<512xf32, 1>
    gpu.return
  }

  // CHECK-LABEL: .entry swapped_halves
  // CHECK: ld.global.v4
  // CHECK: st.global.v4
  gpu.func @swapped_halves(%x: !Rows) kernel attributes {known_block_size = #block} {
    %c0 = arith.constant 0 : index
    %t = tile.load %x[%c0, %c0] align(16) : tensor<32x128xf32>, !Rows
    %low = tensor.extract_slice %t[0, 0] [32, 64] [1, 1] : tensor<32x128xf32> to tensor<32x64xf32>
    %high = tensor.extract_slice %t[0, 64] [32, 64] [1, 1] : tensor<32x128xf32> to tensor<32x64xf32>
    %u = tensor.concat dim(1) %high, %low : (tensor<32x64xf32>, tensor<32x64xf32>) -> tensor<32x128xf32>
    tile.store %u, %x[%c0, %c0] align(16) : tensor<32x128xf32>, !Rows
    gpu.return
  }

  // The view is transposed too, so both accesses are dense in one layout.
  // CHECK-LABEL: .entry transpose_by_layout
  // CHECK: st.global.v4
  gpu.func @transpose_by_layout(%x: !Rows, %o: memref<128x32xf32, strided<[1, 128]>> {tile.align = 16})
      kernel attributes {known_block_size = #block} {
    %a, %b = memref.distinct_objects %x, %o : !Rows, memref<128x32xf32, strided<[1, 128]>>
    %c0 = arith.constant 0 : index
    %t = tile.load %a[%c0, %c0] align(16) : tensor<32x128xf32>, !Rows
    %u = tile.transpose %t [1, 0] : tensor<32x128xf32> -> tensor<128x32xf32>
    tile.store %u, %b[%c0, %c0] : tensor<128x32xf32>, memref<128x32xf32, strided<[1, 128]>>
    gpu.return
  }

  // Rows of 24 are padded, so no layout flattens this tile in place. It is
  // reduced axis by axis instead, with the butterfly of one warp and no more.
  // CHECK-LABEL: .entry sum_of_both_axes
  // CHECK-COUNT-5: shfl.sync.bfly
  gpu.func @sum_of_both_axes(%x: memref<5x24xf32>, %o: memref<f32, 1>)
      kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %a, %b = memref.distinct_objects %x, %o : memref<5x24xf32>, memref<f32, 1>
    %c0 = arith.constant 0 : index
    %t = tile.load %a[%c0, %c0] : tensor<5x24xf32>, memref<5x24xf32>
    %flat = tile.reshape %t : tensor<5x24xf32> -> tensor<120xf32>
    %sum = tile.reduce add %flat axis(0) : tensor<120xf32> -> tensor<f32>
    tile.store %sum, %b[] : tensor<f32>, memref<f32, 1>
    gpu.return
  }

  // CHECK-LABEL: .entry gather_within_a_warp
  // CHECK: shfl.sync.idx
  gpu.func @gather_within_a_warp(%x: memref<4x32xf32>, %keys: memref<4x32xi32>, %o: memref<4x32xf32>)
      kernel attributes {known_block_size = #block} {
    %a, %k, %b = memref.distinct_objects %x, %keys, %o : memref<4x32xf32>, memref<4x32xi32>, memref<4x32xf32>
    %c0 = arith.constant 0 : index
    %t = tile.load %a[%c0, %c0] : tensor<4x32xf32>, memref<4x32xf32>
    %at = tile.load %k[%c0, %c0] : tensor<4x32xi32>, memref<4x32xi32>
    %u = tile.gather %t[%at] axis(1) : tensor<4x32xf32>, tensor<4x32xi32>
    tile.store %u, %b[%c0, %c0] : tensor<4x32xf32>, memref<4x32xf32>
    gpu.return
  }
}
