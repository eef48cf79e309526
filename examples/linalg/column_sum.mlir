// Adds the sum of each column to %out, with the host code that launches it. No op here is tile's.
// column_sum.transform.mlir makes kernels of it, and docs/host-code.md has the commands.

!Matrix = tensor<?x?xbf16>
!Sums = tensor<?xf32>

func.func @column_sum(%x: !Matrix, %out: !Sums) -> !Sums {
  %sums = linalg.reduce ins(%x : !Matrix) outs(%out : !Sums) dimensions = [0] (%value: bf16, %sum: f32) {
    %wide = arith.extf %value : bf16 to f32
    %next = arith.addf %sum, %wide : f32
    linalg.yield %next : f32
  }
  return %sums : !Sums
}

// Prints the sums of 1,000 rows, each of which holds 0 to 4.
func.func @main() {
  %rows = arith.constant 1000 : index
  %width = arith.constant 5 : index
  %zero = arith.constant 0.0 : f32
  %host = memref.alloc(%rows, %width) : memref<?x?xbf16>
  scf.forall (%i, %j) in (%rows, %width) {
    %integer = arith.index_cast %j : index to i32
    %value = arith.sitofp %integer : i32 to bf16
    memref.store %value, %host[%i, %j] : memref<?x?xbf16>
  }
  %x = gpu.alloc(%rows, %width) : memref<?x?xbf16>
  %out = gpu.alloc(%width) : memref<?xf32>
  gpu.memcpy %x, %host : memref<?x?xbf16>, memref<?x?xbf16>
  gpu.memset %out, %zero : memref<?xf32>, f32

  %input = bufferization.to_tensor %x restrict : memref<?x?xbf16> to !Matrix
  %output = bufferization.to_tensor %out restrict writable : memref<?xf32> to !Sums
  %result = call @column_sum(%input, %output) : (!Matrix, !Sums) -> !Sums
  %sums = bufferization.to_buffer %result read_only : !Sums to memref<?xf32>

  %shown = memref.alloc(%width) : memref<?xf32>
  gpu.memcpy %shown, %sums : memref<?xf32>, memref<?xf32>
  %any = memref.cast %shown : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()
  gpu.dealloc %x : memref<?x?xbf16>
  gpu.dealloc %out : memref<?xf32>
  memref.dealloc %host : memref<?x?xbf16>
  memref.dealloc %shown : memref<?xf32>
  return
}

func.func private @printMemrefF32(memref<*xf32>) attributes {llvm.emit_c_interface}
