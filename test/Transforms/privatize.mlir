// The means and their limits. The sizes of caches are left open.

// RUN: tile-opt %s --pass-pipeline='builtin.module(gpu.module(tile-privatize{chip=sm_90}))' --split-input-file \
// RUN:   --verify-diagnostics | FileCheck %s --implicit-check-not=tile.privatize

gpu.module @m {
  // CHECK-LABEL: gpu.func @a_copy
  gpu.func @a_copy(%m: memref<256xf16>, %v: f16, %k: index) kernel {
    // CHECK: tile.hw.alloc {{.*}} : memref<{{[0-9]+}}xi8, #gpu.address_space<workgroup>>
    // CHECK: gpu.barrier
    // CHECK: tile.atomic_rmw add {{.*}} scope(block) {{.*}} : f32
    // CHECK-NOT: tile.atomic_rmw
    // CHECK: gpu.barrier
    // Untouched elements are not written.
    // CHECK: scf.if
    // CHECK: tile.atomic_rmw add {{.*}} scope(system) in_bounds : f16
    // CHECK: gpu.barrier
    // expected-remark@+1 {{privatized by a private copy of 256 elements}}
    tile.privatize %m : memref<256xf16> {
      tile.atomic_rmw add %v, %m[%k] order(relaxed) scope(system) : f16, memref<256xf16>
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  // What misses the cache and what leaves it both keep the user's clauses.
  // CHECK-LABEL: gpu.func @a_cache
  gpu.func @a_cache(%m: memref<?xf32>, %v: f32, %k: index) kernel {
    // CHECK: tile.atomic_rmw max {{.*}} nan(ignore) {{.*}}coarse_grained : f32
    // CHECK: gpu.barrier
    // CHECK: tile.atomic_rmw max {{.*}} nan(ignore) {{.*}}coarse_grained : f32
    // expected-remark@+1 {{a cache of}}
    tile.privatize %m : memref<?xf32> {
      tile.atomic_rmw max %v, %m[%k] order(relaxed) nan(ignore) coarse_grained : f32, memref<?xf32>
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  // Both versions of the region use one buffer, and the copy needs no tags.
  // CHECK-LABEL: gpu.func @a_size_at_run_time
  gpu.func @a_size_at_run_time(%m: memref<?xi32>, %v: i32, %k: index) kernel {
    // CHECK: tile.hw.alloc
    // CHECK-NOT: tile.hw.alloc
    // CHECK: memref.dim
    // CHECK: scf.if
    // CHECK-NOT: tile.atomic_cas
    // CHECK: tile.atomic_rmw add {{.*}} scope(block)
    // CHECK-NOT: tile.atomic_cas
    // CHECK: } else {
    // CHECK: tile.atomic_cas
    // expected-remark@+1 {{a private copy of 1024 elements in 4096 bytes if the memref fits it, and else by a cache}}
    tile.privatize %m budget(4096) : memref<?xi32> {
      tile.atomic_rmw add %v, %m[%k] order(relaxed) : i32, memref<?xi32>
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: gpu.module @no_memory
// CHECK-NOT: tile.hw.alloc
gpu.module @no_memory {
  // CHECK: gpu.func @no_budget
  gpu.func @no_budget(%m: memref<256xi32>, %v: vector<2xi32>, %k: index) kernel {
    // CHECK: gpu.barrier
    // CHECK: tile.atomic_rmw
    // CHECK: gpu.barrier
    // expected-remark@+1 {{privatized by plain atomics}}
    tile.privatize %m budget(0) : memref<256xi32> {
      tile.atomic_rmw add %v, %m[%k] order(relaxed) : vector<2xi32>, memref<256xi32>
    }
    gpu.return
  }

  // CHECK-NOT: tile.hw.alloc
  // CHECK: gpu.func @no_room
  gpu.func @no_room(%m: memref<256xi32>, %v: i32, %k: index) workgroup(%own: memref<49152xi8, 3>) kernel {
    // expected-remark@+1 {{privatized by merging runs of equal keys}}
    tile.privatize %m : memref<256xi32> {
      tile.atomic_rmw add %v, %m[%k] order(relaxed) : i32, memref<256xi32>
    }
    gpu.return
  }

  // CHECK-LABEL: gpu.func @no_updates
  gpu.func @no_updates(%m: memref<256xi32>) kernel {
    // CHECK: gpu.barrier
    // CHECK: tile.sync_warp
    // CHECK: gpu.barrier
    tile.privatize %m : memref<256xi32> {
      tile.sync_warp
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @too_early(%m: memref<8xi32>, %k: index) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %t = tile.iota axis(0) : tensor<8xi32>
    tile.privatize %m : memref<8xi32> {
      // expected-error@+1 {{must be distributed before it is privatized}}
      tile.atomic_rmw add %t, %m[%k] order(relaxed) : tensor<8xi32>, memref<8xi32>
    }
    gpu.return
  }
}
