// Each argument of gpu.printf is passed at the width that its conversion reads.

// RUN: split-file --leading-lines %s %t
// RUN: tile-run %t/widths.mlir --device=cpu | FileCheck %s --match-full-lines
// RUN: tile-opt %t/refused.mlir --split-input-file --verify-diagnostics --tile-to-nvvm=chip=sm_90 -o /dev/null

//--- widths.mlir
gpu.module @m {
  gpu.func @k() kernel {
    %true = arith.constant true
    %byte = arith.constant -5 : i8
    %short = arith.constant -300 : i16
    %word = arith.constant -7 : i32
    %large = arith.constant 5000000000 : index
    %letter = arith.constant 65 : i8
    %half = arith.constant 1.5 : f16
    %single = arith.constant 0.25 : f32
    %double = arith.constant 2.0 : f64
    %unsigned = builtin.unrealized_conversion_cast %byte : i8 to ui8
    // CHECK: 1 -5 -300 fb 251 A 100%
    gpu.printf "%d %d %i %x %d %c 100%%\n", %true, %byte, %short, %byte, %unsigned, %letter : i1, i8, i16, i8, ui8, i8
    // CHECK-NEXT: 5000000000 -7 -7 5000000000
    gpu.printf "%d %ld %d %zu\n", %large, %word, %word, %large : index, i32, i32, index
    // CHECK-NEXT: -5 1.50 0.25 2
    gpu.printf "%d %.2f %g %lg\n", %byte, %half, %single, %double : i8, f16, f32, f64
    gpu.return
  }
}

//--- refused.mlir
gpu.module @m {
  gpu.func @k(%x: f32) kernel {
    // expected-error @+1 {{cannot print argument 0 of type 'f32' with %d}}
    gpu.printf "%d", %x : f32
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: i32) kernel {
    // expected-error @+1 {{has fewer arguments than its format reads}}
    gpu.printf "%*d", %x : i32
    gpu.return
  }
}
