// Each thread reads what a thread of another warp writes, with no barrier between.
!Cells = memref<64xindex, #gpu.address_space<workgroup>>

gpu.module @m {
  gpu.func @race() workgroup(%cells: !Cells) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c32 = arith.constant 32 : index
    %thread = gpu.thread_id x
    %other = arith.xori %thread, %c32 : index
    memref.store %thread, %cells[%thread] : !Cells
    %seen = memref.load %cells[%other] : !Cells
    gpu.printf "%lld\n", %seen : index
    gpu.return
  }
}
