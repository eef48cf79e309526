// PTX's shifts read 32 bits of their amount, so a 64-bit amount must be compared in full.

// RUN: tile-compile %s --target=sm_90 | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: .entry guarded_by_hand
  // CHECK: setp.{{(lt|gt)}}.u64
  gpu.func @guarded_by_hand(%x: i64, %amount: i64, %out: memref<i64>) kernel {
    %width = arith.constant 64 : i64
    %zero = arith.constant 0 : i64
    %fits = arith.cmpi ult, %amount, %width : i64
    %shifted = arith.shli %x, %amount : i64
    %r = arith.select %fits, %shifted, %zero : i64
    memref.store %r, %out[] : memref<i64>
    gpu.return
  }

  // CHECK-LABEL: .entry tile_shift
  // CHECK: setp.{{(lt|gt)}}.u64
  gpu.func @tile_shift(%x: memref<32xi64>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c0 = arith.constant 0 : index
    %top = arith.constant dense<-1> : tensor<32xi64>
    %t = tile.load %x[%c0] in_bounds : tensor<32xi64>, memref<32xi64>
    %r = arith.shrui %top, %t : tensor<32xi64>
    tile.store %r, %x[%c0] in_bounds : tensor<32xi64>, memref<32xi64>
    gpu.return
  }
}
