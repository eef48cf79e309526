// What cannot be spread over a block. The verifier's own refusals are in test/IR/invalid-tiles.mlir.

// RUN: tile-opt %s --tile-infer-layouts=chip=sm_80 --split-input-file --verify-diagnostics
// RUN: tile-opt %s --tile-place-barriers=chip=sm_80 --split-input-file --verify-diagnostics
// RUN: tile-opt %s --tile-distribute=chip=sm_80 --split-input-file --verify-diagnostics

func.func @no_block_size() {
  // expected-error@+1 {{works on tiles, so its function needs a known_block_size of 1 to 1024 threads}}
  %n = tile.iota axis(0) : tensor<8xi32>
  return
}

// -----

func.func @dynamic_shape(%x: f32, %n: index) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  // expected-error@+1 {{needs a tile with a static shape}}
  %t = tensor.splat %x[%n] : tensor<?xf32>
  return
}

// -----

func.func @wide_elements() attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  // expected-error@+1 {{needs tiles of numbers of up to 64 bits}}
  %t = arith.constant dense<0> : tensor<8xi128>
  return
}

// -----

func.func @too_large_for_the_block() attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  // expected-error@+1 {{each of 32 threads would hold 8192 elements, and the limit is 4096}}
  %n = tile.iota axis(0) : tensor<512x512xi32>
  return
}

// -----

func.func @layout_of_another_block() attributes {gpu.known_block_size = array<i32: 48, 1, 1>} {
  // expected-error@+1 {{has a layout for 32 threads in a block of 48}}
  %n = tile.iota axis(0) : tensor<32xi32, #tile.layout<[t32:1]>>
  return
}

// -----

func.func @foreign_op() attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %n = tile.iota axis(0) : tensor<8xi32>
  // expected-error@+1 {{cannot be distributed over threads}}
  %part = tensor.extract_slice %n[0] [4] [1] : tensor<8xi32> to tensor<4xi32>
  return
}

// -----

func.func @one_of_many(%i: index) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %n = tile.iota axis(0) : tensor<8xi32>
  // expected-error@+1 {{can only read a tile of one element}}
  %x = tensor.extract %n[%i] : tensor<8xi32>
  return
}

// -----

// expected-error@+1 {{takes a tile, so it must be inlined into a kernel}}
func.func @tile_argument(%t: tensor<8xi32>) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %twice = arith.addi %t, %t : tensor<8xi32>
  return
}

// -----

func.func @private_memory(%i: index) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %own = memref.alloca() : memref<8xi32>
  // expected-error@+1 {{needs memory that the block shares}}
  %t = tile.load %own[%i] : tensor<8xi32>, memref<8xi32>
  return
}

// -----

#halved = affine_map<(i) -> (i floordiv 2)>
func.func @no_strides(%m: memref<8xi32, #halved>, %i: index) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  // expected-error@+1 {{needs a memref with a strided layout}}
  %t = tile.load %m[%i] : tensor<8xi32>, memref<8xi32, #halved>
  return
}

// -----

func.func @no_clusters(%m: memref<i32>) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  // expected-error@+1 {{has scope(cluster), but sm_80 has no clusters}}
  %t = tile.atomic_load %m[] order(acquire) scope(cluster) : tensor<i32>, memref<i32>
  return
}

// -----

func.func @origin_of_each_thread(%m: memref<?xi32>) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  // expected-note@+1 {{this one depends on the thread}}
  %i = gpu.thread_id x
  // expected-error@+1 {{needs scalar operands that are the same in all threads}}
  %t = tile.load %m[%i] : tensor<8xi32>, memref<?xi32>
  return
}

// -----

func.func @in_a_branch(%m: memref<i32>) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %first = tile.elect
  // expected-note@+1 {{the threads diverge here}}
  scf.if %first {
    // expected-error@+1 {{needs the whole block, but is under control flow that depends on the thread}}
    %t = tile.load %m[] : tensor<i32>, memref<i32>
  }
  return
}

// -----

func.func @in_a_loop(%m: memref<?xi32>, %ends: memref<?xindex>, %i: index) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %thread = gpu.thread_id x
  %end = memref.load %ends[%thread] : memref<?xindex>
  // expected-note@+1 {{the threads diverge here}}
  scf.for %j = %i to %end step %i {
    // expected-error@+1 {{needs the whole block}}
    tile.privatize %m : memref<?xi32> {
    }
  }
  return
}

// -----

func.func @after_an_early_return(%m: memref<i32>) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %first = tile.elect
  // expected-note@+1 {{the threads diverge here}}
  cf.cond_br %first, ^leave, ^stay
^leave:
  return
^stay:
  // expected-error@+1 {{needs the whole block}}
  %t = tile.load %m[] : tensor<i32>, memref<i32>
  return
}

// -----

