// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-split-large-tiles=chip=gfx942 | FileCheck %s

// CHECK-LABEL: @fits
// CHECK-NOT: scf.for
// CHECK: tile.store {{.*}} tensor<16384xf32>
func.func @fits(%x: memref<?xf32>, %i: index) attributes {gpu.known_block_size = array<i32: 64, 1, 1>} {
  %t = tile.load %x[%i] : tensor<16384xf32>, memref<?xf32>
  tile.store %t, %x[%i] : tensor<16384xf32>, memref<?xf32>
  return
}

// -----

// Whole rows fit in a piece, and the arrays lie apart.
// CHECK-LABEL: @one_loop
// CHECK-NOT: memref.alloca
// CHECK: scf.for
// CHECK-NOT: scf.for
// CHECK: %[[T:.*]] = tile.load {{.*}} tensor<2x1024xf32>
// CHECK-NOT: tile.load
// CHECK: tile.reduce add %[[T]] axis(1) : tensor<2x1024xf32> -> tensor<2xf32>
// CHECK-NOT: scf.for
// CHECK: tile.store
func.func @one_loop(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %i: index) attributes {gpu.known_block_size = array<i32: 64, 1, 1>} {
  %x, %y = memref.distinct_objects %a, %b : memref<?x?xf32>, memref<?x?xf32>
  %t = tile.load %x[%i, %i] : tensor<64x1024xf32>, memref<?x?xf32>
  %sum = tile.reduce add %t axis(1) : tensor<64x1024xf32> -> tensor<64xf32>
  %sums = tile.broadcast %sum axis(1) : tensor<64xf32> -> tensor<64x1024xf32>
  %r = arith.divf %t, %sums : tensor<64x1024xf32>
  tile.store %r, %y[%i, %i] : tensor<64x1024xf32>, memref<?x?xf32>
  return
}

// -----

// The sum waits, and not both of its terms. The second copy takes the same buffer.
// CHECK-LABEL: @may_overlap
// CHECK: %[[KEPT:.*]] = memref.alloca() {{.*}} memref<16x32xf32>
// CHECK-NOT: memref.alloca
// CHECK: scf.for
// CHECK-COUNT-2: tile.load
// CHECK: arith.addf
// CHECK: memref.store %{{.*}}, %[[KEPT]]
// CHECK: scf.for
// CHECK: memref.load %[[KEPT]]
// CHECK: tile.store
func.func @may_overlap(%x: memref<?xf32>, %y: memref<?xf32>, %i: index) attributes {gpu.known_block_size = array<i32: 64, 1, 1>} {
  %a = tile.load %x[%i] : tensor<32768xf32>, memref<?xf32>
  %b = tile.load %y[%i] : tensor<32768xf32>, memref<?xf32>
  %sum = arith.addf %a, %b : tensor<32768xf32>
  tile.store %sum, %y[%i] : tensor<32768xf32>, memref<?xf32>
  %c = tile.load %y[%i] : tensor<32768xf32>, memref<?xf32>
  tile.store %c, %x[%i] : tensor<32768xf32>, memref<?xf32>
  return
}

// -----

// After the release another block may write the array, so it is not read again.
// CHECK-LABEL: @release
// CHECK: tile.load
// CHECK: tile.fence
// CHECK-NOT: tile.load
func.func @release(%x: memref<?xf32>, %i: index) -> f32 attributes {gpu.known_block_size = array<i32: 64, 1, 1>} {
  %t = tile.load %x[%i] : tensor<32768xf32>, memref<?xf32>
  tile.fence order(release)
  %sum = tile.reduce add %t axis(0) : tensor<32768xf32> -> tensor<f32>
  %r = tensor.extract %sum[] : tensor<f32>
  return %r : f32
}

// -----

// Later pieces are less aligned than the first, and the last is masked.
// CHECK-LABEL: @promises
// CHECK: %[[INSIDE:.*]] = arith.cmpi ult
// CHECK: tile.store {{.*}} if %[[INSIDE]] {{.*}}align(2048) in_bounds
func.func @promises(%x: memref<?xi8>, %i: index) attributes {gpu.known_block_size = array<i32: 64, 1, 1>} {
  %t = arith.constant dense<1> : tensor<20000xi8>
  tile.store %t, %x[%i] align(65536) in_bounds : tensor<20000xi8>, memref<?xi8>
  return
}

// -----

// CHECK-LABEL: @shapes
// CHECK: tile.load {{.*}} tensor<8x256xf32>
// CHECK: tile.top_k {{.*}} -> tensor<8x8xf32>, tensor<8x8xi32>
// CHECK: tile.reshape {{.*}} -> tensor<8x2x4xf32>
// CHECK: tile.transpose {{.*}} -> tensor<2x4x8xf32>
func.func @shapes(%x: memref<?x?xf32>, %y: memref<?x?x?xf32, 3>, %i: index) attributes {gpu.known_block_size = array<i32: 64, 1, 1>} {
  %t = tile.load %x[%i, %i] : tensor<512x256xf32>, memref<?x?xf32>
  %v, %at = tile.top_k max %t axis(1) nan(ignore) : tensor<512x256xf32> -> tensor<512x8xf32>, tensor<512x8xi32>
  %g = tile.reshape %v : tensor<512x8xf32> -> tensor<512x2x4xf32>
  %u = tile.transpose %g [1, 2, 0] : tensor<512x2x4xf32> -> tensor<2x4x512xf32>
  tile.store %u, %y[%i, %i, %i] : tensor<2x4x512xf32>, memref<?x?x?xf32, 3>
  return
}

// -----

// CHECK-LABEL: @sum_of_both_axes
// CHECK: tile.reshape {{.*}} tensor<4x512xf32> -> tensor<2048xf32>
func.func @sum_of_both_axes(%x: memref<?x?xf32>, %y: memref<f32>, %i: index) attributes {gpu.known_block_size = array<i32: 64, 1, 1>} {
  %t = tile.load %x[%i, %i] : tensor<1024x512xf32>, memref<?x?xf32>
  %flat = tile.reshape %t : tensor<1024x512xf32> -> tensor<524288xf32>
  %sum = tile.reduce add %flat axis(0) : tensor<524288xf32> -> tensor<f32>
  tile.store %sum, %y[] : tensor<f32>, memref<f32>
  return
}

// -----

func.func @needs_all(%x: memref<?xf32>, %i: index) attributes {gpu.known_block_size = array<i32: 64, 1, 1>} {
  %t = tile.load %x[%i] : tensor<65536xf32>, memref<?xf32>
  // expected-error @below {{is unrolled over 1024 elements a thread, in a function that would take too long to compile}}
  %e = math.exp %t : tensor<65536xf32>
  // expected-note @below {{cannot run in pieces, because this 'tile.slice' needs all of an axis at once}}
  %odd = tile.slice %e[%i] steps [2] : tensor<65536xf32> -> tensor<32768xf32>
  tile.store %odd, %x[%i] : tensor<32768xf32>, memref<?xf32>
  return
}
