// RUN: tile-compile %s --target=sm_90a | FileCheck %s
// RUN: sed 's/@products/& [#nvvm.target<chip = "sm_90a">, #nvvm.target<chip = "sm_100a">]/' %s \
// RUN:   | tile-opt --tile-to-nvvm | FileCheck %s --check-prefix=PORTABLE --implicit-check-not=wgmma

// The CPU device cannot tell whether the writers' fences come before the barrier.
// CHECK: .version 8.0
// CHECK: st.shared
// CHECK: fence.proxy.async.shared::cta
// CHECK: st.shared
// CHECK: fence.proxy.async.shared::cta
// CHECK-NOT: st.shared
// CHECK: bar.sync
// CHECK-COUNT-2: wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16
// CHECK-NEXT: wgmma.wait_group
// PORTABLE: nvvm.mma.sync
gpu.module @products {
  gpu.func @product(%x: memref<64x32xf16>, %y: memref<32x32xf16>, %out: memref<64x32xf32>)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %zeros = arith.constant dense<0.0> : tensor<64x32xf32>
    %a = tile.load %x[%c0, %c0] align(16) : tensor<64x32xf16>, memref<64x32xf16>
    %b = tile.load %y[%c0, %c0] align(16) : tensor<32x32xf16>, memref<32x32xf16>
    %d = tile.matmul %a, %b, %zeros : tensor<64x32xf16>, tensor<32x32xf16>, tensor<64x32xf32>
    tile.store %d, %out[%c0, %c0] align(16) : tensor<64x32xf32>, memref<64x32xf32>
    gpu.return
  }
}
