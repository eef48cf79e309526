// Every barrier is listed.

// RUN: tile-opt %s --tile-infer-layouts=chip=sm_90 --tile-place-barriers=chip=sm_90 \
// RUN:   | FileCheck %s --implicit-check-not=gpu.barrier

#block = array<i32: 128, 1, 1>
!tile = tensor<512xi32>
!memory = memref<?xi32>

// CHECK-LABEL: @each_hazard
func.func @each_hazard(%a: !memory, %b: !memory, %i: index) attributes {gpu.known_block_size = #block} {
  // CHECK: tile.load
  %t = tile.load %a[%i] : !tile, !memory
  // CHECK: gpu.barrier
  // CHECK-NEXT: tile.store
  tile.store %t, %b[%i] : !tile, !memory
  // CHECK: gpu.barrier
  // CHECK-NEXT: tile.store
  tile.store %t, %a[%i] : !tile, !memory
  // CHECK: gpu.barrier
  // CHECK-NEXT: tile.load
  %u = tile.load %b[%i] : !tile, !memory
  %v = tile.atomic_load %a[%i] order(relaxed) : !tile, !memory
  return
}

// CHECK-LABEL: @only_unused_relaxed_updates_of_one_kind_commute
func.func @only_unused_relaxed_updates_of_one_kind_commute(%m: !memory, %i: index, %j: index) attributes {gpu.known_block_size = #block} {
  %t = tile.iota axis(0) : !tile
  // CHECK-COUNT-2: tile.atomic_rmw add
  tile.atomic_rmw add %t, %m[%i] order(relaxed) : !tile, !memory
  tile.atomic_rmw add %t, %m[%j] order(relaxed) : !tile, !memory
  // CHECK: gpu.barrier
  // CHECK: tile.atomic_rmw max
  tile.atomic_rmw max %t, %m[%i] order(relaxed) : !tile, !memory
  // CHECK: gpu.barrier
  // CHECK: tile.atomic_rmw max
  %old = tile.atomic_rmw max %t, %m[%j] order(relaxed) : !tile, !memory
  // CHECK: gpu.barrier
  // CHECK: tile.atomic_rmw xchg
  tile.atomic_rmw xchg %old, %m[%i] order(relaxed) : !tile, !memory
  // CHECK: gpu.barrier
  // CHECK: tile.atomic_rmw xchg
  tile.atomic_rmw xchg %old, %m[%j] order(relaxed) : !tile, !memory
  return
}

gpu.module @m {
  // CHECK-LABEL: @memory_that_cannot_overlap
  gpu.func @memory_that_cannot_overlap(%x: !memory, %y: !memory, %i: index)
      workgroup(%first: memref<512xi32, 3>, %second: memref<512xi32, 3>) kernel attributes {known_block_size = #block} {
    %a, %b = memref.distinct_objects %x, %y : !memory, !memory
    %t = tile.load %a[%i] : !tile, !memory
    tile.store %t, %b[%i] : !tile, !memory
    tile.store %t, %first[%i] : !tile, memref<512xi32, 3>
    tile.store %t, %second[%i] : !tile, memref<512xi32, 3>
    gpu.return
  }
}

// CHECK-LABEL: @each_element_stays_with_its_thread
func.func @each_element_stays_with_its_thread(%m: !memory, %i: index) attributes {gpu.known_block_size = #block} {
  %t = tile.load %m[%i] : !tile, !memory
  %twice = arith.addi %t, %t : !tile
  tile.store %twice, %m[%i] : !tile, !memory
  return
}

// CHECK-LABEL: @a_barrier_that_is_there_serves
func.func @a_barrier_that_is_there_serves(%m: !memory, %i: index, %j: index, %p: i1) attributes {gpu.known_block_size = #block} {
  %t = tile.load %m[%i] : !tile, !memory
  // CHECK: gpu.barrier
  gpu.barrier
  tile.store %t, %m[%j] : !tile, !memory
  %n = tile.sync_count %p
  // CHECK: tile.store
  // CHECK: tile.store
  tile.store %t, %m[%i] : !tile, !memory
  // This one orders no user memory.
  %r = tile.group_reduce add %n over(block) : i32
  // CHECK: gpu.barrier
  // CHECK: tile.load
  %u = tile.load %m[%j] : !tile, !memory
  return
}

// CHECK-LABEL: @not_if_a_path_avoids_it
func.func @not_if_a_path_avoids_it(%m: !memory, %i: index, %j: index, %p: i1) attributes {gpu.known_block_size = #block} {
  %t = tile.load %m[%i] : !tile, !memory
  // CHECK: scf.if
  // CHECK-NEXT: gpu.barrier
  scf.if %p {
    gpu.barrier
  }
  // CHECK: gpu.barrier
  // CHECK-NEXT: tile.store
  tile.store %t, %m[%j] : !tile, !memory
  return
}

