// A host compiler's own matrix code, joined to tiles by fragments. For sm_80 and later.
//
// For each batch, takes the product P = A Bᵀ with mma.sync, saves the maximum of each row of P, and adds P into %sum.
// A row of the accumulator lies in one warp, so its maximum takes shuffles only: no workgroup memory, and no barrier.
// Grid: ceil(rows / 64), batches.

// mma.sync takes its left operand in the layout of its accumulator. Every warp holds all of the right one.
#left = #tile.layout<mma_sync 64x16 warps 4x1>
#right = #tile.layout<[t8:4, r2:4], [r2:1, t4:1, r2:2]>
!Left = tensor<64x16xf16, #left>
!Right = tensor<16x16xf16, #right>
!Product = tensor<64x16xf32, #left>

!A = memref<?x?x?xf16>     // batch, row, depth
!B = memref<?x16x?xf16>    // batch, column, depth
!Peaks = memref<?x?xf32>   // batch, row
!Sum = memref<?x16xf32>    // row, column

gpu.module @example {
  gpu.func @mma_row_max(%a_arg: !A, %b_arg: !B, %peaks_arg: !Peaks, %sum_arg: !Sum)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %a, %b, %peaks, %sum = memref.distinct_objects %a_arg, %b_arg, %peaks_arg, %sum_arg : !A, !B, !Peaks, !Sum
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %c16 = arith.constant 16 : index
    %c64 = arith.constant 64 : index
    %zeros = arith.constant dense<0.0> : vector<2x2xf32>
    %block = gpu.block_id x
    %batch = gpu.block_id y
    %row = arith.muli %block, %c64 : index
    %depth = memref.dim %a, %c2 : !A

    // One instruction covers 8 columns, so there are two accumulators.
    %low, %high = scf.for %k = %c0 to %depth step %c16 iter_args(%acc0 = %zeros, %acc1 = %zeros)
        -> (vector<2x2xf32>, vector<2x2xf32>) {
      %left = tile.load %a[%batch, %row, %k] : !Left, !A
      %right = tile.load %b[%batch, %c0, %k] : !Right, !B
      %lhs = tile.to_fragment %left : !Left -> vector<4x2xf16>
      %rhs = tile.to_fragment %right : !Right -> vector<2x2x2xf16>
      %rhs0 = vector.extract %rhs[0] : vector<2x2xf16> from vector<2x2x2xf16>
      %rhs1 = vector.extract %rhs[1] : vector<2x2xf16> from vector<2x2x2xf16>
      %next0 = nvgpu.mma.sync (%lhs, %rhs0, %acc0) {mmaShape = [16, 8, 16]}
          : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
      %next1 = nvgpu.mma.sync (%lhs, %rhs1, %acc1) {mmaShape = [16, 8, 16]}
          : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
      scf.yield %next0, %next1 : vector<2x2xf32>, vector<2x2xf32>
    }
    %both = vector.shuffle %low, %high [0, 1, 2, 3] : vector<2x2xf32>, vector<2x2xf32>
    %product = tile.from_fragment %both : vector<4x2xf32> -> !Product

    %peak = tile.reduce max %product axis(1) nan(propagate) : !Product -> tensor<64xf32>
    tile.store %peak, %peaks[%batch, %row] : tensor<64xf32>, !Peaks
    tile.atomic_rmw add %product, %sum[%row, %c0] order(relaxed) : !Product, !Sum
    gpu.return
  }
}
