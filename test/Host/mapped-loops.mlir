// Each iteration of a mapped loop runs once, whatever the launch. Every kernel here counts its visits.

// REQUIRES: runner
// RUN: tile-opt %s --tile-forall-to-launch=threads=4,3 --tile-program-to-llvm="chip=sm_90 format=source" | %{run_host} | FileCheck %s
// RUN: tile-opt %s --tile-program-to-llvm="chip=gfx1100 format=source" | %{run_host} | FileCheck %s

!Counts = memref<3x7xi32>

func.func @show(%counts: !Counts) {
  %zero = arith.constant 0 : i32
  %any = memref.cast %counts : !Counts to memref<*xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  linalg.fill ins(%zero : i32) outs(%counts : !Counts)
  return
}
func.func private @printMemrefI32(memref<*xi32>) attributes {llvm.emit_c_interface}

func.func @visit(%rows: index, %columns: index, %counts: !Counts) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32

  scf.forall (%i) in (%rows) {
    scf.forall (%j) = (1) to (%columns) step (2) {
      %t = tensor.splat %one : tensor<i32>
      tile.atomic_rmw add %t, %counts[%i, %j] order(relaxed) : tensor<i32>, !Counts
    } {mapping = [#gpu.block<x>]}
  } {mapping = [#gpu.block<z>]}
  call @show(%counts) : (!Counts) -> ()

  // The second loop reads what other threads wrote in the first.
  scf.forall (%i) in (%rows) {
    scf.forall (%j) in (%columns) {
      %old = memref.atomic_rmw addi %one, %counts[%i, %j] : (i32, !Counts) -> i32
    } {mapping = [#gpu.thread<y>]}
    scf.forall (%j) = (%c2) to (%columns) step (%c1) {
      %old = memref.load %counts[%i, %j] : !Counts
      %new = arith.addi %old, %old : i32
      memref.store %new, %counts[%i, %j] : !Counts
    } {mapping = [#gpu.thread<x>]}
  } {mapping = [#gpu.block<y>]}
  call @show(%counts) : (!Counts) -> ()

  gpu.launch blocks(%bx, %by, %bz) in (%gw = %c2, %gh = %c2, %gd = %c1) threads(%tx, %ty, %tz) in (%bw = %c2, %bh = %c1, %bd = %c2) {
    scf.forall (%i) in (%rows) {
      scf.forall (%j, %k) in (%columns, 3) {
        %old = memref.atomic_rmw addi %one, %counts[%i, %j] : (i32, !Counts) -> i32
      } {mapping = [#gpu.thread<linear_dim_0>, #gpu.thread<linear_dim_1>]}
    } {mapping = [#gpu.block<x>]}
    gpu.terminator
  }
  call @show(%counts) : (!Counts) -> ()
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %zero = arith.constant 0 : i32
  %counts = gpu.alloc host_shared () : !Counts
  gpu.memset %counts, %zero : !Counts, i32
  // CHECK-COUNT-3: [0, 1, 0, 1, 0, 1, 0]
  // CHECK-COUNT-3: [1, 1, 2, 2, 2, 2, 0]
  // CHECK-COUNT-3: [3, 3, 3, 3, 3, 3, 0]
  call @visit(%c3, %c6, %counts) : (index, index, !Counts) -> ()
  // CHECK-COUNT-9: [0, 0, 0, 0, 0, 0, 0]
  call @visit(%c0, %c6, %counts) : (index, index, !Counts) -> ()
  return
}