func.func @in_one_of_two_warps(%m: memref<i32>) attributes {gpu.known_block_size = array<i32: 64, 1, 1>} {
  %warp = gpu.subgroup_id : index
  %is_second = arith.index_cast %warp : index to i1
  // expected-note@+1 {{the threads diverge here}}
  scf.if %is_second {
    // expected-error@+1 {{needs the whole block}}
    %t = tile.load %m[] : tensor<i32>, memref<i32>
  }
  return
}

// -----

func.func @where_paths_meet(%m: memref<?xi32>, %i: index, %j: index)
    attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %first = tile.elect
  cf.cond_br %first, ^other, ^meet(%i, %i : index, index)
^other:
  cf.br ^meet(%i, %j : index, index)
// expected-note@+1 {{this one depends on the thread}}
^meet(%same: index, %mixed: index):
  %s = tile.load %m[%same] : tensor<i32>, memref<?xi32>
  // expected-error@+1 {{needs scalar operands that are the same in all threads}}
  %t = tile.load %m[%mixed] : tensor<i32>, memref<?xi32>
  return
}

// -----

func.func @under_a_vendors_thread_id(%m: memref<i32>) attributes {gpu.known_block_size = array<i32: 64, 1, 1>} {
  %thread = nvvm.read.ptx.sreg.tid.x : i32
  %is_odd = arith.trunci %thread : i32 to i1
  // expected-note@+1 {{the threads diverge here}}
  scf.if %is_odd {
    // expected-error@+1 {{needs the whole block}}
    %t = tile.load %m[] : tensor<i32>, memref<i32>
  }
  return
}

// -----

!Accumulator = tensor<16x8xi32, #tile.layout<mma_sync 16x8 warps 1x1>>
func.func @under_a_fragment(%x: memref<16x8xi32>, %m: memref<i32>, %i: index)
    attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %whole = tile.load %x[%i, %i] : !Accumulator, memref<16x8xi32>
  %mine = tile.to_fragment %whole : !Accumulator -> vector<4xi32>
  %first = vector.extract %mine[0] : i32 from vector<4xi32>
  %is_odd = arith.trunci %first : i32 to i1
  // expected-note@+1 {{the threads diverge here}}
  scf.if %is_odd {
    // expected-error@+1 {{needs the whole block}}
    %t = tile.load %m[] : tensor<i32>, memref<i32>
  }
  return
}

// -----

func.func @origin_loaded_by_each_thread(%m: memref<?xi32>, %starts: memref<?xindex>) attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  %thread = gpu.thread_id x
  // expected-note@+1 {{this one depends on the thread}}
  %i = memref.load %starts[%thread] : memref<?xindex>
  // expected-error@+1 {{needs scalar operands that are the same in all threads}}
  %t = tile.load %m[%i] : tensor<8xi32>, memref<?xi32>
  return
}

// -----

func.func @origin_of_each_warp(%m: memref<?xi32>) attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  %thread = gpu.thread_id x
  // expected-note@+1 {{this one depends on the warp}}
  %i = tile.group_reduce min %thread over(warp) : index
  // expected-error@+1 {{needs scalar operands that are the same in all threads}}
  %t = tile.load %m[%i] : tensor<8xi32>, memref<?xi32>
  return
}

// -----

func.func @origin_of_each_group(%m: memref<?xi32>) attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  %thread = gpu.thread_id x
  // expected-note@+1 {{this one depends on the thread}}
  %i = tile.group_reduce min %thread over(block) size(8) : index
  // expected-error@+1 {{needs scalar operands that are the same in all threads}}
  %t = tile.load %m[%i] : tensor<8xi32>, memref<?xi32>
  return
}

// -----

func.func @count_of_a_partial_warp(%m: memref<?xi32>) attributes {gpu.known_block_size = array<i32: 48, 1, 1>} {
  %one = arith.constant 1 : index
  // expected-note@+1 {{this one depends on the warp}}
  %i = tile.group_reduce add %one over(warp) : index
  // expected-error@+1 {{needs scalar operands that are the same in all threads}}
  %t = tile.load %m[%i] : tensor<8xi32>, memref<?xi32>
  return
}

// -----

func.func @origin_from_a_neighbour(%m: memref<?xi32>, %n: i32) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %thread = gpu.thread_id x
  // expected-note@+1 {{this one depends on the thread}}
  %i = tile.shuffle up %thread, %n : index
  // expected-error@+1 {{needs scalar operands that are the same in all threads}}
  %t = tile.load %m[%i] : tensor<8xi32>, memref<?xi32>
  return
}

// -----

func.func @rank() -> index {
  %thread = gpu.thread_id x
  return %thread : index
}

func.func @origin_from_a_callee(%m: memref<?xi32>) attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  // expected-note@+1 {{this one depends on the thread}}
  %i = call @rank() : () -> index
  // expected-error@+1 {{needs scalar operands that are the same in all threads}}
  %t = tile.load %m[%i] : tensor<8xi32>, memref<?xi32>
  return
}

