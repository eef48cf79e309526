// Outlining gives both launches one kernel name, and each a copy of the table.

// RUN: tile-opt %s --gpu-kernel-outlining -o %t
// RUN: tile-compile %t --target=sm_90 | FileCheck %s --check-prefix=PTX
// RUN: tile-run %t --device=cpu --kernel=host_kernel | FileCheck %s --check-prefix=FIRST
// RUN: tile-run %t --device=cpu --kernel=host_kernel_0 | FileCheck %s --check-prefix=SECOND

// PTX: .entry host_kernel(
// PTX: .entry host_kernel_0(
// FIRST: first 10
// SECOND: second 20

memref.global constant @table : memref<2xi32, 1> = dense<[10, 20]>

func.func @host() {
  %n = arith.constant 1 : index
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
    %table = memref.get_global @table : memref<2xi32, 1>
    %x = memref.load %table[%g] : memref<2xi32, 1>
    gpu.printf "first %d\n", %x : i32
    gpu.terminator
  }
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
    %table = memref.get_global @table : memref<2xi32, 1>
    %x = memref.load %table[%j] : memref<2xi32, 1>
    gpu.printf "second %d\n", %x : i32
    gpu.terminator
  }
  return
}
