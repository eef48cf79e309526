// Quantises each row of 512 f16 values to i8, with the scale that takes its largest magnitude to 127.
// Grid: ceil(rows / 4).

!Half = tensor<4x512xf16>
!Wide = tensor<4x512xf32>
!Bytes = tensor<4x512xi8>
!Rows = tensor<4xf32>

gpu.module @example {
  gpu.func @quantize_rows(%x: memref<?x512xf16>, %codes: memref<?x512xi8>, %scales: memref<?xf32>)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %largest_code = arith.constant dense<127.0> : !Rows
    // A floor under the maximum, so that a row of zeros does not divide by zero.
    %floor = arith.constant dense<1.0e-12> : !Rows
    %block = gpu.block_id x
    %row = arith.muli %block, %c4 : index

    %half = tile.load %x[%row, %c0] : !Half, memref<?x512xf16>
    %peak = tile.reduce absmax %half axis(1) init(%floor) nan(propagate) : !Half -> !Rows
    %scale = arith.divf %peak, %largest_code : !Rows
    %steps = tile.broadcast %scale axis(1) : !Rows -> !Wide
    %wide = arith.extf %half : !Half to !Wide
    %scaled = arith.divf %wide, %steps : !Wide
    %rounded = math.roundeven %scaled : !Wide
    %bytes = arith.fptosi %rounded : !Wide to !Bytes
    tile.store %bytes, %codes[%row, %c0] : !Bytes, memref<?x512xi8>
    tile.store %scale, %scales[%row] : !Rows, memref<?xf32>
    gpu.return
  }
}
