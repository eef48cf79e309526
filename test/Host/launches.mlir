// The host supplies what each kernel needs. libTileRunner fails a launch that lacks any of it.

// REQUIRES: runner
// RUN: tile-opt %s --tile-program-to-llvm="chip=sm_90 format=source" | %{run_host} | FileCheck %s

module attributes {gpu.container_module} {
  gpu.module @stated {
    gpu.func @pairs(%out: memref<4xi32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>, known_cluster_size = array<i32: 2, 1, 1>} {
      %block = gpu.block_id x
      %number = arith.index_cast %block : index to i32
      %own = tensor.splat %number : tensor<1xi32>
      %sum = tile.cluster_reduce add %own : tensor<1xi32>
      tile.store %sum, %out[%block] : tensor<1xi32>, memref<4xi32>
      gpu.return
    }
  }

  func.func @show(%memory: memref<4xi32>) {
    %any = memref.cast %memory : memref<4xi32> to memref<*xi32>
    call @printMemrefI32(%any) : (memref<*xi32>) -> ()
    return
  }
  func.func private @printMemrefI32(memref<*xi32>) attributes {llvm.emit_c_interface}

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c32 = arith.constant 32 : index
    %out = gpu.alloc host_shared () : memref<4xi32>

    // The kernel's cluster size reaches the launch.
    // CHECK: [1, 1, 5, 5]
    gpu.launch_func @stated::@pairs blocks in (%c4, %c1, %c1) threads in (%c32, %c1, %c1) args(%out : memref<4xi32>)
    call @show(%out) : (memref<4xi32>) -> ()

    // The launch's cluster size reaches the kernel.
    // CHECK: [6, 6, 6, 6]
    gpu.launch clusters(%cx, %cy, %cz) in (%cw = %c4, %ch = %c1, %cd = %c1) blocks(%bx, %by, %bz) in (%gw = %c4, %gh = %c1, %gd = %c1)
        threads(%tx, %ty, %tz) in (%bw = %c32, %bh = %c1, %bd = %c1) {
      %number = arith.index_cast %bx : index to i32
      %own = tensor.splat %number : tensor<1xi32>
      %sum = tile.cluster_reduce add %own : tensor<1xi32>
      tile.store %sum, %out[%bx] : tensor<1xi32>, memref<4xi32>
      gpu.terminator
    }
    call @show(%out) : (memref<4xi32>) -> ()

    // 100,000 bytes of the compiler's, and then 16 of the kernel's own.
    // CHECK: [0, 2, 4, 6]
    %own_bytes = arith.constant 16 : i32
    gpu.launch blocks(%bx, %by, %bz) in (%gw = %c1, %gh = %c1, %gd = %c1) threads(%tx, %ty, %tz) in (%bw = %c32, %bh = %c1, %bd = %c1)
        dynamic_shared_memory_size %own_bytes workgroup(%large : memref<25000xi32, #gpu.address_space<workgroup>>) {
      %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      %small = memref.view %bytes[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<4xi32, #gpu.address_space<workgroup>>
      %far = arith.constant 24996 : index
      %t = tile.iota axis(0) : tensor<4xi32>
      tile.store %t, %large[%far] : tensor<4xi32>, memref<25000xi32, #gpu.address_space<workgroup>>
      tile.store %t, %small[%c0] : tensor<4xi32>, memref<4xi32, #gpu.address_space<workgroup>>
      %a = tile.load %large[%far] : tensor<4xi32>, memref<25000xi32, #gpu.address_space<workgroup>>
      %b = tile.load %small[%c0] : tensor<4xi32>, memref<4xi32, #gpu.address_space<workgroup>>
      %sum = arith.addi %a, %b : tensor<4xi32>
      tile.store %sum, %out[%c0] : tensor<4xi32>, memref<4xi32>
      gpu.terminator
    }
    call @show(%out) : (memref<4xi32>) -> ()
    gpu.dealloc %out : memref<4xi32>
    return
  }
}
