// RUN: tile-compile %s --target=sm_90 | FileCheck %s

#block = array<i32: 32, 1, 1>
!Floats = tensor<256xf32>

gpu.module @m {
  // CHECK-LABEL: .entry fast_division
  // CHECK: rcp.approx.f32
  // CHECK-NOT: {{div|rcp}}.
  gpu.func @fast_division(%x: memref<256xf32>, %by: f32) kernel attributes {known_block_size = #block} {
    %c0 = arith.constant 0 : index
    %t = tile.load %x[%c0] align(16) : !Floats, memref<256xf32>
    %divisor = tensor.splat %by : !Floats
    %q = arith.divf %t, %divisor fastmath<arcp,afn> : !Floats
    tile.store %q, %x[%c0] align(16) : !Floats, memref<256xf32>
    gpu.return
  }

  // CHECK-LABEL: .entry integer_division
  // CHECK: div.u32
  // CHECK-NOT: {{div|rem}}.
  gpu.func @integer_division(%x: memref<256xi32>, %by: i32) kernel attributes {known_block_size = #block} {
    %c0 = arith.constant 0 : index
    %t = tile.load %x[%c0] align(16) : tensor<256xi32>, memref<256xi32>
    %divisor = tensor.splat %by : tensor<256xi32>
    %q = arith.floordivsi %t, %divisor : tensor<256xi32>
    tile.store %q, %x[%c0] align(16) : tensor<256xi32>, memref<256xi32>
    gpu.return
  }

  // CHECK-LABEL: .entry saturating_conversion
  // CHECK-NOT: setp
  // CHECK: cvt.rzi.s32.f32
  // CHECK-NOT: selp
  gpu.func @saturating_conversion(%x: memref<256xf32>, %out: memref<256xi8>)
      kernel attributes {known_block_size = #block} {
    %c0 = arith.constant 0 : index
    %t = tile.load %x[%c0] align(16) : !Floats, memref<256xf32>
    %bytes = arith.fptosi %t : !Floats to tensor<256xi8>
    tile.store %bytes, %out[%c0] align(16) : tensor<256xi8>, memref<256xi8>
    gpu.return
  }
}
