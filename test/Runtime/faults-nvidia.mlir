// What the CPU device reports of NVVM ops and inline PTX.

// DEFINE: %{run} = not tile-run %s --device=cpu --block=48
// DEFINE: %{check} = 2>&1 | FileCheck %s --check-prefix

gpu.module @m {
  // RUN: %{run} --kernel=absent %{check}=ABSENT
  gpu.func @absent() kernel {
    %all = arith.constant -1 : i32
    // ABSENT: :[[@LINE+1]]:5: error: mask 0xffffffff names lane 16, which is absent
    nvvm.bar.warp.sync %all : i32
    gpu.return
  }

  // RUN: %{run} --kernel=outsider %{check}=OUTSIDER
  gpu.func @outsider() kernel {
    %low = arith.constant 0xffff : i32
    // OUTSIDER: :[[@LINE+1]]:5: error: mask 0xffff leaves out its own lane
    nvvm.bar.warp.sync %low : i32
    gpu.return
  }

  // RUN: %{run} --kernel=returned %{check}=RETURNED
  gpu.func @returned() kernel {
    %t = gpu.thread_id x
    %three = arith.constant 3 : index
    %first = arith.cmpi ult, %t, %three : index
    %four = arith.constant 0xf : i32
    scf.if %first {
      // RETURNED: :[[@LINE+2]]:7: error: mask 0xf names lane 3, which never reaches this op
      // RETURNED: note: thread (3, 0, 0) of block (0, 0, 0) has returned
      nvvm.bar.warp.sync %four : i32
    }
    gpu.return
  }

  llvm.mlir.global internal @global(dense<0.0> : tensor<8xf32>) {addr_space = 1 : i32, alignment = 16} : !llvm.array<8 x f32>
  llvm.mlir.global internal @shared() {addr_space = 3 : i32, alignment = 16} : !llvm.array<8 x f32>

  // RUN: %{run} --kernel=misaligned %{check}=MISALIGNED
  // RUN: %{run} --kernel=misaligned --target=sm_89 %{check}=EARLY
  gpu.func @misaligned() kernel {
    %base = llvm.mlir.addressof @global : !llvm.ptr<1>
    %p = llvm.getelementptr %base[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, f32
    %v = arith.constant 1.0 : f32
    // MISALIGNED: :[[@LINE+2]]:5: error: misaligned atomic of 8 bytes: the address is 4 past a multiple of 8
    // EARLY: :[[@LINE+1]]:5: error: the CPU device has no model of inline assembly 'red.global.add.v2.f32 {{.*}}' on sm_89
    llvm.inline_asm has_side_effects "red.global.add.v2.f32 [$0], {$1, $1};", "l,f" %p, %v : (!llvm.ptr<1>, f32) -> ()
    gpu.return
  }

  // RUN: %{run} --kernel=vector_on_shared %{check}=SHARED
  gpu.func @vector_on_shared() kernel {
    %base = llvm.mlir.addressof @shared : !llvm.ptr<3>
    %p = llvm.addrspacecast %base : !llvm.ptr<3> to !llvm.ptr
    %v = arith.constant 1.0 : f32
    // SHARED: :[[@LINE+1]]:5: error: a vector atomic works only on global memory
    llvm.inline_asm has_side_effects "red.add.v2.f32 [$0], {$1, $1};", "l,f" %p, %v : (!llvm.ptr, f32) -> ()
    gpu.return
  }

  // RUN: %{run} --kernel=wrong_space %{check}=SPACE
  gpu.func @wrong_space() kernel {
    %base = llvm.mlir.addressof @shared : !llvm.ptr<3>
    %p = llvm.addrspacecast %base : !llvm.ptr<3> to !llvm.ptr
    %v = arith.constant 1.0 : f32
    // SPACE: :[[@LINE+1]]:5: error: access of 4 bytes at {{.*}} is outside all global memory
    llvm.inline_asm has_side_effects "red.global.add.f32 [$0], $1;", "l,f" %p, %v : (!llvm.ptr, f32) -> ()
    gpu.return
  }

  // RUN: %{run} --kernel=private %{check}=PRIVATE
  gpu.func @private() kernel {
    %m = memref.alloca() : memref<32xi32>
    %t = gpu.thread_id x
    %v = arith.constant 1 : i32
    %long = memref.reinterpret_cast %m to offset: [0], sizes: [48], strides: [1] : memref<32xi32> to memref<48xi32>
    // PRIVATE: :[[@LINE+1]]:5: error: access of 4 bytes at offset {{[0-9]+}} is outside the 128 bytes of a private buffer
    memref.store %v, %long[%t] : memref<48xi32>
    gpu.return
  }

  // RUN: %{run} --kernel=unknown %{check}=UNKNOWN
  gpu.func @unknown() kernel {
    %t = arith.constant 1 : i32
    // UNKNOWN: :[[@LINE+1]]:5: error: the CPU device has no model of this call to 'llvm.nvvm.cp.async.commit.group' on sm_90
    nvvm.cp.async.commit.group
    gpu.return
  }
}
