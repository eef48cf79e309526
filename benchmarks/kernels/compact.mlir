// Keeps the odd values, in any order. Each block reserves room for its own with one atomic.

!Vector = memref<${LENGTH}xi32>
!Tile = tensor<${TILE}xi32>

gpu.module @benchmark {
  gpu.func @compact(%x_arg: !Vector, %out_arg: !Vector, %count_arg: memref<1xi32>)
      kernel attributes {known_block_size = array<i32: ${THREADS}, 1, 1>} {
    %x, %out, %count = memref.distinct_objects %x_arg, %out_arg, %count_arg : !Vector, !Vector, memref<1xi32>
    %c0 = arith.constant 0 : index
    %tile = arith.constant ${TILE} : index
    %ones = arith.constant dense<1> : !Tile
    %block = gpu.block_id x
    %start = arith.muli %block, %tile : index
    %values = tile.load %x[%start] align(16) in_bounds : !Tile, !Vector
    %odd = arith.andi %values, %ones : !Tile
    %keep = arith.cmpi eq, %odd, %ones : !Tile
    %kept = tile.reduce add %odd axis(0) : !Tile -> tensor<i32>
    %first = tile.atomic_rmw add %kept, %count[%c0] order(relaxed) : tensor<i32>, memref<1xi32>
    %ranks = tile.scan add %odd axis(0) exclusive : !Tile
    %firsts = tile.broadcast %first axis(0) : tensor<i32> -> !Tile
    %places = arith.addi %firsts, %ranks : !Tile
    tile.store %values, %out[%places : !Tile] if %keep in_bounds : !Tile, !Vector
    gpu.return
  }
}