// CHECK-LABEL: @loops
func.func @loops(%m: !memory, %n: index) attributes {gpu.known_block_size = #block} {
  %t = tile.iota axis(0) : !tile
  // One turn's store may overlap the next one's.
  // CHECK: scf.for
  // CHECK-NEXT: gpu.barrier
  scf.for %i = %n to %n step %n {
    tile.store %t, %m[%i] : !tile, !memory
  }
  // Loads need one barrier before them all.
  // CHECK: gpu.barrier
  // CHECK-NEXT: scf.for
  scf.for %i = %n to %n step %n {
    %u = tile.load %m[%i] : !tile, !memory
  }
  return
}

// CHECK-LABEL: @tiles_that_move_on
func.func @tiles_that_move_on(%m: !memory, %rows: memref<?x?xi32>, %j: index) attributes {gpu.known_block_size = #block} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c512 = arith.constant 512 : index
  %n = memref.dim %m, %c0 : !memory
  scf.for %i = %c0 to %n step %c512 {
    %at = arith.subi %j, %i : index
    %t = tile.load %m[%at] : !tile, !memory
    tile.store %t, %m[%at] : !tile, !memory
  }
  %t = tile.iota axis(0) : !tile
  // CHECK: tile.store
  // CHECK: gpu.barrier
  // CHECK-NEXT: scf.for
  scf.for %row = %c0 to %n step %c1 {
    tile.store %t, %rows[%row, %j] : !tile, memref<?x?xi32>
  }
  return
}

// CHECK-LABEL: @tiles_that_may_come_back
func.func @tiles_that_may_come_back(%m: !memory, %strided: memref<?x?xi32, strided<[?, 1]>>)
    attributes {gpu.known_block_size = #block} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c511 = arith.constant 511 : index
  %c512 = arith.constant 512 : index
  %c4096 = arith.constant 4096 : index
  %quarter_turn = arith.constant 0x4000000000000000 : index
  %t = tile.iota axis(0) : !tile
  // CHECK: scf.for
  // CHECK-NEXT: gpu.barrier
  scf.for %i = %c0 to %c4096 step %c511 {
    tile.store %t, %m[%i] : !tile, !memory
  }
  // CHECK: gpu.barrier
  gpu.barrier
  // CHECK: arith.muli
  // CHECK-NEXT: gpu.barrier
  scf.for %i = %c0 to %c512 step %c1 {
    %wraps = arith.muli %i, %quarter_turn : index
    tile.store %t, %m[%wraps] : !tile, !memory
  }
  // CHECK: gpu.barrier
  gpu.barrier
  // CHECK: arith.remui
  // CHECK-NEXT: gpu.barrier
  scf.for %i = %c0 to %c4096 step %c512 {
    %ring = arith.remui %i, %c511 : index
    tile.store %t, %m[%ring] : !tile, !memory
  }
  // CHECK: gpu.barrier
  gpu.barrier
  // CHECK: scf.for
  // CHECK-NEXT: gpu.barrier
  scf.for %row = %c0 to %c512 step %c1 {
    tile.store %t, %strided[%row, %c0] : !tile, memref<?x?xi32, strided<[?, 1]>>
  }
  return
}

// CHECK-LABEL: @thread_level_accesses
func.func @thread_level_accesses(%m: !memory, %i: index, %p: i1) attributes {gpu.known_block_size = #block} {
  %thread = gpu.thread_id x
  %own = memref.alloca() : memref<i32>
  // Between two thread-level accesses, the user writes the barrier.
  %x = memref.load %m[%thread] : !memory
  memref.store %x, %m[%i] : !memory
  // CHECK: gpu.barrier
  // CHECK-NEXT: tile.load
  %t = tile.load %m[%i] : !tile, !memory
  // Neither a read, nor private memory, nor a hint conflicts with it.
  %y = memref.load %m[%thread] : !memory
  memref.store %y, %own[] : memref<i32>
  memref.prefetch %m[%i], read, locality<2>, data : !memory
  // The barrier stays outside a branch that only some threads take.
  %first = tile.elect
  // CHECK: gpu.barrier
  // CHECK-NEXT: scf.if
  scf.if %first {
    memref.store %y, %m[%i] : !memory
  }
  return
}

func.func @reads(%m: !memory, %i: index) {
  %x = memref.load %m[%i] : !memory
  return
}

