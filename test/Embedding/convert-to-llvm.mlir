// Upstream's conversions lower legalised tile ops for the chip of the module's target.

// REQUIRES: plugin
// DEFINE: %{mlir-opt} = mlir-opt --load-dialect-plugin=%{plugin}

// RUN: tile-opt %s --tile-legalize=chip=sm_90 --tile-allocate-scratch=chip=sm_90 --convert-scf-to-cf -o %t.nvidia
// RUN: %{mlir-opt} %t.nvidia --nvvm-attach-target=chip=sm_90 --convert-gpu-to-nvvm \
// RUN:   | FileCheck %s --check-prefixes=CHECK,NVVM --implicit-check-not=tile.
// RUN: %{mlir-opt} %t.nvidia --pass-pipeline='builtin.module(nvvm-attach-target{chip=sm_90}, gpu.module(convert-to-llvm{dynamic}))' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,NVVM --implicit-check-not=tile.
// RUN: %{mlir-opt} %t.nvidia --pass-pipeline='builtin.module(nvvm-attach-target{chip=sm_90}, gpu.module(convert-to-llvm{dynamic allow-pattern-rollback=false}))' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,NVVM --implicit-check-not=tile.

// RUN: tile-opt %s --tile-legalize=chip=gfx942 --tile-allocate-scratch=chip=gfx942 --convert-scf-to-cf \
// RUN:   | %{mlir-opt} --rocdl-attach-target=chip=gfx942 --convert-gpu-to-rocdl=chipset=gfx942 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,ROCDL --implicit-check-not=tile.

// RUN: not %{mlir-opt} %t.nvidia --convert-gpu-to-nvvm 2>&1 | FileCheck %s --check-prefix=NO-TARGET
// NO-TARGET: error: {{.*}} needs a gpu.module with one #nvvm.target or #rocdl.target
// RUN: not %{mlir-opt} %t.nvidia --nvvm-attach-target=chip=sm_75 --convert-gpu-to-nvvm 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OTHER-CHIP
// OTHER-CHIP: error: 'tile.hw.redux' op has not been legalised for sm_75

gpu.module @kernels {
  // CHECK: llvm.func @before({{.*}}convergent
  func.func @before(%total: !llvm.ptr<1>, %v: i32) {
    func.call @add_up(%total, %v) : (!llvm.ptr<1>, i32) -> ()
    return
  }

  // CHECK: llvm.func @add_up({{.*}}convergent
  // NVVM: nvvm.redux.sync add
  // NVVM: llvm.inline_asm {{.*}}atom.release.gpu.global.add.u32
  // ROCDL: rocdl.update.dpp
  // ROCDL: llvm.atomicrmw add {{.*}} syncscope("agent")
  func.func @add_up(%total: !llvm.ptr<1>, %v: i32) attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
    %sum = tile.group_reduce add %v over(block) : i32
    tile.atomic_rmw add %sum, %total order(release) : i32, !llvm.ptr<1>
    return
  }

  // CHECK: llvm.func @after({{.*}}convergent
  func.func @after(%total: !llvm.ptr<1>, %v: i32) {
    func.call @add_up(%total, %v) : (!llvm.ptr<1>, i32) -> ()
    return
  }
}
