// RUN: tile-compile %s --target=sm_89 | FileCheck %s --check-prefix=PTX
// RUN: tile-compile %s --target=gfx942 | FileCheck %s --check-prefix=FNUZ
// RUN: tile-compile %s --target=gfx950 | FileCheck %s --check-prefix=OCP
// RUN: tile-compile %s --target=gfx1201 | FileCheck %s --check-prefix=OCP
// RUN: tile-compile %s --target=sm_80 | FileCheck %s --check-prefix=NONE
// RUN: tile-compile %s --target=gfx1100 | FileCheck %s --check-prefix=NONE

// Neither an older PTX version nor a second target that reads the other formats may get the instructions.
// RUN: sed 's/module @m/& [#nvvm.target<chip = "sm_89", features = "+ptx78">]/' %s \
// RUN:   | tile-opt --tile-to-nvvm | FileCheck %s --check-prefix=NONE
// RUN: sed 's/module @m/& [#rocdl.target<chip = "gfx942">, #rocdl.target<chip = "gfx950">]/' %s \
// RUN:   | tile-opt --tile-to-rocdl | FileCheck %s --check-prefix=NONE

// NONE-NOT: {{e4m3x2|e5m2x2|cvt.pk}}
// NONE: fnuz
// NONE-NOT: {{e4m3x2|e5m2x2|cvt.pk}}

// PTX: .version 8.1
gpu.module @m {
  // Each thread converts four elements, two at a time.
  // PTX-LABEL: .entry ocp
  // PTX-COUNT-2: cvt.rn.satfinite.e4m3x2.f32
  // PTX-COUNT-2: cvt.rn.f16x2.e5m2x2
  // PTX-NOT: {{e4m3x2|e5m2x2}}
  // OCP-LABEL: ocp:
  // OCP-COUNT-2: v_cvt_pk_fp8_f32
  // OCP-COUNT-2: v_cvt_pk_f32_bf8
  // OCP-NOT: v_cvt_pk
  // FNUZ-LABEL: ocp:
  // FNUZ-NOT: v_cvt_pk
  gpu.func @ocp(%wide: memref<256xf32>, %out: memref<256xf8E4M3FN>, %in: memref<256xf8E5M2>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %x = tile.load %wide[%c0] : tensor<256xf32>, memref<256xf32>
    %narrowed = tile.truncf_sat %x : tensor<256xf32> to tensor<256xf8E4M3FN>
    tile.store %narrowed, %out[%c0] : tensor<256xf8E4M3FN>, memref<256xf8E4M3FN>
    %y = tile.load %in[%c0] : tensor<256xf8E5M2>, memref<256xf8E5M2>
    %widened = arith.extf %y : tensor<256xf8E5M2> to tensor<256xf32>
    tile.store %widened, %wide[%c0] : tensor<256xf32>, memref<256xf32>
    gpu.return
  }

  // FNUZ-LABEL: fnuz:
  // FNUZ: v_cvt_pk_bf8_f32
  gpu.func @fnuz(%x: f32, %out: memref<f8E5M2FNUZ>) kernel {
    %narrowed = arith.truncf %x : f32 to f8E5M2FNUZ
    memref.store %narrowed, %out[] : memref<f8E5M2FNUZ>
    gpu.return
  }
}
