// Clauses parse in any order, and print in one.

// RUN: tile-opt %s | FileCheck %s

func.func @threads(%v: f32, %m: memref<?xf32>, %i: index, %on: i1, %by: i32, %lanes: i64) {
  // CHECK: atomic_rmw max {{.*}}] if {{.*}} order(acq_rel) scope(block) nan(ignore) align(4) in_bounds coarse_grained :
  tile.atomic_rmw max %v, %m[%i] coarse_grained in_bounds align(4) nan(ignore) scope(block) order(acq_rel) if %on : f32, memref<?xf32>
  // The default scope is not printed.
  // CHECK: atomic_rmw add {{.*}}] order(relaxed) denormal(flush) :
  tile.atomic_rmw add %v, %m[%i] denormal(flush) scope(device) order(relaxed) : f32, memref<?xf32>
  // CHECK: fence order(release) scope(system)
  tile.fence scope(system) order(release)
  // CHECK: group_scan min {{.*}} over(warp) size(4) stride(8) exclusive reverse total nan(ignore) :
  %0:2 = tile.group_scan min %v nan(ignore) total reverse exclusive stride(8) size(4) over(warp) : f32
  // CHECK: shuffle up {{.*}} width(8) mask(
  %1 = tile.shuffle up %v, %by mask(%lanes) width(8) : f32
  return
}

func.func @tiles(%m: memref<?xf32>, %i: index, %on: i1, %pad: f32, %start: tensor<f32>) {
  // CHECK: tile.load {{.*}}] if {{.*}} pad({{.*}}) align(16) in_bounds :
  %t = tile.load %m[%i] in_bounds align(16) pad(%pad) if %on : tensor<8xf32>, memref<?xf32>
  // CHECK: tile.reduce max {{.*}} if {{.*}} axis(0) init({{.*}}) nan(ignore) :
  %0 = tile.reduce max %t nan(ignore) init(%start) axis(0) if %on : tensor<8xf32> -> tensor<f32>
  // CHECK: tile.scan add {{.*}} axis(0) exclusive reverse :
  %1 = tile.scan add %t reverse exclusive axis(0) : tensor<8xf32>
  return
}
