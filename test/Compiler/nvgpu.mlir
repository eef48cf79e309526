// RUN: tile-compile %s --target=sm_90a | FileCheck %s

!Shared = memref<64xf32, #gpu.address_space<workgroup>>
!Barriers = !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>>
!Sums = !nvgpu.warpgroup.accumulator<fragmented = vector<64x8xf32>>

gpu.module @m {
  // CHECK: cp.async.ca.shared.global
  // CHECK: cp.async.wait_group
  // CHECK: mbarrier.init
  // CHECK: mbarrier.arrive
  // CHECK-COUNT-2: st.shared
  gpu.func @k(%m: memref<?xf32>, %i: index, %out: memref<64x8xf32, 3>) workgroup(%shared: !Shared) kernel {
    %copy = nvgpu.device_async_copy %m[%i], %shared[%i], 4 : memref<?xf32> to !Shared
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group
    %barriers = nvgpu.mbarrier.create -> !Barriers
    nvgpu.mbarrier.init %barriers[%i], %i : !Barriers
    %token = nvgpu.mbarrier.arrive %barriers[%i] : !Barriers -> !nvgpu.mbarrier.token
    %sums = nvgpu.warpgroup.mma.init.accumulator -> !Sums
    nvgpu.warpgroup.mma.store %sums, %out : !Sums to memref<64x8xf32, 3>
    gpu.barrier
    gpu.return
  }
}