// -----

func.func @origin_through_private_memory(%m: memref<?xi32>) attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  %thread = gpu.thread_id x
  %own = memref.alloca() : memref<index>
  memref.store %thread, %own[] : memref<index>
  // expected-note@+1 {{this one depends on the thread}}
  %i = memref.load %own[] : memref<index>
  // expected-error@+1 {{needs scalar operands that are the same in all threads}}
  %t = tile.load %m[%i] : tensor<8xi32>, memref<?xi32>
  return
}

// -----

func.func @counter_of_a_divergent_loop(%m: memref<?xi32>, %n: index) attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  %thread = gpu.thread_id x
  cf.br ^loop(%n : index)
  // expected-note@+1 {{this one depends on the thread}}
^loop(%i: index):
  %next = arith.addi %i, %n : index
  %again = arith.cmpi ult, %next, %thread : index
  cf.cond_br %again, ^loop(%next : index), ^done
^done:
  // expected-error@+1 {{needs scalar operands that are the same in all threads}}
  %t = tile.load %m[%i] : tensor<8xi32>, memref<?xi32>
  return
}

// -----

func.func @under_a_warp_vote(%m: memref<i32>) attributes {gpu.known_block_size = array<i32: 64, 1, 1>} {
  %thread = gpu.thread_id x
  %is_odd = arith.index_cast %thread : index to i1
  %any = tile.vote any %is_odd
  // expected-note@+1 {{the threads diverge here}}
  scf.if %any {
    // expected-error@+1 {{needs the whole block, but is under control flow that depends on the warp}}
    %t = tile.load %m[] : tensor<i32>, memref<i32>
  }
  return
}

// -----

func.func @combiner_of_each_thread() attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %thread = gpu.thread_id x
  %t = tile.iota axis(0) : tensor<8xindex>
  // expected-error@+1 {{needs scalar operands that are the same in all threads}}
  %r = tile.reduce %t axis(0) : tensor<8xindex> -> tensor<index> {
  ^bb0(%a: index, %b: index):
    // expected-note@+1 {{this one depends on the thread}}
    %capped = arith.minui %a, %thread : index
    tile.yield %capped : index
  }
  return
}

// -----

func.func @store_thread(%out: memref<index>) {
  %thread = gpu.thread_id x
  memref.store %thread, %out[] : memref<index>
  return
}

func.func @pass_on(%out: memref<index>) {
  call @store_thread(%out) : (memref<index>) -> ()
  return
}

func.func @origin_written_by_a_callee(%m: memref<?xi32>) attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  %own = memref.alloca() : memref<index>
  call @pass_on(%own) : (memref<index>) -> ()
  // expected-note@+1 {{this one depends on the thread}}
  %i = memref.load %own[] : memref<index>
  // expected-error@+1 {{needs scalar operands that are the same in all threads}}
  %t = tile.load %m[%i] : tensor<8xi32>, memref<?xi32>
  return
}

// -----

func.func @branch_selects_a_tile(%n: index) attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  %thread = gpu.thread_id x
  // expected-note@+1 {{this one depends on the thread}}
  %low = arith.cmpi ult, %thread, %n : index
  %a = tile.iota axis(0) : tensor<8xi32>
  %b = arith.addi %a, %a : tensor<8xi32>
  // expected-error@+1 {{needs scalar operands that are the same in all threads}}
  cf.cond_br %low, ^join(%a : tensor<8xi32>), ^join(%b : tensor<8xi32>)
^join(%t: tensor<8xi32>):
  return
}

// -----

func.func @switch_selects_a_tile() attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  %thread = gpu.thread_id x
  // expected-note@+1 {{this one depends on the thread}}
  %flag = arith.index_cast %thread : index to i32
  %a = tile.iota axis(0) : tensor<8xi32>
  %b = arith.addi %a, %a : tensor<8xi32>
  // expected-error@+1 {{needs scalar operands that are the same in all threads}}
  cf.switch %flag : i32, [default: ^join(%a : tensor<8xi32>), 1: ^join(%b : tensor<8xi32>)]
^join(%t: tensor<8xi32>):
  return
}

// -----

func.func @picks_an_exit(%a: index, %b: index) -> index {
  %thread = gpu.thread_id x
  %low = arith.cmpi ult, %thread, %a : index
  cf.cond_br %low, ^early, ^late
^early:
  return %a : index
^late:
  return %b : index
}

func.func @origin_from_either_exit(%m: memref<?xi32>, %a: index, %b: index) attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  // expected-note@+1 {{this one depends on the thread}}
  %i = call @picks_an_exit(%a, %b) : (index, index) -> index
  // expected-error@+1 {{needs scalar operands that are the same in all threads}}
  %t = tile.load %m[%i] : tensor<8xi32>, memref<?xi32>
  return
}