func.func @writes_the_second(%a: !memory, %b: !memory, %i: index) {
  %x = memref.load %a[%i] : !memory
  memref.store %x, %b[%i] : !memory
  return
}

// CHECK-LABEL: @accesses_in_callees
func.func @accesses_in_callees(%x: !memory, %y: !memory, %i: index) attributes {gpu.known_block_size = #block} {
  %a, %b = memref.distinct_objects %x, %y : !memory, !memory
  %t = tile.load %a[%i] : !tile, !memory
  call @reads(%a, %i) : (!memory, index) -> ()
  // CHECK: call @writes_the_second
  call @writes_the_second(%a, %b, %i) : (!memory, !memory, index) -> ()
  // CHECK: gpu.barrier
  // CHECK-NEXT: call @writes_the_second
  call @writes_the_second(%b, %a, %i) : (!memory, !memory, index) -> ()
  return
}

// CHECK-LABEL: @one_thread_releases_and_acquires_for_the_block
func.func @one_thread_releases_and_acquires_for_the_block(%x: !memory, %y: !memory, %i: index, %v: i32)
    attributes {gpu.known_block_size = #block} {
  %data, %flag = memref.distinct_objects %x, %y : !memory, !memory
  %first = tile.elect
  %seen = tile.atomic_load %flag[%i] if %first order(acquire) : i32, !memory
  // CHECK: gpu.barrier
  // CHECK-NEXT: tile.load
  %t = tile.load %data[%i] : !tile, !memory
  tile.store %t, %data[%i] : !tile, !memory
  tile.atomic_store %v, %flag[%i] if %first order(relaxed) : i32, !memory
  // CHECK: gpu.barrier
  // CHECK-NEXT: tile.atomic_store {{.*}} order(release)
  tile.atomic_store %v, %flag[%i] if %first order(release) : i32, !memory
  return
}

// CHECK-LABEL: @a_divergent_block_gets_no_barrier
func.func @a_divergent_block_gets_no_barrier(%m: !memory, %i: index, %v: i32) attributes {gpu.known_block_size = #block} {
  %t = tile.load %m[%i] : !tile, !memory
  %first = tile.elect
  // CHECK: gpu.barrier
  // CHECK-NEXT: cf.cond_br
  cf.cond_br %first, ^write, ^end
^write:
  memref.store %v, %m[%i] : !memory
  cf.br ^end
^end:
  return
}

// CHECK-LABEL: @distinct_in_a_loop
func.func @distinct_in_a_loop(%x: !memory, %y: !memory, %n: index) attributes {gpu.known_block_size = #block} {
  %ones = arith.constant dense<1> : !tile
  // The same operands in each iteration.
  // CHECK: scf.for
  scf.for %i = %n to %n step %n {
    %a, %b = memref.distinct_objects %x, %y : !memory, !memory
    %t = tile.load %a[%i] : !tile, !memory
    tile.atomic_rmw add %t, %b[%i] order(relaxed) : !tile, !memory
  }
  // CHECK: gpu.barrier
  gpu.barrier
  // Swapped: each iteration reads what the one before updated.
  // CHECK: scf.for
  scf.for %i = %n to %n step %n iter_args(%from = %x, %to = %y) -> (!memory, !memory) {
    %a, %b = memref.distinct_objects %from, %to : !memory, !memory
    // CHECK: gpu.barrier
    // CHECK-NEXT: tile.load
    %t = tile.load %a[%i] : !tile, !memory
    tile.atomic_rmw add %t, %b[%i] order(relaxed) : !tile, !memory
    scf.yield %to, %from : !memory, !memory
  }
  return
}

// CHECK-LABEL: @forall_is_a_loop
func.func @forall_is_a_loop(%m: !memory) attributes {gpu.known_block_size = #block} {
  %t = tile.iota axis(0) : !tile
  // CHECK: scf.forall
  // CHECK-NEXT: gpu.barrier
  scf.forall (%i) in (4) {
    tile.store %t, %m[%i] : !tile, !memory
  }
  return
}

!half = memref<512xi32, strided<[1], offset: 512>>
!middle = memref<512xi32, strided<[1], offset: 511>>

