// RUN: tile-opt %s --tile-declare-workgroup-buffers --split-input-file --verify-diagnostics | FileCheck %s
// RUN: tile-opt %s --tile-declare-workgroup-buffers=defer --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --check-prefix=DEFER --implicit-check-not=memref.global
// DEFER: tile.hw.alloc align(16) :
// DEFER-NEXT: tile.hw.alloc align(128) :
// DEFER: func.func @called_twice
// DEFER-NEXT: gpu.barrier
// DEFER-NEXT: tile.hw.alloc align(16) id(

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

// -----

!shared = memref<8xf32, 3>

gpu.module @m {
  // CHECK-NOT: @make(
  func.func @make() -> !shared {
    %a = memref.alloc() : !shared
    return %a : !shared
  }

  // CHECK-LABEL: func.func @called_once
  // CHECK-NEXT: memref.get_global
  func.func @called_once() {
    %a = memref.alloc() : !shared
    return
  }

  // CHECK-LABEL: func.func @called_twice
  // CHECK-NEXT: gpu.barrier
  // CHECK-NEXT: memref.get_global
  func.func @called_twice() {
    %a = memref.alloc() : !shared
    return
  }

  // CHECK-LABEL: gpu.func @again
  gpu.func @again(%n: index) kernel {
    // CHECK-NEXT: memref.get_global @again_buffer :
    // CHECK-NEXT: memref.get_global @again_buffer1 :
    %a = func.call @make() : () -> !shared
    %b = func.call @make() : () -> !shared
    func.call @called_once() : () -> ()
    func.call @called_twice() : () -> ()
    func.call @called_twice() : () -> ()
    // CHECK: scf.for
    // CHECK-NEXT: gpu.barrier
    scf.for %i = %n to %n step %n {
      %c = memref.alloc() : !shared
    }
    gpu.return
  }
}

// -----

func.func @carried(%n: index, %first: memref<8xf32, 3>) {
  // expected-note@+1 {{this carries the buffer into the next iteration}}
  scf.for %i = %n to %n step %n iter_args(%old = %first) -> memref<8xf32, 3> {
    // expected-error@+1 {{can run again, but cannot give a new buffer each time}}
    %new = memref.alloc() : memref<8xf32, 3>
    scf.yield %new : memref<8xf32, 3>
  }
  return
}

// -----

// expected-note@+1 {{this function is recursive}}
func.func @recursive() {
  // expected-error@+1 {{can run again}}
  %a = memref.alloc() : memref<8xf32, 3>
  call @recursive() : () -> ()
  return
}

// -----

func.func @stored(%slot: memref<memref<8xf32, 3>>) {
  // expected-error@+1 {{can run again}}
  %a = memref.alloc() : memref<8xf32, 3>
  // expected-note@+1 {{this stores the buffer's address}}
  memref.store %a, %slot[] : memref<memref<8xf32, 3>>
  return
}

// -----

gpu.module @m {
  func.func @rounds(%n: index) {
    // expected-note@+1 {{reusing the buffer takes a barrier, but the threads diverge here}}
    scf.for %i = %n to %n step %n {
      // expected-error@+1 {{can run again}}
      %a = memref.alloc() : memref<8xf32, 3>
    }
    return
  }

  gpu.func @divergent() kernel {
    %thread = gpu.thread_id x
    func.call @rounds(%thread) : (index) -> ()
    gpu.return
  }
}
