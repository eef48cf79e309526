// Copies the values above %threshold to the start of %out, in any order, and adds their number to %count. Each warp
// reserves room with one atomic. It is all at thread level, so it works for any block size and either warp size.
// Launch: a thread for each value, or more.

gpu.module @example {
  gpu.func @compact(%x: memref<?xf32>, %threshold: f32, %out: memref<?xf32>, %count: memref<i64>) kernel {
    %c0 = arith.constant 0 : index
    %one = arith.constant 1 : i64
    %first_lane = arith.constant 0 : i32
    %place = gpu.global_id x
    %length = memref.dim %x, %c0 : memref<?xf32>

    // Threads past the end stay for the ballot, which the whole warp must reach.
    %exists = arith.cmpi ult, %place, %length : index
    %value = scf.if %exists -> f32 {
      %loaded = memref.load %x[%place] : memref<?xf32>
      scf.yield %loaded : f32
    } else {
      scf.yield %threshold : f32
    }
    %keep = arith.cmpf ogt, %value, %threshold : f32
    %keepers = tile.ballot %keep

    %kept = math.ctpop %keepers : i64
    %is_leader = tile.elect
    %reserved = tile.atomic_rmw add %kept, %count[] if %is_leader order(relaxed) : i64, memref<i64>
    %start = tile.shuffle idx %reserved, %first_lane : i64

    scf.if %keep {
      %lane_index = gpu.lane_id
      %lane = arith.index_cast %lane_index : index to i64
      %own_bit = arith.shli %one, %lane : i64
      %lower_lanes = arith.subi %own_bit, %one : i64
      %lower_keepers = arith.andi %keepers, %lower_lanes : i64
      %rank = math.ctpop %lower_keepers : i64
      %slot_number = arith.addi %start, %rank : i64
      %slot = arith.index_cast %slot_number : i64 to index
      memref.store %value, %out[%slot] : memref<?xf32>
    }
    gpu.return
  }
}
