// Adds 1, 2, ..., 96 across a block of 96 threads, and leaves 4656 in %total.
gpu.module @example {
  gpu.func @block_sum(%total: memref<1xf32>) kernel
      attributes {known_block_size = array<i32: 96, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %thread = gpu.thread_id x
    %number = arith.addi %thread, %c1 : index
    %integer = arith.index_cast %number : index to i32
    %term = arith.sitofp %integer : i32 to f32

    %sum = tile.group_reduce add %term over(block) : f32

    %is_first = arith.cmpi eq, %thread, %c0 : index
    tile.atomic_rmw add %sum, %total[%c0] if %is_first order(relaxed) : f32, memref<1xf32>
    gpu.return
  }
}
