// RUN: tile-compile %s --target=sm_90 | FileCheck %s

!row = tensor<5120xf32>
gpu.module @m {
  // Two values cross the 32 lanes once each, though a thread holds 20 elements of each.
  // CHECK-LABEL: .entry ordered
  // CHECK-COUNT-10: shfl.sync
  // CHECK-NOT: shfl.sync
  gpu.func @ordered(%in: memref<2x5120xf32>, %out: memref<f32>) kernel
      attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %a = tile.load %in[%c0, %c0] : !row, memref<2x5120xf32>
    %b = tile.load %in[%c1, %c0] : !row, memref<2x5120xf32>
    %r:2 = tile.reduce %a, %b axis(0) : !row, !row -> tensor<f32>, tensor<f32> {
    ^bb0(%la: f32, %lb: f32, %ra: f32, %rb: f32):
      %scale = arith.mulf %la, %ra : f32
      %shift = math.fma %lb, %ra, %rb : f32
      tile.yield %scale, %shift : f32, f32
    }
    tile.store %r#1, %out[] : tensor<f32>, memref<f32>
    gpu.return
  }

  // A count that starts as a constant stays one, so it is neither staged nor shuffled.
  // CHECK-LABEL: .entry staged_count
  // CHECK-COUNT-5: shfl.sync
  // CHECK-NOT: shfl.sync
  gpu.func @staged_count(%in: memref<5120xf32>, %out: memref<f32>) kernel
      attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %ones = arith.constant dense<1.0> : !row
    %a = tile.load %in[%c0] : !row, memref<5120xf32>
    %r:2 = tile.reduce %a, %ones axis(0) : !row, !row -> tensor<f32>, tensor<f32> {
    ^bb0(%la: f32, %ln: f32, %ra: f32, %rn: f32):
      %n = arith.addf %ln, %rn : f32
      %shifted = math.fma %la, %rn, %ra : f32
      tile.yield %shifted, %n : f32, f32
    }
    tile.store %r#0, %out[] : tensor<f32>, memref<f32>
    gpu.return
  }

  // An odd row is regrouped element by element, and goes through workgroup memory before it is widened.
  // CHECK-LABEL: .entry staged_narrow
  // CHECK-COUNT-24: st.shared.b16
  gpu.func @staged_narrow(%in: memref<1511xf16>, %out: memref<f32>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %a = tile.load %in[%c0] : tensor<1511xf16>, memref<1511xf16>
    %wide = arith.extf %a : tensor<1511xf16> to tensor<1511xf32>
    %r = tile.reduce %wide axis(0) : tensor<1511xf32> -> tensor<f32> {
    ^bb0(%l: f32, %r: f32):
      %joined = math.fma %l, %r, %r : f32
      tile.yield %joined : f32
    }
    tile.store %r, %out[] : tensor<f32>, memref<f32>
    gpu.return
  }

  // The padding comes after every element of a scan, so no flag crosses the lanes with the value.
  // CHECK-LABEL: .entry ragged_scan
  // CHECK-COUNT-5: shfl.sync
  // CHECK-NOT: shfl.sync
  gpu.func @ragged_scan(%x: memref<27xf32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c0 = arith.constant 0 : index
    %a = tile.load %x[%c0] : tensor<27xf32>, memref<27xf32>
    %r = tile.scan %a axis(0) : tensor<27xf32> {
    ^bb0(%l: f32, %r: f32):
      %joined = math.fma %l, %r, %r : f32
      tile.yield %joined : f32
    }
    tile.store %r, %x[%c0] : tensor<27xf32>, memref<27xf32>
    gpu.return
  }

  // CHECK-LABEL: .entry commutative
  // CHECK-NOT: bar.sync
  // CHECK-COUNT-10: shfl.sync
  // CHECK-NOT: shfl.sync
  gpu.func @commutative(%in: memref<5120xf32>, %out: memref<f32>) kernel
      attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %a = tile.load %in[%c0] : !row, memref<5120xf32>
    %r:2 = tile.reduce %a, %a axis(0) commutative : !row, !row -> tensor<f32>, tensor<f32> {
    ^bb0(%la: f32, %lb: f32, %ra: f32, %rb: f32):
      %sum = arith.addf %la, %ra : f32
      %most = arith.maximumf %lb, %rb : f32
      tile.yield %sum, %most : f32, f32
    }
    %ratio = arith.divf %r#0, %r#1 : tensor<f32>
    tile.store %ratio, %out[] : tensor<f32>, memref<f32>
    gpu.return
  }

  // A count that starts as a constant is worked out while compiling, so only the mean crosses the lanes. The
  // first lane's pairs are in order with no select, and the others take its total.
  // CHECK-LABEL: .entry counted
  // CHECK-NOT: selp
  // CHECK-COUNT-5: shfl.sync.bfly
  // CHECK-NOT: {{selp|div}}
  // CHECK: shfl.sync.idx
  // CHECK-NOT: {{shfl.sync|div}}
  gpu.func @counted(%in: memref<128xf32>, %out: memref<f32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c0 = arith.constant 0 : index
    %a = tile.load %in[%c0] : tensor<128xf32>, memref<128xf32>
    %ones = arith.constant dense<1.0> : tensor<128xf32>
    %r:2 = tile.reduce %a, %ones axis(0) : tensor<128xf32>, tensor<128xf32> -> tensor<f32>, tensor<f32> {
    ^bb0(%mean: f32, %n: f32, %other: f32, %m: f32):
      %count = arith.addf %n, %m : f32
      %share = arith.divf %m, %count : f32
      %delta = arith.subf %other, %mean : f32
      %merged = math.fma %delta, %share, %mean : f32
      tile.yield %merged, %count : f32, f32
    }
    tile.store %r#0, %out[] : tensor<f32>, memref<f32>
    gpu.return
  }

  // CHECK-LABEL: .entry spelled
  // CHECK: redux.sync.max.s32
  gpu.func @spelled(%in: memref<32xi32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %lane = gpu.thread_id x
    %v = memref.load %in[%lane] : memref<32xi32>
    %r = tile.group_reduce %v over(warp) : i32 {
    ^bb0(%a: i32, %b: i32):
      %most = arith.maxsi %a, %b : i32
      tile.yield %most : i32
    }
    memref.store %r, %in[%lane] : memref<32xi32>
    gpu.return
  }
}
