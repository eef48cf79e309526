// Kernels that stress different parts of the race checker. %x and %y have an element for each thread, and %x holds
// indices into %y.

!Ints = memref<?xi32>
!Shared = memref<256xi32, #gpu.address_space<workgroup>>

gpu.module @races {
  gpu.func @copy(%x: !Ints, %y: !Ints) kernel {
    %i = gpu.global_id x
    %value = memref.load %x[%i] : !Ints
    memref.store %value, %y[%i] : !Ints
    gpu.return
  }

  // Nothing but accesses, so the checker's share is as large as it gets.
  gpu.func @update(%x: !Ints, %y: !Ints) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %i = gpu.global_id x
    scf.for %turn = %c0 to %c16 step %c1 {
      %a = memref.load %x[%i] : !Ints
      %b = memref.load %y[%i] : !Ints
      memref.store %a, %y[%i] : !Ints
      memref.store %b, %x[%i] : !Ints
    }
    gpu.return
  }

  gpu.func @sum(%x: !Ints, %y: !Ints) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.global_id x
    %thread = gpu.thread_id x
    %value = memref.load %x[%i] : !Ints
    %sum = tile.group_reduce add %value over(block) : i32
    %is_first = arith.cmpi eq, %thread, %c0 : index
    tile.atomic_rmw add %sum, %y[%c0] if %is_first order(relaxed) : i32, !Ints
    gpu.return
  }

  gpu.func @scatter(%x: !Ints, %y: !Ints) kernel {
    %i = gpu.global_id x
    %value = memref.load %x[%i] : !Ints
    %key = arith.index_cast %value : i32 to index
    tile.atomic_rmw add %value, %y[%key] order(relaxed) : i32, !Ints
    gpu.return
  }

  // Each thread learns of all the threads before it.
  gpu.func @tickets(%x: !Ints, %y: !Ints) kernel {
    %c0 = arith.constant 0 : index
    %one = arith.constant 1 : i32
    %i = gpu.global_id x
    memref.store %one, %x[%i] : !Ints
    %ticket = tile.atomic_rmw add %one, %y[%c0] order(acq_rel) : i32, !Ints
    memref.store %ticket, %x[%i] : !Ints
    gpu.return
  }

  gpu.func @exchange(%x: !Ints, %y: !Ints) workgroup(%shared: !Shared) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %i = gpu.global_id x
    %thread = gpu.thread_id x
    %first = memref.load %x[%i] : !Ints
    %last = scf.for %turn = %c0 to %c4 step %c1 iter_args(%value = %first) -> i32 {
      memref.store %value, %shared[%thread] : !Shared
      gpu.barrier
      %total = scf.for %j = %c0 to %c4 step %c1 iter_args(%sum = %value) -> i32 {
        %partner = arith.xori %thread, %j : index
        %common = memref.load %shared[%j] : !Shared
        %near = memref.load %shared[%partner] : !Shared
        %both = arith.addi %common, %near : i32
        %next = arith.addi %sum, %both : i32
        scf.yield %next : i32
      }
      gpu.barrier
      scf.yield %total : i32
    }
    memref.store %last, %y[%i] : !Ints
    gpu.return
  }
}
