// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @groups(%v: i32) {
  // expected-error@+1 {{takes no size or stride with over(cluster)}}
  %r = tile.group_reduce add %v over(cluster) size(1) : i32
  return
}

// -----

func.func @scratch(%v: i32, %own: memref<64xi32, 3>) {
  // expected-error@+1 {{takes scratch only with over(block)}}
  %r = tile.group_scan add %v over(cluster) scratch(%own) : i32
  return
}

// -----

func.func @policy(%t: tensor<8xf32>) {
  // expected-error@+1 {{max on f32 needs nan(propagate) or nan(ignore)}}
  %r = tile.cluster_reduce max %t : tensor<8xf32>
  return
}

// -----

func.func @dynamic(%t: tensor<?xf32>) {
  // expected-error@+1 {{needs a tile with a static shape}}
  %r = tile.cluster_reduce add %t : tensor<?xf32>
  return
}

// -----

func.func @identity(%t: tensor<8xf32>) {
  // expected-error@+1 {{is exclusive and has a combiner, so it needs identity(...)}}
  %r = tile.cluster_scan %t exclusive : tensor<8xf32> {
  ^bb0(%earlier: f32, %later: f32):
    tile.yield %later : f32
  }
  return
}

// -----

func.func @global(%m: memref<8xf32>, %rank: index) {
  // expected-error@+1 {{needs a buffer in workgroup memory}}
  %theirs = tile.peer %m[%rank] : memref<8xf32> -> memref<8xf32>
  return
}

// -----

func.func @result(%m: memref<8xf32, 3>, %rank: index) {
  // expected-error@+1 {{needs the result type 'memref<8xf32>'}}
  %theirs = tile.peer %m[%rank] : memref<8xf32, 3> -> memref<8xf32, 3>
  return
}
