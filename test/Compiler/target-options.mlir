// A program is compiled with the options of its modules' targets for the chip.

// RUN: rm -rf %t && split-file --leading-lines %s %t && cd %t
// RUN: tile-compile linked.mlir --target=sm_90 | FileCheck %s --check-prefix=PTX
// RUN: tile-compile linked.mlir --target=gfx942 | FileCheck %s --check-prefix=GCN
// RUN: %python -c "import numpy; numpy.save('out.npy', numpy.int32(0))"
// RUN: tile-run linked.mlir --device=cpu --target=sm_90 --arg=out.npy | FileCheck %s --check-prefix=CPU
// RUN: not tile-compile linked.mlir 2>&1 | FileCheck %s --check-prefix=AMBIGUOUS
// RUN: not tile-compile linked.mlir --target=sm_80 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: not tile-compile linked.mlir --target=sm_120 2>&1 | FileCheck %s --check-prefix=DIFFERENT
// RUN: tile-compile unoptimised.mlir --emit=llvm | FileCheck %s --check-prefix=O0
// RUN: not tile-compile flag.mlir 2>&1 | FileCheck %s --check-prefix=FLAG
// RUN: %if ptxas %{ not tile-compile ptxas.mlir --emit=bin 2>&1 | FileCheck %s --check-prefix=PTXAS %}

// PTX: 1007
// GCN: .amdhsa_code_object_version 6
// GCN: 0x24ba
// CPU: 1007
// AMBIGUOUS: do not name one supported chip; give --target
// MISSING: error: cannot read the library "missing.bc"
// DIFFERENT: one program is compiled with one set

//--- nvidia.ll
define i32 @helper() {
  ret i32 1007
}

//--- amd.ll
@__oclc_ISA_version = external addrspace(4) constant i32
define i32 @helper() {
  %version = load i32, ptr addrspace(4) @__oclc_ISA_version
  ret i32 %version
}

//--- linked.mlir
gpu.module @m [#nvvm.target<chip = "sm_80", O = 1, link = ["missing.bc"]>,
               #nvvm.target<chip = "sm_90", link = ["nvidia.ll"]>,
               #rocdl.target<chip = "gfx942", link = ["amd.ll"]>] {
  func.func private @helper() -> i32
  gpu.func @k(%out: memref<i32>) kernel {
    %x = func.call @helper() : () -> i32
    memref.store %x, %out[] : memref<i32>
    gpu.return
  }
}

//--- unoptimised.mlir
gpu.module @m [#nvvm.target<chip = "sm_90", O = 0, flags = {ftz}>] {
  gpu.func @k() kernel {
    // O0: alloca
    // O0: "nvvm-reflect-ftz", i32 1
    %unused = memref.alloca() : memref<i32>
    %x = arith.constant 1 : i32
    memref.store %x, %unused[] : memref<i32>
    gpu.return
  }
}

//--- flag.mlir
// FLAG: flag.mlir:[[@LINE+1]]:1: error: this module's target has the flag "unheard_of"
gpu.module @m [#nvvm.target<chip = "sm_90", flags = {unheard_of}>] {}

//--- ptxas.mlir
// PTXAS: Unknown option '-unheard-of'
gpu.module @m [#nvvm.target<chip = "sm_90", flags = {"ptxas-cmd-options" = ["-O2", "--unheard-of"]}>] {}
