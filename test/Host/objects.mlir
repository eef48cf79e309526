// RUN: tile-opt %s --tile-program-to-llvm=chip=sm_90 | FileCheck %s --check-prefixes=CHECK,PTX
// RUN: %if lld %{ tile-opt %s --tile-program-to-llvm=chip=gfx942 | FileCheck %s --check-prefixes=CHECK,HSACO %}
// RUN: not tile-opt %s --tile-program-to-llvm="chip=sm_90 format=fatbin" 2>&1 | FileCheck %s --check-prefix=FORMAT
// FORMAT: unknown format 'fatbin'; give isa, bin or source

// A grid has at most 65,535 blocks along y, so they stride over any further iterations.
// RUN: tile-opt %s --tile-forall-to-launch --cse | FileCheck %s --check-prefix=LAUNCH
// LAUNCH: %[[HIGH:.*]] = arith.minui %arg0, %c65535
// LAUNCH: gpu.launch blocks{{.*}} = %[[HIGH]],
// LAUNCH: scf.for %{{.*}} = %block_id_y to %arg0 step %[[HIGH]]

// CHECK: llvm.func @clear
// CHECK: gpu.launch_func @clear_kernel::@clear_kernel
// PTX: gpu.binary @clear_kernel [#gpu.object<#nvvm.target<chip = "sm_90">, properties = {O = 3 : i32}, assembly = "{{.*}}.entry clear_kernel
// HSACO: gpu.binary @clear_kernel [#gpu.object<#rocdl.target<chip = "gfx942"{{.*}}>, bin = "\7FELF
func.func @clear(%rows: index, %x: memref<?x512xf32>) {
  %c0 = arith.constant 0 : index
  scf.forall (%row) in (%rows) {
    %zeros = arith.constant dense<0.0> : tensor<512xf32>
    tile.store %zeros, %x[%row, %c0] : tensor<512xf32>, memref<?x512xf32>
  } {mapping = [#gpu.block<y>]}
  return
}
