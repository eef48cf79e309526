// A reduction that runs again flips between two buffers, and still pays one barrier.

// RUN: tile-compile %s --target=sm_90 | FileCheck %s --implicit-check-not=bar.sync

#block = array<i32: 256, 1, 1>

gpu.module @m {
  // CHECK-LABEL: .entry one_barrier_in_a_loop(
  gpu.func @one_barrier_in_a_loop(%v: i32, %p: !llvm.ptr<1>) kernel attributes {known_block_size = #block} {
    cf.br ^again(%v : i32)
  ^again(%term: i32):
    // CHECK: .shared {{.*}}[64];
    // CHECK: bar.sync
    %r = tile.group_reduce mul %term over(block) : i32
    %more = arith.cmpi ne, %r, %v : i32
    cf.cond_br %more, ^again(%r : i32), ^done
  ^done:
    gpu.return
  }
}
