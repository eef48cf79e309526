// RUN: tile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='builtin.module(gpu.module(tile-expand-grid-ops))' | FileCheck %s

// A block has a row of 8 f32 accumulators, and a counter. A reduction leaves block ids alone.
// CHECK-LABEL: gpu.func @reduce(%{{.*}}: i1, %{{.*}}: memref<?xi8>)
// CHECK-SAME: tile.workspace_added, tile.workspace_bytes = array<i64: 48, 36>
// CHECK: gpu.block_id x
// CHECK: tile.atomic_rmw inc {{.*}} order(acq_rel)
gpu.module @m {
  gpu.func @reduce(%all_agree: i1) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = tile.iota axis(0) : tensor<8xi32>
    %halves = arith.sitofp %t : tensor<8xi32> to tensor<8xf16>
    scf.if %all_agree {
      %r, %last = tile.grid_reduce add %halves : tensor<8xf16>
    }
    gpu.return
  }
}

// -----

// CHECK-LABEL: gpu.func @relaxed
// CHECK-NOT: order({{acq|release}}
// CHECK: gpu.return
gpu.module @m {
  gpu.func @relaxed() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = tile.iota axis(0) : tensor<2xi32>
    %r, %last = tile.grid_reduce add %t order(relaxed) : tensor<2xi32>
    gpu.return
  }
}

// -----

// Every way to read a block's id gives its ticket, in callees too.
// CHECK-LABEL: gpu.func @scan(%{{[^,]*}}: memref<?xi8>) kernel
// CHECK-NOT: workspace_added
// CHECK: cf.assert {{.*}} "the workspace needs 64 bytes, and 16 for each block"
// CHECK: tile.atomic_rmw inc {{.*}} order(relaxed)
// CHECK-NOT: {{block_id|global_id|ctaid|workgroup.id|func.call|order\((acq|release)}}
// CHECK: gpu.return
gpu.module @m {
  func.func private @place() -> index {
    %id = gpu.global_id x
    return %id : index
  }
  gpu.func @scan(%workspace: memref<?xi8> {tile.workspace}) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %place = func.call @place() : () -> index
    %y = nvvm.read.ptx.sreg.ctaid.y : i32
    %z = rocdl.workgroup.id.z : i32
    %t = tensor.splat %y : tensor<i32>
    %r = tile.grid_scan add %t : tensor<i32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @repeated(%n: index) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c1 = arith.constant 1 : index
    %t = tile.iota axis(0) : tensor<8xi32>
    scf.for %i = %c1 to %n step %c1 {
      // expected-error @+1 {{needs every block to reach it exactly once, but is in a loop}}
      %r = tile.grid_scan add %t : tensor<8xi32>
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @skipped(%n: index, %flag: memref<i1>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = tile.iota axis(0) : tensor<8xi32>
    %block = gpu.block_id x
    %is_inside = arith.cmpi ult, %block, %n : index
    %unknown = memref.load %flag[] : memref<i1>
    // expected-note @+1 {{they diverge here}}
    scf.if %is_inside {
      scf.if %unknown {
        // expected-error @+1 {{is under control flow that depends on the block}}
        %r, %last = tile.grid_reduce add %t : tensor<8xi32>
      }
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @in_last_block() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = tile.iota axis(0) : tensor<8xi32>
    %part, %is_last = tile.grid_reduce add %t : tensor<8xi32>
    // expected-note @+1 {{they diverge here}}
    scf.if %is_last {
      // expected-error @+1 {{is under control flow that depends on the block}}
      %r, %done = tile.grid_reduce add %part : tensor<8xi32>
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @below_loaded_count(%count: memref<index>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = tile.iota axis(0) : tensor<8xi32>
    %block = gpu.block_id x
    %n = memref.load %count[] : memref<index>
    %is_inside = arith.cmpi ult, %block, %n : index
    // expected-note @+1 {{they diverge here}}
    scf.if %is_inside {
      // expected-error @+1 {{is under control flow that depends on the block}}
      %r = tile.grid_scan add %t : tensor<8xi32>
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @early_exit(%n: index) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = tile.iota axis(0) : tensor<8xi32>
    %block = gpu.block_id x
    %is_inside = arith.cmpi ult, %block, %n : index
    // expected-note @+1 {{they diverge here}}
    cf.cond_br %is_inside, ^work, ^leave
  ^leave:
    gpu.return
  ^work:
    // expected-error @+1 {{is under control flow that depends on the block}}
    %r = tile.grid_scan add %t : tensor<8xi32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @clusters() kernel
      attributes {known_block_size = array<i32: 64, 1, 1>, known_cluster_size = array<i32: 2, 1, 1>} {
    %t = tile.iota axis(0) : tensor<8xi32>
    // expected-error @+1 {{cannot be in a kernel with clusters}}
    %r = tile.grid_scan add %t : tensor<8xi32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @hardware_id() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    // expected-error @+1 {{reads the hardware's block id}}
    %id = llvm.inline_asm "mov.u32 $0, %ctaid.x;", "=r" : () -> i32
    %t = tile.iota axis(0) : tensor<8xi32>
    %r = tile.grid_scan add %t : tensor<8xi32>
    gpu.return
  }
}

// -----

gpu.module @m {
  func.func @not_called(%t: tensor<8xi32>) {
    // expected-error @+1 {{needs to be in a gpu.func kernel}}
    %r = tile.grid_scan add %t : tensor<8xi32>
    return
  }
}

// -----

gpu.module @m {
  gpu.func @peeks(%workspace: memref<64xi8> {tile.workspace}) kernel {
    // expected-error @+1 {{uses the workspace, which only the kernel's grid ops may}}
    %view = memref.cast %workspace : memref<64xi8> to memref<?xi8>
    gpu.return
  }
}
