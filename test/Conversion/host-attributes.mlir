// What a host wrote on its kernels reaches LLVM, or is refused.

// RUN: split-file --leading-lines %s %t
// RUN: tile-compile %t/kept.mlir --target=sm_90 --emit=llvm | FileCheck %s --check-prefix=LLVM
// RUN: tile-compile %t/bounds.mlir --target=sm_90 | FileCheck %s --check-prefix=PTX
// RUN: sed '/cluster_size/d' %t/bounds.mlir | tile-compile --target=gfx942 | FileCheck %s --check-prefix=GCN
// RUN: not tile-run %t/launched.mlir --device=cpu --block=64 2>&1 | FileCheck %s --check-prefix=LAUNCH
// RUN: tile-opt %t/refused.mlir --split-input-file --verify-diagnostics --tile-to-nvvm=chip=sm_90 -o /dev/null

//--- kept.mlir
gpu.module @m [#nvvm.target<O = 0>] {
  // LLVM: define {{.*}} @callee(ptr %0, ptr noalias %1,
  func.func @callee(%a: memref<?xf32> {llvm.noalias}) {
    return
  }

  // LLVM: define {{.*}} @arguments(ptr %0, ptr noalias align 32 %1, i64 %2, i64 %3, i64 %4, ptr byval([4 x i32]) %5, i8 signext %6)
  gpu.func @arguments(%a: memref<?xf32> {llvm.noalias, llvm.align = 32},
                      %b: !llvm.ptr {llvm.byval = !llvm.array<4 x i32>}, %c: i8 {llvm.signext}) kernel {
    func.call @callee(%a) : (memref<?xf32>) -> ()
    gpu.return
  }

  // A stride that may be negative rules out `nuw`.
  // LLVM-LABEL: @strides(
  // LLVM: mul nsw i64
  // LLVM: getelementptr inbounds float
  // LLVM: load float, {{.*}}, align 16, !nontemporal
  // LLVM: mul nsw i64 %{{.*}}, -1
  // LLVM: getelementptr inbounds float
  gpu.func @strides(%a: memref<?xf32, strided<[?]>>, %b: memref<8xf32, strided<[-1], offset: 7>>, %i: index) kernel {
    %x = memref.load %a[%i] {alignment = 16, nontemporal = true} : memref<?xf32, strided<[?]>>
    memref.store %x, %b[%i] : memref<8xf32, strided<[-1], offset: 7>>
    gpu.return
  }

  // Only the promise about whole buffers that stay in place reaches LLVM.
  // LLVM-LABEL: @distinct(
  // LLVM: "separate_storage"
  // LLVM-NOT: "separate_storage"
  // LLVM: ret void
  gpu.func @distinct(%a: memref<8xf32>, %b: memref<8xf32>, %first: index, %n: index) kernel {
    %whole:2 = memref.distinct_objects %a, %b : memref<8xf32>, memref<8xf32>
    %low = memref.subview %a[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
    %high = memref.subview %a[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
    %halves:2 = memref.distinct_objects %low, %high : memref<4xf32, strided<[1]>>, memref<4xf32, strided<[1], offset: 4>>
    %x = memref.load %halves#0[%n] : memref<4xf32, strided<[1]>>
    memref.store %x, %whole#1[%n] : memref<8xf32>
    %last:2 = scf.for %i = %first to %n step %n iter_args(%p = %a, %q = %b) -> (memref<8xf32>, memref<8xf32>) {
      %swapped:2 = memref.distinct_objects %p, %q : memref<8xf32>, memref<8xf32>
      memref.store %x, %swapped#0[%n] : memref<8xf32>
      scf.yield %swapped#1, %swapped#0 : memref<8xf32>, memref<8xf32>
    }
    gpu.return
  }

  // LLVM-DAG: !"llvm.loop.unroll.count", i32 2
  // LLVM-DAG: !"llvm.loop.unroll.count", i32 3
  // LLVM-DAG: !"llvm.loop.unroll.count", i32 4
  // LLVM-DAG: !"llvm.loop.unroll.count", i32 5
  // LLVM-DAG: !"llvm.loop.unroll.count", i32 6
  gpu.func @loops(%n: index, %x: memref<128xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.for %i = %c0 to %n step %c1 {
      gpu.barrier
    } {llvm.loop_annotation = #llvm.loop_annotation<unroll = <count = 2 : i32>>}
    affine.for %i = 0 to %n {
      gpu.barrier
    } {llvm.loop_annotation = #llvm.loop_annotation<unroll = <count = 3 : i32>>}
    scf.parallel (%i) = (%c0) to (%n) step (%c1) {
      gpu.barrier
    } {llvm.loop_annotation = #llvm.loop_annotation<unroll = <count = 4 : i32>>}
    scf.forall (%i) in (%n) {
      gpu.barrier
    } {llvm.loop_annotation = #llvm.loop_annotation<unroll = <count = 5 : i32>>}
    %first = tile.load %x[%c0] : tensor<128xf32>, memref<128xf32>
    %last = scf.for %i = %c0 to %n step %c1 iter_args(%t = %first) -> tensor<128xf32> {
      %square = arith.mulf %t, %t : tensor<128xf32>
      scf.yield %square : tensor<128xf32>
    } {llvm.loop_annotation = #llvm.loop_annotation<unroll = <count = 6 : i32>>}
    tile.store %last, %x[%c0] : tensor<128xf32>, memref<128xf32>
    gpu.return
  }
}

//--- bounds.mlir
gpu.module @m {
  // PTX-LABEL: .entry loose
  // PTX-DAG: .maxntid 32, 16, 1
  // PTX-DAG: .maxnreg 64
  // PTX-DAG: .reqnctapercluster 2, 1, 1
  // GCN: .max_flat_workgroup_size: 512
  // GCN-NEXT: .name: loose
  gpu.func @loose() kernel attributes {
      known_cluster_size = array<i32: 2, 1, 1>,
      known_block_size = array<i32: 32, 16, 1>, nvvm.maxntid = array<i32: 1024>, nvvm.maxnreg = 64 : i32,
      rocdl.max_flat_work_group_size = 1024 : i32} {
    gpu.return
  }

  // PTX-LABEL: .entry exact
  // PTX-NOT: .maxntid
  // PTX: .reqntid 96
  // PTX-NOT: .maxntid
  // GCN: .max_flat_workgroup_size: 96
  // GCN-NEXT: .name: exact
  gpu.func @exact() kernel attributes {known_block_size = array<i32: 96, 1, 1>, nvvm.reqntid = array<i32: 96>} {
    gpu.return
  }

  // PTX-LABEL: .entry marked
  // PTX-DAG: .maxntid 320, 1, 1
  // PTX-DAG: .reqnctapercluster 4, 1, 1
  // GCN: .max_flat_workgroup_size: 320
  // GCN-NEXT: .name: marked
  func.func @marked() attributes {
      gpu.known_cluster_size = array<i32: 4, 1, 1>,
      gpu.kernel, gpu.known_block_size = array<i32: 320, 1, 1>} {
    return
  }
}

//--- launched.mlir
gpu.module @m {
  // LAUNCH: error: block size (64, 1, 1) differs from known_block_size (128, 1, 1)
  gpu.func @k() kernel attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
    gpu.return
  }
}

//--- refused.mlir
gpu.module @m {
  // expected-error @+1 {{has nvvm.maxntid = array<i32: 128>, which rules out its known size (256, 1, 1)}}
  gpu.func @k() kernel attributes {known_block_size = array<i32: 256, 1, 1>, nvvm.maxntid = array<i32: 128>} {
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k() kernel {
    // expected-error @+1 {{has a mapping to the GPU, which must be applied first; run transform.gpu.map_nested_forall_to_threads}}
    scf.forall (%i) in (64) {
    } {mapping = [#gpu.warp<x>]}
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%n: index) kernel {
    scf.parallel (%i) = (%n) to (%n) step (%n) {
    } {mapping = [#gpu.loop_dim_map<processor = sequential, map = (d0) -> (d0), bound = (d0) -> (d0)>]}
    // expected-error @+1 {{run mlir-opt --convert-parallel-loops-to-gpu}}
    scf.parallel (%i) = (%n) to (%n) step (%n) {
    } {mapping = [#gpu.loop_dim_map<processor = block_x, map = (d0) -> (d0), bound = (d0) -> (d0)>]}
    gpu.return
  }
}

// -----

func.func @host(%n: index) {
  // expected-error @+1 {{must become a gpu.func first}}
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
    gpu.terminator
  }
  return
}
