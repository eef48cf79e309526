// The result is upstream's, whatever the order of rewriting.

// RUN: tile-opt %s --convert-scf-to-cf --canonicalize=region-simplify=disabled -o %t.upstream
// RUN: tile-opt %s --tile-flatten-control-flow --canonicalize=region-simplify=disabled | diff %t.upstream -

func.func @nested(%m: memref<?xi32>, %n: index, %p: i1, %v: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %v) -> i32 {
    scf.if %p {
      memref.store %v, %m[%i] : memref<?xi32>
    }
    %next = scf.while (%x = %so_far) : (i32) -> i32 {
      %seen = memref.load %m[%i] : memref<?xi32>
      %again = arith.cmpi ne, %seen, %x : i32
      scf.condition(%again) %seen : i32
    } do {
    ^bb0(%x: i32):
      scf.yield %x : i32
    }
    scf.yield %next : i32
  }
  scf.index_switch %n
  case 3 {
    scf.execute_region {
      memref.store %sum, %m[%c0] : memref<?xi32>
      scf.yield
    }
    scf.yield
  }
  default {
  }
  return %sum : i32
}

func.func @parallel(%m: memref<?xi32>, %n: index, %p: i1, %v: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.forall (%i) in (%n) {
    scf.if %p {
      memref.store %v, %m[%i] : memref<?xi32>
    }
  }
  %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init(%v) -> i32 {
    %x = memref.load %m[%i] : memref<?xi32>
    scf.reduce(%x : i32) {
    ^bb0(%a: i32, %b: i32):
      %both = arith.addi %a, %b : i32
      scf.reduce.return %both : i32
    }
  }
  return %sum : i32
}
