// RUN: stats-opt %s --stats-to-tile | FileCheck %s --check-prefix=TILE
// RUN: stats-opt %s --stats-to-nvvm=chip=sm_90 | mlir-translate --mlir-to-llvmir \
// RUN:   | llc -mtriple=nvptx64 -mcpu=sm_90 | FileCheck %s --check-prefix=PTX --implicit-check-not=.extern
// RUN: not stats-opt %s --stats-to-nvvm=chip=sm_80 2>&1 | FileCheck %s --check-prefix=REFUSED

// TILE-LABEL: @count_negative
// TILE: %[[SUM:.*]] = tile.group_reduce add %{{.*}} over(warp)
// TILE: %[[LEADER:.*]] = tile.elect
// TILE: tile.atomic_rmw add %[[SUM]], %{{.*}} if %[[LEADER]] order(relaxed) scope(cluster) : i32, !llvm.ptr<1>

// PTX-LABEL: .func count_negative
// PTX: redux.sync.add.s32
// PTX: red.relaxed.cluster.global.add.u32

// REFUSED: tally.mlir:[[#@LINE+4]]:3: error: {{.*}} sm_80 has no clusters
func.func @count_negative(%counter: !stats.counter, %x: f32) {
  %zero = arith.constant 0.0 : f32
  %negative = arith.cmpf olt, %x, %zero : f32
  stats.tally %counter if %negative scope cluster
  return
}

// Every thread-level op goes the same way, with scratch and rare paths too.
// PTX-LABEL: .func add_block_maximum
// PTX: bar.sync
// PTX: atom.acq_rel.gpu.global.add.f32
func.func @add_block_maximum(%total: !llvm.ptr<1>, %x: vector<2xf32>) {
  %most = tile.group_reduce max %x over(block) nan(ignore) : vector<2xf32>
  %zero = arith.constant 0 : i32
  %first = llvm.extractelement %most[%zero : i32] : vector<2xf32>
  tile.atomic_rmw add %first, %total order(acq_rel) : f32, !llvm.ptr<1>
  return
}
