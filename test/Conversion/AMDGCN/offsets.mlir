// An access in a memref of under 4 GiB is a base in scalar registers and a 32-bit offset for each lane.

// RUN: tile-compile %s --target=gfx942 | FileCheck %s
// RUN: tile-compile %s --target=gfx1201 | FileCheck %s

!Largest = memref<1073741823xi32>
!TooLarge = memref<1073741825xi32>
!Spread = memref<3xi32, strided<[536870912]>>
!Backwards = memref<64xi32, strided<[-1], offset: 63>>
!Matrix = memref<4096x128xi32>

gpu.module @m {
  func.func private @scattered(%seed: i32) -> index {
    %thread = gpu.thread_id x
    %narrow = arith.index_cast %thread : index to i32
    %mixed = arith.muli %narrow, %seed : i32
    %i = arith.index_cast %mixed : i32 to index
    return %i : index
  }

  // CHECK-LABEL: {{^}}largest:
  gpu.func @largest(%v: i32, %m: !Largest) kernel {
    %i = func.call @scattered(%v) : (i32) -> index
    // CHECK: global_atomic_xor{{.*}} v{{[0-9]+}}, v{{[0-9]+}}, s[
    tile.atomic_rmw xor %v, %m[%i] order(relaxed) : i32, !Largest
    gpu.return
  }

  // A row's later accesses are an immediate away from its first.
  // CHECK-LABEL: {{^}}picked_row:
  gpu.func @picked_row(%keys: memref<4xi32>, %m: !Matrix) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %ones = arith.constant dense<1> : tensor<4x128xi32>
    // CHECK: global_load{{.*}}, s[
    %picks = tile.load %keys[%c0] in_bounds : tensor<4xi32>, memref<4xi32>
    // CHECK: global_atomic_xor{{.*}} v{{[0-9]+}}, v{{.*}}, s[{{.*}}] offset:
    tile.atomic_rmw xor %ones, %m[%picks : tensor<4xi32>, %c0] order(relaxed) align(16) in_bounds
        : tensor<4x128xi32>, !Matrix
    gpu.return
  }

  // CHECK-LABEL: {{^}}too_large:
  gpu.func @too_large(%v: i32, %m: !TooLarge) kernel {
    %i = func.call @scattered(%v) : (i32) -> index
    // CHECK: global_atomic_xor{{.*}} v[{{.*}}], v{{[0-9]+}}, off
    tile.atomic_rmw xor %v, %m[%i] order(relaxed) : i32, !TooLarge
    gpu.return
  }

  // CHECK-LABEL: {{^}}spread:
  gpu.func @spread(%v: i32, %m: !Spread) kernel {
    %i = func.call @scattered(%v) : (i32) -> index
    // CHECK: global_atomic_xor{{.*}} v[{{.*}}], v{{[0-9]+}}, off
    tile.atomic_rmw xor %v, %m[%i] order(relaxed) : i32, !Spread
    gpu.return
  }

  // CHECK-LABEL: {{^}}backwards:
  gpu.func @backwards(%v: i32, %m: !Backwards) kernel {
    %i = func.call @scattered(%v) : (i32) -> index
    // CHECK: global_atomic_xor{{.*}} v[{{.*}}], v{{[0-9]+}}, off
    tile.atomic_rmw xor %v, %m[%i] order(relaxed) : i32, !Backwards
    gpu.return
  }

  // CHECK-LABEL: {{^}}dynamic:
  gpu.func @dynamic(%v: i32, %m: memref<?xi32>) kernel {
    %i = func.call @scattered(%v) : (i32) -> index
    // CHECK: global_atomic_xor{{.*}} v[{{.*}}], v{{[0-9]+}}, off
    tile.atomic_rmw xor %v, %m[%i] order(relaxed) : i32, memref<?xi32>
    gpu.return
  }
}
