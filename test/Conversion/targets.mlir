// The pipelines take their chip from a module's targets, and keep those.

// RUN: split-file --leading-lines %s %t
// RUN: tile-opt %t/nvidia.mlir --split-input-file --verify-diagnostics --tile-to-nvvm | FileCheck %s --check-prefix=NVIDIA
// RUN: tile-opt %t/amd.mlir --split-input-file --verify-diagnostics --tile-to-rocdl | FileCheck %s --check-prefix=AMD
// RUN: tile-opt %t/option.mlir --split-input-file --verify-diagnostics --tile-to-nvvm=chip=sm_90 | FileCheck %s --check-prefix=OPTION

//--- nvidia.mlir
// The oldest chip decides on the instructions.
// NVIDIA: gpu.module @several [
// NVIDIA-SAME: #nvvm.target<chip = "sm_90", features = "+ptx78">,
// NVIDIA-SAME: #nvvm.target<O = 1, chip = "sm_75", features = "+ptx78", flags = {fast, ftz}, link = ["rt.bc"]>]
// NVIDIA-NOT: redux
// NVIDIA: nvvm.shfl.sync
gpu.module @several [#nvvm.target<chip = "sm_90">, #nvvm.target<O = 1, chip = "sm_75", flags = {fast, ftz}, link = ["rt.bc"]>] {
  func.func @sum(%v: i32) -> i32 {
    %r = tile.group_reduce add %v over(warp) : i32
    return %r : i32
  }
}

// NVIDIA: gpu.module @own [#nvvm.target<chip = "sm_80", features = "+ptx83">]
// NVIDIA: nvvm.redux.sync
gpu.module @own [#nvvm.target<chip = "sm_80", features = "+ptx83">] {
  func.func @sum(%v: i32) -> i32 {
    %r = tile.group_reduce add %v over(warp) : i32
    return %r : i32
  }
}

// -----

// expected-error @+1 {{lowered for sm_90 cannot be compiled for this module's target #rocdl.target<chip = "gfx942">}}
gpu.module @both [#nvvm.target<chip = "sm_90">, #rocdl.target<chip = "gfx942">] {}

// -----

// expected-error @+1 {{no chip is given}}
gpu.module @none {}

// -----

// expected-error @+1 {{gfx942 is not an NVIDIA chip}}
gpu.module @other [#rocdl.target<chip = "gfx942">] {}

// -----

// expected-error @+1 {{has the triple nvptx-nvidia-cuda}}
gpu.module @narrow [#nvvm.target<triple = "nvptx-nvidia-cuda", chip = "sm_90">] {}

//--- amd.mlir
// AMD: gpu.module @twins [
// AMD-SAME: #rocdl.target<chip = "gfx1100", abi = "500", flags = {daz, no_wave64}>,
// AMD-SAME: #rocdl.target<chip = "gfx1151", flags = {no_wave64}>]
gpu.module @twins [#rocdl.target<chip = "gfx1100", abi = "500", flags = {daz}>, #rocdl.target<chip = "gfx1151">] {}

// -----

// expected-error @+1 {{give that target a gpu.module of its own}}
gpu.module @families [#rocdl.target<chip = "gfx942">, #rocdl.target<chip = "gfx90a">] {}

// -----

// expected-error @+1 {{asks for another wave size}}
gpu.module @flag [#rocdl.target<chip = "gfx1100", flags = {wave64}>] {}

// -----

// expected-error @+1 {{asks for another wave size}}
gpu.module @feature [#rocdl.target<chip = "gfx1100", features = "+wavefrontsize64">] {}

// -----

// expected-error @+1 {{has abi = "400"}}
gpu.module @old [#rocdl.target<chip = "gfx942", abi = "400">] {}

//--- option.mlir
// OPTION: gpu.module @unnamed [#nvvm.target<O = 0, chip = "sm_90", features = "+ptx78">]
gpu.module @unnamed [#nvvm.target<O = 0, features = "+ptx60">] {}

// OPTION: gpu.module @later [#nvvm.target<chip = "sm_120", features = "+ptx87">, #nvvm.target<chip = "sm_90", features = "+ptx78">]
gpu.module @later [#nvvm.target<chip = "sm_120">] {}

// -----

// expected-error @+1 {{lowered for sm_90 cannot be compiled for this module's target #nvvm.target<chip = "sm_80">}}
gpu.module @earlier [#nvvm.target<chip = "sm_80">] {}
