// The places of the k largest of each row's 2000 values, in rising order of place; k is the width of %out. Of equal
// values, the first are taken.
//
// Radix selection finds the k-th value a byte at a time. The row is a tile, while each thread looks after one bin of the
// histogram, so this mixes both levels.
// Grid: rows.

!Ints = tensor<2000xi32>
!Mask = tensor<2000xi1>
!Bins = memref<256xi32, #gpu.address_space<workgroup>>

gpu.module @example {
  // Integers whose unsigned order is that of the floats: flips the sign bit, or all bits of a negative number.
  func.func private @sort_keys(%values: tensor<2000xf32>) -> !Ints {
    %sign_bit = arith.constant dense<0x80000000> : !Ints
    %c31 = arith.constant dense<31> : !Ints
    %bits = arith.bitcast %values : tensor<2000xf32> to !Ints
    %signs = arith.shrsi %bits, %c31 : !Ints
    %flips = arith.ori %signs, %sign_bit : !Ints
    %keys = arith.xori %bits, %flips : !Ints
    return %keys : !Ints
  }

  // For each element, how many before it are in %mask.
  func.func private @ranks(%mask: !Mask) -> !Ints {
    %counts = arith.extui %mask : !Mask to !Ints
    %ranks = tile.scan add %counts axis(0) exclusive : !Ints
    return %ranks : !Ints
  }

  gpu.func @top_k(%x: memref<?x2000xf32>, %out: memref<?x?xi32>) workgroup(%bins: !Bins)
      kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %eight = arith.constant 8 : i32
    %width = arith.constant 32 : i32
    %ones = arith.constant dense<1> : !Ints
    %top_byte = arith.constant dense<24> : !Ints
    %none = arith.constant dense<false> : !Mask
    %all = arith.constant dense<true> : !Mask
    %empty_bins = arith.constant dense<0> : tensor<256xi32>
    %row = gpu.block_id x
    %bin = gpu.thread_id x
    %k_index = memref.dim %out, %c1 : memref<?x?xi32>
    %k = arith.index_cast %k_index : index to i32
    %values = tile.load %x[%row, %c0] : tensor<2000xf32>, memref<?x2000xf32>
    %keys = func.call @sort_keys(%values) : (tensor<2000xf32>) -> !Ints

    // %taken are above the k-th value. %tied match it so far, and %wanted of them are still to be taken.
    %final:3 = scf.for %done = %zero to %width step %eight iter_args(%taken = %none, %tied = %all, %wanted = %k)
        -> (!Mask, !Mask, i32) : i32 {
      %shifts = tensor.splat %done : !Ints
      %rest = arith.shli %keys, %shifts : !Ints
      %bytes = arith.shrui %rest, %top_byte : !Ints
      tile.store %empty_bins, %bins[%c0] : tensor<256xi32>, !Bins
      tile.atomic_rmw add %ones, %bins[%bytes : !Ints] if %tied order(relaxed) scope(block) : !Ints, !Bins

      // The k-th value is in the highest bin that, with those above it, holds enough. The bins vote on that.
      %count = memref.load %bins[%bin] : !Bins
      %from_here_up = tile.group_scan add %count over(block) reverse : i32
      %is_enough = arith.cmpi uge, %from_here_up, %wanted : i32
      %votes = tile.sync_count %is_enough
      %byte = arith.subi %votes, %one : i32
      %count_above = arith.select %is_enough, %zero, %count : i32
      %newly_taken = tile.group_reduce add %count_above over(block) : i32

      %pivots = tensor.splat %byte : !Ints
      %is_above = arith.cmpi ugt, %bytes, %pivots : !Ints
      %is_equal = arith.cmpi eq, %bytes, %pivots : !Ints
      %next_taken = arith.select %tied, %is_above, %taken : !Mask, !Mask
      %next_tied = arith.andi %tied, %is_equal : !Mask
      %next_wanted = arith.subi %wanted, %newly_taken : i32
      scf.yield %next_taken, %next_tied, %next_wanted : !Mask, !Mask, i32
    }

    %tie_ranks = func.call @ranks(%final#1) : (!Mask) -> !Ints
    %room = tensor.splat %final#2 : !Ints
    %fits = arith.cmpi ult, %tie_ranks, %room : !Ints
    %chosen = arith.select %final#1, %fits, %final#0 : !Mask, !Mask
    %slots = func.call @ranks(%chosen) : (!Mask) -> !Ints
    %places = tile.iota axis(0) : !Ints
    tile.store %places, %out[%row, %slots : !Ints] if %chosen : !Ints, memref<?x?xi32>
    gpu.return
  }
}
