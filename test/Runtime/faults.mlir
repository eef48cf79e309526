// What the CPU device reports on both vendors, each at the line that did it.

// RUN: rm -rf %t && %python %S/Inputs/arrays.py %t
// DEFINE: %{kernel} =
// DEFINE: %{run} = not tile-run %s --device=cpu --block=128 --arg=%t/i32.npy --kernel=%{kernel}
// DEFINE: %{check} = 2>&1 | FileCheck %s --check-prefix=%{kernel}
// DEFINE: %{both} = %{run} --target=sm_90 %{check} && %{run} --target=gfx942 %{check}

!array = memref<?xi32>
!shared = memref<100xi32, #gpu.address_space<workgroup>>
!cell = memref<i32, strided<[], offset: ?>, #gpu.address_space<workgroup>>

gpu.module @m {
  // REDEFINE: %{kernel} = overrun
  // RUN: %{both}
  gpu.func @overrun(%m: !array) kernel {
    %i = arith.constant 64 : index
    %v = arith.constant 1 : i32
    %long = memref.reinterpret_cast %m to offset: [0], sizes: [65], strides: [1] : !array to memref<65xi32>
    // overrun: :[[@LINE+1]]:5: error: access of 4 bytes at offset 256 is outside the 256 bytes of argument 0, in thread
    memref.store %v, %long[%i] : memref<65xi32>
    gpu.return
  }

  // REDEFINE: %{kernel} = wild
  // RUN: %{both}
  gpu.func @wild(%m: !array) kernel {
    %null = llvm.mlir.zero : !llvm.ptr
    %v = arith.constant 1 : i32
    // wild: :[[@LINE+1]]:5: error: access of 4 bytes at 0x0 is outside all global memory of the kernel
    llvm.store %v, %null : i32, !llvm.ptr
    gpu.return
  }

  // REDEFINE: %{kernel} = underrun
  // RUN: %{both}
  gpu.func @underrun(%m: !array) workgroup(%a: !shared, %b: !shared) kernel {
    %t = gpu.thread_id x
    %one = arith.constant 1 : index
    %odd = arith.andi %t, %one : index
    %i = arith.subi %odd, %one : index
    %v = memref.load %a[%odd] : !shared
    %early = memref.reinterpret_cast %b to offset: [%i], sizes: [], strides: [] : !shared to !cell
    // underrun: :[[@LINE+1]]:5: error: access of 4 bytes at offset -4 is outside the 400 bytes of a workgroup buffer
    memref.store %v, %early[] : !cell
    gpu.return
  }

  // REDEFINE: %{kernel} = misaligned
  // RUN: %{both}
  gpu.func @misaligned(%m: !array) kernel {
    %i = arith.constant 1 : index
    %v = arith.constant dense<1> : vector<4xi32>
    // misaligned: :[[@LINE+1]]:5: error: misaligned access of 16 bytes: the address is 4 past a multiple of 16
    vector.store %v, %m[%i] {alignment = 16} : !array, vector<4xi32>
    gpu.return
  }

  // REDEFINE: %{kernel} = divides
  // RUN: %{both}
  gpu.func @divides(%m: !array) kernel {
    %i = arith.constant 0 : index
    %zero = memref.load %m[%i] : !array
    %v = arith.constant 7 : i32
    // divides: :[[@LINE+1]]:10: error: integer division by zero
    %r = arith.remsi %v, %zero : i32
    memref.store %r, %m[%i] : !array
    gpu.return
  }

  // REDEFINE: %{kernel} = overflows
  // RUN: %{both}
  gpu.func @overflows(%m: !array) kernel {
    %i = arith.constant 1 : index
    %one = memref.load %m[%i] : !array
    %least = arith.constant -2147483648 : i32
    %two = arith.constant 2 : i32
    %minus = arith.subi %one, %two : i32
    // overflows: :[[@LINE+1]]:10: error: signed integer division overflows
    %r = arith.divsi %least, %minus : i32
    memref.store %r, %m[%i] : !array
    gpu.return
  }

  func.func @insist(%ok: i1) {
    // asserts: :[[@LINE+1]]:5: error: thread 77 is unwelcome, in thread (77, 0, 0) of block (0, 0, 0)
    cf.assert %ok, "thread 77 is unwelcome"
    return
  }
  // REDEFINE: %{kernel} = asserts
  // RUN: %{both}
  gpu.func @asserts(%m: !array) kernel {
    %t = gpu.thread_id x
    %unwelcome = arith.constant 77 : index
    %ok = arith.cmpi ne, %t, %unwelcome : index
    // asserts: :[[@LINE+1]]:5: note: called from here
    func.call @insist(%ok) : (i1) -> ()
    gpu.return
  }

  // REDEFINE: %{kernel} = traps
  // RUN: %{both}
  gpu.func @traps(%m: !array) kernel {
    // traps: :[[@LINE+1]]:5: error: the kernel trapped
    llvm.intr.trap
    gpu.return
  }

  // REDEFINE: %{kernel} = out_of_bounds
  // RUN: %{both}
  gpu.func @out_of_bounds(%m: !array) kernel {
    %t = gpu.thread_id x
    %v = arith.constant 1 : i32
    // out_of_bounds: :[[@LINE+1]]:5: error: {{.*}}in_bounds
    tile.atomic_rmw add %v, %m[%t] order(relaxed) in_bounds : i32, !array
    gpu.return
  }

  // REDEFINE: %{kernel} = unaligned
  // RUN: %{both}
  gpu.func @unaligned(%m: !array) kernel {
    %t = gpu.thread_id x
    %v = arith.constant dense<1> : vector<2xi32>
    // unaligned: :[[@LINE+1]]:5: error: {{.*}}align
    tile.atomic_rmw add %v, %m[%t] order(relaxed) align(8) : vector<2xi32>, !array
    gpu.return
  }

  // REDEFINE: %{kernel} = warps_skip
  // RUN: %{both}
  gpu.func @warps_skip(%m: !array) kernel {
    %t = gpu.thread_id x
    %half = arith.constant 64 : index
    %low = arith.cmpi ult, %t, %half : index
    scf.if %low {
      // warps_skip: :[[@LINE+2]]:7: error: some threads never reach this barrier: 64 of 128 wait
      // warps_skip: note: thread (64, 0, 0) of block (0, 0, 0) has returned
      gpu.barrier
    }
    gpu.return
  }

  // REDEFINE: %{kernel} = lane_skips
  // RUN: %{both}
  gpu.func @lane_skips(%m: !array) kernel {
    %t = gpu.thread_id x
    %five = arith.constant 5 : index
    %others = arith.cmpi ne, %t, %five : index
    scf.if %others {
      // lane_skips: :[[@LINE+1]]:7: error: some threads never reach this barrier
      gpu.barrier
    }
    gpu.return
  }

  // REDEFINE: %{kernel} = two_barriers
  // RUN: %{both}
  gpu.func @two_barriers(%m: !array) kernel {
    %t = gpu.thread_id x
    %half = arith.constant 64 : index
    %low = arith.cmpi ult, %t, %half : index
    // two_barriers: error: some threads never reach this barrier
    // two_barriers: note: they wait at this one
    scf.if %low {
      gpu.barrier
    } else {
      gpu.barrier
    }
    gpu.return
  }

  // REDEFINE: %{kernel} = waits
  // RUN: %{both}
  gpu.func @waits(%m: !array) kernel {
    %i = arith.constant 0 : index
    %zero = arith.constant 0 : i32
    scf.while : () -> () {
      %flag = tile.atomic_load %m[%i] order(acquire) : i32, !array
      %down = arith.cmpi eq, %flag, %zero : i32
      // waits: :[[@LINE+1]]:7: error: this loop waits for a write that no thread can make
      scf.condition(%down)
    } do {
      scf.yield
    }
    gpu.return
  }

  func.func @bottomless(%n: i32) -> i32 {
    // recurses: :[[@LINE+1]]:10: error: calls nest too deeply
    %r = func.call @bottomless(%n) : (i32) -> i32
    return %r : i32
  }
  // REDEFINE: %{kernel} = recurses
  // RUN: %{both}
  gpu.func @recurses(%m: !array) kernel {
    %n = arith.constant 0 : i32
    %r = func.call @bottomless(%n) : (i32) -> i32
    gpu.return
  }
}
