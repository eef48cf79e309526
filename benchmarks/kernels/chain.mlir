// All-reduces over one block, each depending on the last: the latency of the primitive itself.

!Lanes = memref<${LENGTH}xf32>

gpu.module @benchmark {
  gpu.func @chain(%x: !Lanes, %out: !Lanes)
      kernel attributes {known_block_size = array<i32: ${THREADS}, 1, 1>} {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %steps = arith.constant ${STEPS} : i32
    %damping = arith.constant 0.0009765625 : f32
    %thread = gpu.thread_id x
    %own = memref.load %x[%thread] : !Lanes
    %last = scf.for %step = %c0 to %steps step %c1 iter_args(%value = %own) -> f32 : i32 {
      %all = tile.group_reduce ${KIND} %value over(block) ${CLAUSES} : f32
      %next = math.fma %all, %damping, %own : f32
      scf.yield %next : f32
    } {loop_annotation = #llvm.loop_annotation<unroll = <count = ${UNROLL} : i32>>}
    memref.store %last, %out[%thread] : !Lanes
    gpu.return
  }
}
