// Dynamic workgroup memory lies after the static buffers and the scratch, and
// its memref has the size that the launch gives.

// RUN: tile-compile %s --target=sm_90 | FileCheck %s --check-prefix=PTX
// RUN: tile-compile %s --target=gfx942 | FileCheck %s --check-prefix=GCN
// RUN: %python -c "import numpy; numpy.save('%t.npy', numpy.zeros(3, 'i4'))"
// DEFINE: %{run} = tile-run %s --arg=%t.npy --dynamic-workgroup-bytes=60000
// RUN: %{run} --device=cpu --target=sm_90 | FileCheck %s
// RUN: %{run} --device=cpu --target=gfx942 | FileCheck %s
// RUN: %if gpu %{ %{run} --device=gpu | FileCheck %s %}

// PTX-COUNT-2: .extern .shared
// PTX: %dynamic_smem_size
// GCN: .group_segment_fixed_size: {{[1-9][0-9]*}}
// CHECK: 8128{{,? +}}1000{{,? +}}60000

!Bytes = memref<?xi8, #gpu.address_space<workgroup>>
!Words = memref<128xi32, #gpu.address_space<workgroup>>
!Empty = memref<0xi32, #gpu.address_space<workgroup>>

gpu.module @m {
  // The older way to name the same memory.
  memref.global "private" @empty : !Empty

  gpu.func @k(%out: memref<3xi32>) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c1000 = arith.constant 1000 : i32
    %thread = gpu.thread_id x
    %rank = arith.index_cast %thread : index to i32
    %bytes = gpu.dynamic_shared_memory : !Bytes
    %words = memref.view %bytes[%c0][] : !Bytes to !Words
    %mark = arith.addi %rank, %c1000 : i32
    memref.store %mark, %words[%thread] : !Words
    gpu.barrier
    %sum = tile.group_reduce add %rank over(block) : i32
    gpu.barrier

    %empty = memref.get_global @empty : !Empty
    %same = memref.reinterpret_cast %empty to offset: [0], sizes: [128], strides: [1] : !Empty to !Words
    %kept = memref.load %same[%thread] : !Words
    %size = memref.dim %bytes, %c0 : !Bytes
    %size32 = arith.index_cast %size : index to i32
    %isFirst = arith.cmpi eq, %thread, %c0 : index
    scf.if %isFirst {
      memref.store %sum, %out[%c0] : memref<3xi32>
      memref.store %kept, %out[%c1] : memref<3xi32>
      memref.store %size32, %out[%c2] : memref<3xi32>
    }
    gpu.return
  }
}
