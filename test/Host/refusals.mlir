// RUN: tile-opt %s --tile-forall-to-launch --tile-embed-kernels=chip=sm_90 --split-input-file --verify-diagnostics

func.func @on_tensors(%t: tensor<8xf32>) {
  // expected-error@+1 {{must be bufferized first; run --tile-bufferize}}
  %r = scf.forall (%i) in (8) shared_outs(%o = %t) -> tensor<8xf32> {
    scf.forall.in_parallel {}
  } {mapping = [#gpu.block<x>]}
  return
}

// -----

func.func @triangle() {
  scf.forall (%i) in (8) {
    // expected-error@+1 {{has bounds that depend on the loop around it}}
    scf.forall (%j) in (%i) {
      gpu.barrier
    } {mapping = [#gpu.block<x>]}
  } {mapping = [#gpu.block<y>]}
  return
}

// -----

func.func @one_axis_twice() {
  scf.forall (%i) in (8) {
    // expected-error@+1 {{is mapped to an axis that a loop around it has divided already}}
    scf.forall (%j) in (8) {
      gpu.barrier
    } {mapping = [#gpu.block<x>]}
  } {mapping = [#gpu.block<x>]}
  return
}

// -----

gpu.module @m {
  gpu.func @beside(%x: memref<8xindex>, %at: index) kernel {
    // expected-error@+1 {{may write memory beside a mapped loop}}
    memref.store %at, %x[%at] : memref<8xindex>
    // expected-note@+1 {{this is the loop}}
    scf.forall (%i) in (8) {
      memref.store %i, %x[%i] : memref<8xindex>
    } {mapping = [#gpu.block<x>]}
    gpu.return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k() kernel attributes {known_cluster_size = array<i32: 2, 1, 1>} {
      gpu.return
    }
  }
  func.func @other_clusters() {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    // expected-error@+1 {{has other clusters than its kernel's known_cluster_size of (2, 1, 1)}}
    gpu.launch_func @m::@k clusters in (%c4, %c1, %c1) blocks in (%c4, %c1, %c1) threads in (%c1, %c1, %c1)
    return
  }
}
