// RUN: tile-opt %s --pass-pipeline='builtin.module(gpu.module(tile-allocate-scratch{chip=sm_90}),tile-update-launches,tile-update-launches)' \
// RUN:   --split-input-file --verify-diagnostics | FileCheck %s --implicit-check-not=tile.hw.barrier

!large = memref<100000xi8, #gpu.address_space<workgroup>>

module attributes {gpu.container_module} {
  gpu.module @m {
    // CHECK: gpu.func @large() kernel attributes {tile.dynamic_workgroup_bytes = 100000 : i64}
    // expected-remark@+1 {{every launch must supply 100000 bytes of dynamic workgroup memory}}
    gpu.func @large() workgroup(%a: !large) kernel {
      gpu.return
    }

    // The kernel's own part starts at the next multiple of 1024.
    // CHECK: gpu.func @with_its_own() kernel attributes {tile.dynamic_workgroup_bytes = 100352 : i64, tile.own_dynamic_memory}
    // CHECK: %[[REST:.*]] = arith.subi %{{.*}}, %c100352
    // CHECK: memref.view %{{.*}}[%c100352{{.*}}][%[[REST]]]
    // expected-remark@+1 {{100352 bytes}}
    gpu.func @with_its_own() kernel {
      %a = tile.hw.alloc align(16) : !large
      %own = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      gpu.return
    }
  }

  // CHECK-LABEL: func.func @host
  func.func @host(%n: index, %bytes: i32) {
    // CHECK: gpu.launch_func @m::@large {{.*}} dynamic_shared_memory_size %c100000_i32
    gpu.launch_func @m::@large blocks in (%n, %n, %n) threads in (%n, %n, %n)
    // CHECK: %[[SUM:.*]] = arith.addi %arg1, %c100352_i32
    // CHECK-NEXT: gpu.launch_func @m::@with_its_own {{.*}} dynamic_shared_memory_size %[[SUM]]
    gpu.launch_func @m::@with_its_own blocks in (%n, %n, %n) threads in (%n, %n, %n) dynamic_shared_memory_size %bytes
    return
  }
}

// -----

!small = memref<32768xi8, #gpu.address_space<workgroup>>

// A kernel that fits stays static, though it shares a callee with one that does not.
gpu.module @m {
  // CHECK: func.func @[[COPY:callee_.*]](
  // CHECK-NEXT: gpu.dynamic_shared_memory
  // CHECK: func.func @callee(
  // CHECK-NEXT: memref.get_global @callee_buffer
  func.func @callee(%v: i8, %i: index) {
    %a = tile.hw.alloc align(16) : !small
    memref.store %v, %a[%i] : !small
    return
  }
  // CHECK: gpu.func @fits(%{{[^)]*}}) kernel {
  // CHECK-NEXT: func.call @callee(
  gpu.func @fits(%v: i8, %i: index) kernel {
    func.call @callee(%v, %i) : (i8, index) -> ()
    gpu.return
  }
  // CHECK: gpu.func @exceeds{{.*}}tile.dynamic_workgroup_bytes = 65536
  // CHECK: func.call @[[COPY]](
  // expected-remark@+1 {{65536 bytes}}
  gpu.func @exceeds(%v: i8, %i: index) workgroup(%b: !small) kernel {
    memref.store %v, %b[%i] : !small
    func.call @callee(%v, %i) : (i8, index) -> ()
    gpu.return
  }
}

// -----

!large = memref<100000xi8, #gpu.address_space<workgroup>>

// Two of the three buffers fit together, so one barrier is enough.
gpu.module @m {
  // CHECK: gpu.func @one_barrier{{.*}}tile.dynamic_workgroup_bytes = 200000
  // CHECK-COUNT-2: memref.store
  // CHECK-NEXT: tile.hw.barrier
  // expected-remark@+1 {{200000 bytes}}
  gpu.func @one_barrier(%v: i8, %i: index) workgroup(%a: !large, %b: !large, %c: !large) kernel {
    memref.store %v, %a[%i] : !large
    memref.store %v, %b[%i] : !large
    // expected-remark@+1 {{added a barrier here}}
    memref.store %v, %c[%i] : !large
    gpu.return
  }
}

// -----

!large = memref<150000xi8, #gpu.address_space<workgroup>>

gpu.module @m {
  // expected-error@+1 {{needs 300000 bytes of workgroup memory, but sm_90 has 232448}}
  gpu.func @no_barrier_where_threads_diverge(%v: i8, %i: index) workgroup(%a: !large, %b: !large) kernel {
    %t = gpu.thread_id x
    %c = arith.cmpi ult, %t, %i : index
    scf.if %c {
      memref.store %v, %a[%i] : !large
      memref.store %v, %b[%i] : !large
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error@+1 {{needs 65536 bytes of static workgroup memory, but sm_90 has 49152}}
  gpu.func @too_aligned() kernel {
    // expected-note@+1 {{this buffer cannot move to dynamic memory}}
    %a = tile.hw.alloc align(2048) : memref<65536xi8, 3>
    gpu.return
  }
}

// -----

!buffer = memref<30000xi8, #gpu.address_space<workgroup>>

// Copies of one allocation are one buffer, even if it can share with no other.
gpu.module @m {
  func.func private @unknown(!buffer)
  // CHECK: gpu.func @inlined_twice() kernel {
  // CHECK-COUNT-2: memref.get_global @inlined_twice_buffer :
  gpu.func @inlined_twice() kernel {
    %a = tile.hw.alloc align(16) id(1) : !buffer
    func.call @unknown(%a) : (!buffer) -> ()
    gpu.barrier
    %b = tile.hw.alloc align(16) id(1) : !buffer
    func.call @unknown(%b) : (!buffer) -> ()
    gpu.return
  }
}

// -----

func.func @not_in_workgroup_memory() {
  // expected-error@+1 {{needs a memref in workgroup memory, with the default layout}}
  %a = tile.hw.alloc align(16) : memref<8xi8>
  return
}

// -----

func.func @odd_alignment() {
  // expected-error@+1 {{needs an alignment that is a power of 2}}
  %a = tile.hw.alloc align(24) : memref<8xi8, 3>
  return
}
