// RUN: tile-opt %s --tile-infer-layouts=chip=sm_90 --tile-distribute=chip=sm_90 --verify-diagnostics

func.func @why_scalar(%m: memref<?x?xf16, 1>, %spread: memref<?xf16, strided<[2]>, 1>, %odd: memref<?x129xf16, 1>,
                      %n: memref<?xi32, 1>, %i: index) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %wide = tile.load %m[%i, %i] : tensor<4x128xf16>, memref<?x?xf16, 1>
  // expected-remark@+1 {{stays scalar: neighbours in the tile are not neighbours in memory}}
  %0 = tile.load %spread[%i] : tensor<128xf16>, memref<?xf16, strided<[2]>, 1>
  // expected-remark@+1 {{stays scalar: the tile's rows have an odd length}}
  %1 = tile.load %m[%i, %i] : tensor<4x33xf16>, memref<?x?xf16, 1>
  // expected-remark@+1 {{stays scalar: rows are an odd number of elements apart}}
  %2 = tile.load %odd[%i, %i] : tensor<4x128xf16>, memref<?x129xf16, 1>
  // expected-remark@+1 {{stays scalar: align promises no more than one element}}
  %3 = tile.load %m[%i, %i] align(2) : tensor<4x128xf16>, memref<?x?xf16, 1>
  // expected-remark@+1 {{stays scalar: the layout gives a thread no neighbours in memory}}
  %4 = tile.load %n[%i] : tensor<128xi32, #tile.layout<[t32:1, r4:1]>>, memref<?xi32, 1>
  %places = tile.iota axis(0) : tensor<128xi32>
  // expected-remark@+1 {{stays scalar: each element has an index of its own}}
  %5 = tile.load %n[%places : tensor<128xi32>] : tensor<128xi32>, memref<?xi32, 1>
  // expected-remark@+1 {{stays scalar: the chip has no wider instruction for it}}
  tile.atomic_rmw add %places, %n[%i] order(relaxed) : tensor<128xi32>, memref<?xi32, 1>
  return
}

func.func @why_atomics_stay_scalar(%columns: memref<128x4xf16, strided<[1, 128]>, 1>, %f: memref<?xf32, 1>, %i: index)
    attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %halves = arith.constant dense<1.0> : tensor<128x4xf16>
  // expected-remark@+1 {{stays scalar: atomics take neighbours along the last dimension only}}
  tile.atomic_rmw add %halves, %columns[%i, %i] order(relaxed) : tensor<128x4xf16>, memref<128x4xf16, strided<[1, 128]>, 1>
  %floats = arith.constant dense<1.0> : tensor<128xf32>
  // expected-remark@+1 {{denormal(flush) allows vectors}}
  tile.atomic_rmw add %floats, %f[%i] order(relaxed) : tensor<128xf32>, memref<?xf32, 1>
  tile.atomic_rmw add %floats, %f[%i] order(relaxed) denormal(flush) : tensor<128xf32>, memref<?xf32, 1>
  return
}
