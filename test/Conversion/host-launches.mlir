// RUN: tile-opt %s --tile-to-nvvm=chip=sm_90 | FileCheck %s --check-prefix=NV
// RUN: tile-opt %s --tile-to-rocdl=chip=gfx950 | FileCheck %s --check-prefix=AMD --implicit-check-not=dynamic
// RUN: tile-compile %s --target=sm_90 | FileCheck %s --check-prefix=PTX

// PTX: // Launch k with 150000 bytes of dynamic shared memory
module attributes {gpu.container_module} {
  gpu.module @m {
    // NV: llvm.func @k{{.*}}tile.dynamic_workgroup_bytes = 150000
    gpu.func @k() workgroup(%b: memref<150000xi8, 3>) kernel {
      gpu.return
    }
  }
  func.func @host(%n: index) {
    // NV: gpu.launch_func @m::@k {{.*}} dynamic_shared_memory_size %c150000_i32
    // AMD: gpu.launch_func @m::@k
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
}
