// RUN: tile-opt %s --pass-pipeline='builtin.module(gpu.module(tile-allocate-scratch{chip=sm_90}))' \
// RUN:   --split-input-file --verify-diagnostics | FileCheck %s --implicit-check-not=tile.hw

gpu.module @m {
  // CHECK-LABEL: @once_scratch : memref<48xi8,
  gpu.func @once() kernel {
    // CHECK: tile.hw.address
    %0 = tile.hw.scratch 36 : !llvm.ptr<3>
    gpu.return
  }

  // Each half is as large as the largest exchange that can get it.
  // CHECK-LABEL: @in_turn_scratch : memref<112xi8,
  gpu.func @in_turn() kernel {
    // CHECK: tile.hw.address
    // CHECK-COUNT-3: arith.xori %{{.*}}, %c48
    %0 = tile.hw.scratch 16 : !llvm.ptr<3>
    %1 = tile.hw.scratch 64 : !llvm.ptr<3>
    %2 = tile.hw.scratch 36 : !llvm.ptr<3>
    gpu.return
  }

  // CHECK-LABEL: @after_a_branch_scratch : memref<128xi8,
  gpu.func @after_a_branch(%taken: i1) kernel {
    // CHECK: tile.hw.address
    // CHECK-COUNT-2: arith.xori %{{.*}}, %c64
    scf.if %taken {
      %0 = tile.hw.scratch 16 : !llvm.ptr<3>
    }
    %1 = tile.hw.scratch 64 : !llvm.ptr<3>
    gpu.return
  }

  // CHECK-LABEL: @in_a_loop_scratch : memref<32xi8,
  gpu.func @in_a_loop() kernel {
    // CHECK: tile.hw.address
    cf.br ^again
  ^again:
    // CHECK: ^bb1:
    // CHECK: arith.xori %{{.*}}, %c16
    %0 = tile.hw.scratch 16 : !llvm.ptr<3>
    cf.br ^again
  }

  // CHECK-LABEL: @called_scratch : memref<16xi8,
  func.func @called() {
    // CHECK: tile.hw.address
    // CHECK: tile.hw.barrier
    %0 = tile.hw.scratch 16 : !llvm.ptr<3>
    return
  }

  // Static memory with a second barrier comes before dynamic memory.
  // CHECK-LABEL: @no_room_for_halves_scratch : memref<1024xi8,
  gpu.func @no_room_for_halves(%v: i8, %i: index) workgroup(%own: memref<48000xi8, 3>) kernel {
    // CHECK: tile.hw.address
    // CHECK-COUNT-2: tile.hw.barrier
    %0 = tile.hw.scratch 1024 : !llvm.ptr<3>
    %1 = tile.hw.scratch 1024 : !llvm.ptr<3>
    llvm.store %v, %1 : i8, !llvm.ptr<3>
    memref.store %v, %own[%i] : memref<48000xi8, 3>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @no_room(%v: i8, %i: index) workgroup(%own: memref<232432xi8, 3>) kernel {
    memref.store %v, %own[%i] : memref<232432xi8, 3>
    // expected-error@+1 {{needs 32 bytes of scratch in workgroup memory, but only 16 of the 232448 on sm_90 are free}}
    %0 = tile.hw.scratch 32 : !llvm.ptr<3>
    llvm.store %v, %0 : i8, !llvm.ptr<3>
    memref.store %v, %own[%i] : memref<232432xi8, 3>
    gpu.return
  }
}

// -----

gpu.module @m {
  func.func @callee(%v: i8) {
    // expected-error@+1 {{needs 32 bytes of scratch in workgroup memory, but only 0}}
    %0 = tile.hw.scratch 32 : !llvm.ptr<3>
    llvm.store %v, %0 : i8, !llvm.ptr<3>
    return
  }
  gpu.func @callees_count(%v: i8, %i: index) workgroup(%own: memref<232448xi8, 3>) kernel {
    memref.store %v, %own[%i] : memref<232448xi8, 3>
    func.call @callee(%v) : (i8) -> ()
    memref.store %v, %own[%i] : memref<232448xi8, 3>
    gpu.return
  }
}