// CHECK-LABEL: @parts_of_one_buffer
func.func @parts_of_one_buffer(%m: memref<1024xi32>, %i: index) attributes {gpu.known_block_size = #block} {
  %low = memref.subview %m[0] [512] [1] : memref<1024xi32> to memref<512xi32, strided<[1]>>
  %high = memref.subview %m[512] [512] [1] : memref<1024xi32> to !half
  %middle = memref.subview %m[511] [512] [1] : memref<1024xi32> to !middle
  %t = tile.load %low[%i] : !tile, memref<512xi32, strided<[1]>>
  // CHECK: tile.store
  tile.store %t, %high[%i] : !tile, !half
  // CHECK: gpu.barrier
  gpu.barrier
  %u = tile.load %low[%i] : !tile, memref<512xi32, strided<[1]>>
  // CHECK: gpu.barrier
  // CHECK-NEXT: tile.store
  tile.store %u, %middle[%i] : !tile, !middle
  return
}

// CHECK-LABEL: @nothing_overlaps_a_privatized_memref
func.func @nothing_overlaps_a_privatized_memref(%keys: !memory, %counts: !memory, %n: index)
    attributes {gpu.known_block_size = #block} {
  tile.privatize %counts : !memory {
    scf.for %i = %n to %n step %n {
      %t = tile.load %keys[%i] : !tile, !memory
      tile.atomic_rmw add %t, %counts[%t : !tile] order(relaxed) : !tile, !memory
    }
  }
  return
}

// A combiner's reads are part of its tile op, so they are ordered against thread-level writes too.
// CHECK-LABEL: @combiner_reads
// CHECK: memref.store
// CHECK-NEXT: gpu.barrier
// CHECK-NEXT: tile.reduce
// CHECK-NOT: gpu.barrier
// CHECK: tile.yield
// CHECK: gpu.barrier
// CHECK-NEXT: memref.store
func.func @combiner_reads(%table: memref<64xindex>) attributes {gpu.known_block_size = array<i32: 64, 1, 1>} {
  %me = gpu.thread_id x
  %t = tile.iota axis(0) : tensor<64xindex>
  memref.store %me, %table[%me] : memref<64xindex>
  %r = tile.reduce %t axis(0) : tensor<64xindex> -> tensor<index> {
  ^bb0(%a: index, %b: index):
    %entry = memref.load %table[%b] : memref<64xindex>
    tile.yield %entry : index
  }
  memref.store %me, %table[%me] : memref<64xindex>
  return
}

// CHECK-LABEL: @indirect_call_may_touch_any_memory
// CHECK: gpu.barrier
// CHECK-NEXT: call_indirect
// CHECK-NEXT: gpu.barrier
// CHECK-NEXT: tile.load
func.func @indirect_call_may_touch_any_memory(%m: !memory, %i: index, %f: () -> ()) attributes {gpu.known_block_size = #block} {
  %t = tile.load %m[%i] : !tile, !memory
  call_indirect %f() : () -> ()
  %u = tile.load %m[%i] : !tile, !memory
  return
}

func.func private @library(memref<i32>)

// CHECK-LABEL: @library_may_raise_a_flag
// CHECK: call @library
// CHECK-NEXT: gpu.barrier
// CHECK-NEXT: call @library
func.func @library_may_raise_a_flag(%a: !memory, %b: memref<i32>, %i: index) attributes {gpu.known_block_size = #block} {
  %data, %flag = memref.distinct_objects %a, %b : !memory, memref<i32>
  %own = memref.alloca() : memref<i32>
  %t = tile.iota axis(0) : !tile
  tile.store %t, %data[%i] : !tile, !memory
  call @library(%own) : (memref<i32>) -> ()
  call @library(%flag) : (memref<i32>) -> ()
  return
}

// CHECK-LABEL: @vendor_fence
// CHECK: gpu.barrier
// CHECK-NEXT: nvvm.memory.barrier
func.func @vendor_fence(%m: !memory, %i: index) attributes {gpu.known_block_size = #block} {
  %t = tile.iota axis(0) : !tile
  tile.store %t, %m[%i] : !tile, !memory
  nvvm.memory.barrier <gpu>
  return
}

// A barrier before the wait does not publish the copy.
// CHECK-LABEL: @asynchronous_copy
// CHECK: gpu.barrier
// CHECK-NEXT: nvgpu.device_async_wait
// CHECK-NEXT: gpu.barrier
// CHECK-NEXT: tile.load
func.func @asynchronous_copy(%m: !memory, %stage: memref<512xi32, 3>, %i: index) attributes {gpu.known_block_size = #block} {
  %thread = gpu.thread_id x
  %copy = nvgpu.device_async_copy %m[%thread], %stage[%thread], 1 : !memory to memref<512xi32, 3>
  %group = nvgpu.device_async_create_group %copy
  gpu.barrier
  nvgpu.device_async_wait %group
  %t = tile.load %stage[%i] : !tile, memref<512xi32, 3>
  return
}
