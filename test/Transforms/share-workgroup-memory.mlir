// RUN: tile-opt %s --pass-pipeline='builtin.module(gpu.module(tile-allocate-scratch{chip=sm_90}))' \
// RUN:   --split-input-file | FileCheck %s --implicit-check-not=tile.hw.barrier --implicit-check-not=_arena
// Each kernel has two buffers of 8 KiB. An arena appears only if they share it.

!buffer = memref<8192xi8, #gpu.address_space<workgroup>>

gpu.module @sharing {
  // CHECK: memref.global "private" @in_turn_arena : memref<8192xi8,
  // CHECK-NEXT: gpu.func @in_turn(%{{[^)]*}}) kernel
  // CHECK-COUNT-2: memref.get_global @in_turn_arena
  gpu.func @in_turn(%v: i8, %i: index) workgroup(%a: !buffer) kernel {
    %b = tile.hw.alloc align(16) : !buffer
    memref.store %v, %a[%i] : !buffer
    gpu.barrier
    memref.store %v, %b[%i] : !buffer
    gpu.return
  }

  // Each iteration starts with new contents.
  // CHECK: memref.global "private" @allocated_in_loop_arena : memref<8192xi8,
  // CHECK-COUNT-2: memref.get_global @allocated_in_loop_arena
  gpu.func @allocated_in_loop(%v: i8, %i: index) kernel {
    scf.for %n = %i to %i step %i {
      %a = tile.hw.alloc align(16) : !buffer
      memref.store %v, %a[%i] : !buffer
      gpu.barrier
      %b = tile.hw.alloc align(16) : !buffer
      memref.store %v, %b[%i] : !buffer
      gpu.barrier
    }
    gpu.return
  }

  func.func @synchronize() {
    gpu.barrier
    return
  }
  // CHECK: memref.global "private" @barrier_in_callee_arena : memref<8192xi8,
  // CHECK-COUNT-2: memref.get_global @barrier_in_callee_arena
  gpu.func @barrier_in_callee(%v: i8, %i: index) workgroup(%a: !buffer, %b: !buffer) kernel {
    memref.store %v, %a[%i] : !buffer
    func.call @synchronize() : () -> ()
    memref.store %v, %b[%i] : !buffer
    gpu.return
  }
}

gpu.module @conflicts {
  // CHECK: gpu.func @no_barrier
  gpu.func @no_barrier(%v: i8, %i: index) workgroup(%a: !buffer, %b: !buffer) kernel {
    memref.store %v, %a[%i] : !buffer
    memref.store %v, %b[%i] : !buffer
    gpu.return
  }

  gpu.func @barrier_on_one_path(%v: i8, %i: index, %c: i1) workgroup(%a: !buffer, %b: !buffer) kernel {
    memref.store %v, %a[%i] : !buffer
    scf.if %c { gpu.barrier }
    scf.for %n = %i to %i step %i { gpu.barrier }
    memref.store %v, %b[%i] : !buffer
    gpu.return
  }

  // No path has both accesses, but different threads may take the two branches.
  gpu.func @two_branches(%v: i8, %i: index) workgroup(%a: !buffer, %b: !buffer) kernel {
    %t = gpu.thread_id x
    %c = arith.cmpi ult, %t, %i : index
    scf.if %c {
      memref.store %v, %a[%i] : !buffer
    } else {
      memref.store %v, %b[%i] : !buffer
    }
    gpu.return
  }

  gpu.func @contents_survive(%v: i8, %i: index) workgroup(%a: !buffer, %b: !buffer) kernel {
    scf.for %n = %i to %i step %i {
      %old = memref.atomic_rmw addi %v, %a[%i] : (i8, !buffer) -> i8
      gpu.barrier
      %c = tile.hw.alloc align(16) : !buffer
      memref.store %v, %c[%i] : !buffer
      gpu.barrier
      memref.store %v, %b[%i] : !buffer
      memref.store %v, %a[%i] : !buffer
      gpu.barrier
    }
    gpu.return
  }

  gpu.func @around_the_back_edge(%v: i8, %i: index) kernel {
    cf.br ^again
  ^again:
    %a = tile.hw.alloc align(16) : !buffer
    memref.store %v, %a[%i] : !buffer
    gpu.barrier
    %b = tile.hw.alloc align(16) : !buffer
    memref.store %v, %b[%i] : !buffer
    cf.br ^again
  }

  gpu.func @selected(%v: i8, %i: index, %c: i1) workgroup(%a: !buffer, %b: !buffer) kernel {
    memref.store %v, %a[%i] : !buffer
    gpu.barrier
    %either = arith.select %c, %a, %b : !buffer
    %x = memref.load %either[%i] : !buffer
    gpu.return
  }

  func.func private @unknown(!buffer)
  func.func @pass_on(%a: !buffer) {
    call @unknown(%a) : (!buffer) -> ()
    return
  }
  gpu.func @escapes_in_callee(%v: i8, %i: index) workgroup(%a: !buffer, %b: !buffer) kernel {
    func.call @pass_on(%a) : (!buffer) -> ()
    gpu.barrier
    memref.store %v, %b[%i] : !buffer
    gpu.return
  }

  gpu.func @through_an_integer(%v: i8, %i: index) workgroup(%a: !buffer, %b: !buffer) kernel {
    %index = memref.extract_aligned_pointer_as_index %a : !buffer -> index
    %bits = arith.index_cast %index : index to i32
    gpu.barrier
    memref.store %v, %b[%i] : !buffer
    %pointer = llvm.inttoptr %bits : i32 to !llvm.ptr<3>
    llvm.store %v, %pointer : i8, !llvm.ptr<3>
    gpu.return
  }

  // CHECK: gpu.func @promised_distinct
  gpu.func @promised_distinct(%v: i8, %i: index) workgroup(%a: !buffer, %b: !buffer) kernel {
    %x, %y = memref.distinct_objects %a, %b : !buffer, !buffer
    memref.store %v, %x[%i] : !buffer
    gpu.barrier
    memref.store %v, %y[%i] : !buffer
    gpu.return
  }
}
