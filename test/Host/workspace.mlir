// A kernel with grid ops gets a cleared workspace of the size that its grid needs.

// REQUIRES: runner
// RUN: tile-opt %s --tile-program-to-llvm="chip=sm_90 format=source" | %{run_host} | FileCheck %s
// RUN: tile-opt %s --tile-program-to-llvm="chip=gfx942 format=source" | %{run_host} | FileCheck %s
// CHECK: [0, 3, 6, 9]
// CHECK: [0, 40, 80, 120]

// The pipelines for kernels alone supply it too, and only once.
// RUN: tile-opt %s --gpu-launch-sink-index-computations --gpu-kernel-outlining --tile-to-nvvm=chip=sm_90 --tile-update-launches \
// RUN:   | FileCheck %s --check-prefix=LAUNCH
// LAUNCH: %[[SPACE:.*]] = gpu.alloc (%{{.*}}) : memref<?xi8>
// LAUNCH: gpu.memset
// LAUNCH-NEXT: %[[LAUNCHED:.*]] = gpu.launch_func async {{.*}} args(%{{[a-z0-9]*}} : memref<4xi32>, %[[SPACE]] : memref<?xi8>)
// LAUNCH-NEXT: %[[FREED:.*]] = gpu.dealloc async [%[[LAUNCHED]]] %[[SPACE]]
// LAUNCH-NEXT: gpu.wait [%[[FREED]]]

func.func @total(%blocks: index, %out: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %stream = gpu.wait async
  %done = gpu.launch async [%stream] blocks(%bx, %by, %bz) in (%gw = %blocks, %gh = %c1, %gd = %c1)
      threads(%tx, %ty, %tz) in (%bw = %c64, %bh = %c1, %bd = %c1) {
    %t = tile.iota axis(0) : tensor<4xi32>
    %total, %is_last = tile.grid_reduce add %t : tensor<4xi32>
    scf.if %is_last {
      tile.store %total, %out[%c0] : tensor<4xi32>, memref<4xi32>
    }
    gpu.terminator
  }
  gpu.wait [%done]
  %any = memref.cast %out : memref<4xi32> to memref<*xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  return
}
func.func private @printMemrefI32(memref<*xi32>) attributes {llvm.emit_c_interface}

func.func @main() {
  %few = arith.constant 3 : index
  %many = arith.constant 40 : index
  %out = gpu.alloc host_shared () : memref<4xi32>
  call @total(%few, %out) : (index, memref<4xi32>) -> ()
  call @total(%many, %out) : (index, memref<4xi32>) -> ()
  return
}
