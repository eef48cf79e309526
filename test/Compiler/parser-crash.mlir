// MLIR 22's parser crashes on an array of `index`.

// RUN: split-file --leading-lines %s %t
// RUN: not tile-compile %t/plain.mlir --target=sm_90 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: not tile-opt %t/plain.mlir 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: not tile-compile %t/aliased.mlir --target=sm_90 2>&1 | FileCheck %s --check-prefix=ALIASED
// RUN: not tile-opt %t/aliased.mlir 2>&1 | FileCheck %s --check-prefix=ALIASED
// RUN: tile-opt %t/quoted.mlir | FileCheck %s --check-prefix=QUOTED

//--- plain.mlir
gpu.module @m {
  // PLAIN: plain.mlir:[[#@LINE+1]]:61: error: an array attribute cannot hold index; use i32 or i64
  gpu.func @k() kernel attributes {known_block_size = array<index: 64, 1, 1>} {
    gpu.return
  }
}

//--- aliased.mlir
!Size = index
!Extent = !Size
// ALIASED: aliased.mlir:[[#@LINE+1]]:41: error: an array attribute cannot hold index
module attributes {test.sizes = [array< !Extent: 1>]} {}

//--- quoted.mlir
// QUOTED: test.note = "\22 = array<index: 1>"
module attributes {test.note = "\" = array<index: 1>"} {} // = array<index: 1>
