// What the CPU device reports only on AMD.

// RUN: rm -rf %t && %python %S/Inputs/arrays.py %t
// DEFINE: %{run} = not tile-run %s --device=cpu --block=32 --arg=%t/i32.npy
// DEFINE: %{check} = 2>&1 | FileCheck %s --check-prefix

!array = memref<?xi32>

gpu.module @m {
  // RUN: %{run} --kernel=row_broadcast --target=gfx1100 %{check}=CONTROL
  gpu.func @row_broadcast(%m: !array) kernel {
    %t = gpu.thread_id x
    %v = memref.load %m[%t] : !array
    // CONTROL: :[[@LINE+1]]:10: error: the CPU device has no model of this call to 'llvm.amdgcn.update.dpp.i32' on gfx1100
    %r = rocdl.update.dpp %v, %v with 322, 10, 15, false : i32
    memref.store %r, %m[%t] : !array
    gpu.return
  }

  // RUN: %{run} --kernel=varying_lane --target=gfx942 %{check}=LANE
  gpu.func @varying_lane(%m: !array) kernel {
    %t = gpu.thread_id x
    %v = memref.load %m[%t] : !array
    // LANE: :[[@LINE+1]]:10: error: readlane needs the same lane number in all lanes
    %r = rocdl.readlane %v, %v : (i32, i32) -> i32
    memref.store %r, %m[%t] : !array
    gpu.return
  }

  // The lane that takes the lock waits for the rest of its wave to leave the loop.
  // RUN: %{run} --kernel=lock --target=gfx942 %{check}=LOCK
  gpu.func @lock(%m: !array) kernel {
    %i = arith.constant 0 : index
    %free = arith.constant 0 : i32
    %held = arith.constant 1 : i32
    scf.while : () -> () {
      %old = tile.atomic_rmw xchg %held, %m[%i] order(acquire) : i32, !array
      %busy = arith.cmpi ne, %old, %free : i32
      // LOCK: :[[@LINE+1]]:7: error: this loop waits for a write that no thread can make; other lanes of the wave cannot go on until it ends
      scf.condition(%busy)
    } do {
      scf.yield
    }
    tile.atomic_store %free, %m[%i] order(release) : i32, !array
    gpu.return
  }
}
