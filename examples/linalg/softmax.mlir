// The softmax of each row, computed in f32, with the host code that launches it. No op here is tile's.
// softmax.transform.mlir makes a kernel of it, and docs/host-code.md has the commands.

!Matrix = tensor<?x?xbf16>
!Wide = tensor<?x?xf32>
!Buffer = memref<?x?xbf16>

func.func @softmax(%x: !Matrix, %out: !Matrix) -> !Matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : !Matrix
  %width = tensor.dim %x, %c1 : !Matrix
  %empty = tensor.empty(%rows, %width) : !Wide
  %wide = linalg.copy ins(%x : !Matrix) outs(%empty : !Wide) -> !Wide
  %shares = linalg.softmax dimension(1) ins(%wide : !Wide) outs(%empty : !Wide) -> !Wide
  %result = linalg.copy ins(%shares : !Wide) outs(%out : !Matrix) -> !Matrix
  return %result : !Matrix
}

// Prints the softmax of three rows of five. Row i holds 0, i, 2 i and so on.
func.func @main() {
  %rows = arith.constant 3 : index
  %width = arith.constant 5 : index
  %host = memref.alloc(%rows, %width) : !Buffer
  scf.forall (%i, %j) in (%rows, %width) {
    %product = arith.muli %i, %j : index
    %integer = arith.index_cast %product : index to i32
    %value = arith.sitofp %integer : i32 to bf16
    memref.store %value, %host[%i, %j] : !Buffer
  }
  %x = gpu.alloc(%rows, %width) : !Buffer
  %out = gpu.alloc(%rows, %width) : !Buffer
  gpu.memcpy %x, %host : !Buffer, !Buffer

  %input = bufferization.to_tensor %x restrict : !Buffer to !Matrix
  %output = bufferization.to_tensor %out restrict writable : !Buffer to !Matrix
  %result = call @softmax(%input, %output) : (!Matrix, !Matrix) -> !Matrix
  %shares = bufferization.to_buffer %result read_only : !Matrix to !Buffer

  gpu.memcpy %host, %shares : !Buffer, !Buffer
  %any = memref.cast %host : !Buffer to memref<*xbf16>
  call @printMemrefBF16(%any) : (memref<*xbf16>) -> ()
  gpu.dealloc %x : !Buffer
  gpu.dealloc %out : !Buffer
  memref.dealloc %host : !Buffer
  return
}

func.func private @printMemrefBF16(memref<*xbf16>) attributes {llvm.emit_c_interface}
