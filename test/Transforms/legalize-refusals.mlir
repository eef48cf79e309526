// What makes no sense on a chip. Every such op is reported, not only the first.

// RUN: tile-opt %s --tile-legalize=chip=sm_80 --split-input-file --verify-diagnostics
// RUN: echo | not tile-opt --tile-legalize=chip=sm_70 2>&1 | FileCheck %s

// CHECK: error: unknown chip 'sm_70'; the chips are sm_75, {{.*}}, gfx1201

func.func @for_other_chips(%v: i32, %p: !llvm.ptr) {
  // expected-error@+1 {{has scope(cluster), but sm_80 has no clusters}}
  tile.atomic_store %v, %p order(relaxed) scope(cluster) : i32, !llvm.ptr
  // expected-error@+1 {{has scope(cluster), but sm_80 has no clusters}}
  tile.fence order(acquire) scope(cluster)
  // expected-error@+1 {{has a width of 64 lanes, but a warp of sm_80 has 32}}
  tile.shuffle xor %v, %v width(64) : i32
  // expected-error@+1 {{has a size times stride of 33 lanes, but a warp of sm_80 has 32}}
  tile.group_scan add %v over(warp) size(11) stride(3) : i32
  return
}

// -----

func.func @memory(%v: i32, %tiled: memref<8xi32, affine_map<(i) -> (i floordiv 2)>>, %i: index, %s: memref<31xi32, 3>) {
  %own = memref.alloca() : memref<i32>
  // expected-error@+1 {{needs global or workgroup memory, not a thread's private memory}}
  tile.atomic_store %v, %own[] order(relaxed) : i32, memref<i32>
  %shared = memref.alloca() : memref<i32, 3>
  tile.atomic_store %v, %shared[] order(relaxed) : i32, memref<i32, 3>
  // expected-error@+1 {{needs a memref whose layout has strides}}
  tile.atomic_store %v, %tiled[%i] order(relaxed) : i32, memref<8xi32, affine_map<(i) -> (i floordiv 2)>>
  // expected-error@+1 {{needs 128 bytes of scratch on sm_80, but has 124}}
  tile.group_reduce add %v over(block) scratch(%s) : i32
  return
}

// -----

// expected-error@+1 {{needs a known_block_size of 1 to 1024 threads in all}}
func.func @too_many_threads() attributes {gpu.known_block_size = array<i32: 32, 33, 1>} {
  return
}

func.func @tiles() {
  // expected-error@+1 {{is not a thread-level op, so it must be lowered before legalisation}}
  tile.iota axis(0) : tensor<8xi32>
  return
}

// expected-error@+1 {{must be in a function}}
tile.sync_warp
