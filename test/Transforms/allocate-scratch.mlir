// RUN: tile-opt %s --pass-pipeline='builtin.module(gpu.module(tile-allocate-scratch{chip=sm_90}))' \
// RUN:   --split-input-file --verify-diagnostics | FileCheck %s --implicit-check-not=tile.hw

gpu.module @m {
  // CHECK-LABEL: @once_scratch : memref<48xi8,
  gpu.func @once() kernel {
    // CHECK: tile.hw.address
    %0 = tile.hw.scratch 36 : !llvm.ptr<3>
    gpu.return
  }

  // Each half is as large as the largest exchange.
  // CHECK-LABEL: @twice_scratch : memref<128xi8,
  gpu.func @twice() kernel {
    // CHECK: tile.hw.address
    // CHECK-COUNT-2: arith.xori %{{.*}}, %c64
    %0 = tile.hw.scratch 16 : !llvm.ptr<3>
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

  // CHECK-LABEL: @no_room_for_halves_scratch : memref<1024xi8,
  gpu.func @no_room_for_halves() workgroup(%own: memref<48000xi8, 3>) kernel {
    // CHECK: tile.hw.address
    // CHECK-COUNT-2: tile.hw.barrier
    %0 = tile.hw.scratch 1024 : !llvm.ptr<3>
    %1 = tile.hw.scratch 1024 : !llvm.ptr<3>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @no_room() workgroup(%own: memref<49136xi8, 3>) kernel {
    // expected-error@+1 {{needs 32 bytes of scratch in workgroup memory, but only 16 of the 49152 on sm_90 are free}}
    %0 = tile.hw.scratch 32 : !llvm.ptr<3>
    gpu.return
  }
}

// -----

gpu.module @m {
  func.func @callee() {
    %0 = tile.hw.scratch 32 : !llvm.ptr<3>
    return
  }
  // expected-error@+1 {{needs 49184 bytes of workgroup memory, but sm_90 has 49152}}
  gpu.func @callees_count() workgroup(%own: memref<49152xi8, 3>) kernel {
    func.call @callee() : () -> ()
    gpu.return
  }
}
