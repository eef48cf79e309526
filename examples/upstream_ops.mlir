// A kernel with no tile op: each block adds its values to a total.
gpu.module @kernels {
  gpu.func @total(%values: memref<?xf32>, %total: memref<f32>) kernel {
    %i = gpu.global_id x
    %v = memref.load %values[%i] : memref<?xf32>
    %sum = gpu.all_reduce add %v {} : (f32) -> f32
    %thread = gpu.thread_id x
    %zero = arith.constant 0 : index
    %first = arith.cmpi eq, %thread, %zero : index
    scf.if %first {
      %old = memref.atomic_rmw addf %sum, %total[] : (f32, memref<f32>) -> f32
    }
    gpu.return
  }
}
