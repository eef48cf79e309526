// RUN: tile-opt %s --tile-declare-workgroup-buffers --split-input-file --verify-diagnostics | FileCheck %s

!shared = memref<8xf32, #gpu.address_space<workgroup>>

gpu.module @m {
  // CHECK: memref.global "private" @k_buffer : {{.*}} = uninitialized {alignment = 16 : i64}
  // CHECK: memref.global "private" @k_buffer1 : {{.*}} = uninitialized {alignment = 128 : i64}
  // CHECK: gpu.func @k
  gpu.func @k() kernel {
    // CHECK-NEXT: memref.get_global @k_buffer :
    %a = memref.alloc() : !shared
    // CHECK-NEXT: memref.get_global @k_buffer1 :
    %b = memref.alloca() {alignment = 128} : memref<8xf32, 3>
    // CHECK-NEXT: memref.alloca() : memref<8xf32>
    %own = memref.alloca() : memref<8xf32>
    // CHECK-NEXT: gpu.return
    memref.dealloc %a : !shared
    gpu.return
  }

  // CHECK: @unstated_spaces
  // CHECK-SAME: workgroup(%[[A:.*]] : memref<f32, #gpu.address_space<workgroup>>)
  // CHECK-SAME: private(%{{.*}} : memref<f32, #gpu.address_space<private>>)
  gpu.func @unstated_spaces() workgroup(%a: memref<f32>) private(%b: memref<f32>) kernel {
    // CHECK: %[[GENERIC:.*]] = memref.memory_space_cast %[[A]]
    // CHECK: memref.load %[[GENERIC]][]
    %x = memref.load %a[] : memref<f32>
    gpu.return
  }
}

// -----

func.func @dynamic(%n: index) {
  // expected-error@+1 {{in workgroup memory must be in a function, and have a static shape and the default layout}}
  %a = memref.alloc(%n) : memref<?xf32, 3>
  return
}
