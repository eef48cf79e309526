// Every tile-level op and clause, written as it prints.

// RUN: %python %S/Inputs/round_trip.py %s

#layout = #tile.layout<[t8:4, r2:2], [r2:1, t4:1]>
module {
  func.func @accesses(%m: memref<?x?xf16>, %i: index, %j: index, %pad: f16, %on: i1, %each: tensor<8x128xi1>) {
    %t = tile.load %m[%i, %j] : tensor<8x128xf16>, memref<?x?xf16>
    %0 = tile.load %m[%i, %j] if %each pad(%pad) align(16) in_bounds : tensor<8x128xf16>, memref<?x?xf16>
    %1 = tile.load %m[%i, %j] if %on : tensor<f16>, memref<?x?xf16>
    tile.store %t, %m[%i, %j] : tensor<8x128xf16>, memref<?x?xf16>
    tile.store %t, %m[%i, %j] if %each align(16) in_bounds : tensor<8x128xf16>, memref<?x?xf16>
    %2 = tile.atomic_rmw add %t, %m[%i, %j] if %each order(relaxed) : tensor<8x128xf16>, memref<?x?xf16>
    %old, %ok = tile.atomic_cas %t, %0, %m[%i, %j] order(acq_rel) : tensor<8x128xf16>, memref<?x?xf16>
    %3 = tile.atomic_load %m[%i, %j] if %ok order(acquire) : tensor<8x128xf16>, memref<?x?xf16>
    tile.atomic_store %1, %m[%i, %j] order(release) : tensor<f16>, memref<?x?xf16>
    return
  }
  func.func @index_tiles(%m: memref<?x?xf16>, %flat: memref<?xf16>, %rows: tensor<8xi32>, %anywhere: tensor<8x128xi64>, %j: index) {
    %t = tile.load %m[%rows : tensor<8xi32>, %j] : tensor<8x128xf16>, memref<?x?xf16>
    %0 = tile.load %flat[%anywhere : tensor<8x128xi64>] : tensor<8x128xf16>, memref<?xf16>
    %1 = tile.atomic_rmw add %t, %m[%rows : tensor<8xi32>, %anywhere : tensor<8x128xi64>] order(relaxed) : tensor<8x128xf16>, memref<?x?xf16>
    return
  }
  func.func @along_an_axis(%t: tensor<8x128xf16>, %start: tensor<8xf16>, %each: tensor<8x128xi1>) {
    %r = tile.reduce max %t axis(1) init(%start) nan(propagate) : tensor<8x128xf16> -> tensor<8xf16>
    %0 = tile.reduce add %t if %each axis(0) : tensor<8x128xf16> -> tensor<128xf32>
    %1 = tile.reduce add %r axis(0) : tensor<8xf16> -> tensor<f16>
    %x, %at = tile.arg_reduce max %t if %each axis(1) nan(ignore) : tensor<8x128xf16> -> tensor<8xf16>, tensor<8xi32>
    %2 = tile.scan add %t axis(1) : tensor<8x128xf16>
    %3 = tile.scan min %t axis(0) exclusive reverse nan(ignore) : tensor<8x128xf16>
    %4 = tile.broadcast %r axis(1) : tensor<8xf16> -> tensor<8x128xf16>
    %5 = tile.iota axis(1) : tensor<8x4xindex>
    return
  }
  func.func @reduce_with_combiner(%x: tensor<8xf32>, %i: tensor<8xi32>) {
    %0:2 = tile.reduce %x, %i axis(0) : tensor<8xf32>, tensor<8xi32> -> tensor<f32>, tensor<i32> {
    ^bb0(%lx: f32, %li: i32, %rx: f32, %ri: i32):
      tile.yield %lx, %ri : f32, i32
    }
    return
  }
  func.func @scan_with_combiner(%x: tensor<8xf32>, %i: tensor<8xi32>) {
    %0:2 = tile.scan %x, %i axis(0) reverse : tensor<8xf32>, tensor<8xi32> {
    ^bb0(%lx: f32, %li: i32, %rx: f32, %ri: i32):
      tile.yield %lx, %ri : f32, i32
    }
    return
  }
  func.func @layouts(%v: vector<2x2xf32>) {
    %0 = tile.from_fragment %v : vector<2x2xf32> -> tensor<16x8xf32, #layout>
    %1 = tile.convert_layout %0 : tensor<16x8xf32, #layout> -> tensor<16x8xf32>
    %2 = tile.convert_layout %1 : tensor<16x8xf32> -> tensor<16x8xf32, #layout>
    %3 = tile.to_fragment %2 : tensor<16x8xf32, #layout> -> vector<4xf32>
    return
  }
  func.func @privatize(%sums: memref<?xf32>, %counts: memref<?xi32>, %x: f32, %n: tensor<8xi32>, %k: index) {
    tile.privatize %sums : memref<?xf32> {
      tile.privatize %counts budget(4096) : memref<?xi32> {
        %0 = tile.atomic_rmw add %x, %sums[%k] order(relaxed) : f32, memref<?xf32>
        %1 = tile.atomic_rmw umax %n, %counts[%k] order(relaxed) : tensor<8xi32>, memref<?xi32>
      }
    }
    return
  }
}
