// The f32 add flushes subnormals in global memory, which matters only to an operand below 2^-100.

// RUN: tile-compile %s --target=sm_90 | FileCheck %s
// RUN: tile-compile %s --target=sm_90 | FileCheck %s --check-prefix=RARE

// CHECK-LABEL: .entry k(
// CHECK: setp.{{.*}}.f32 {{.*}}, 0f0D800000
// CHECK: red.relaxed.gpu.global.add.v4.f32

// RARE: atom.relaxed.gpu.global.cas.b32

gpu.module @m {
  gpu.func @k(%v: vector<4xf32>, %p: !llvm.ptr<1>) kernel {
    tile.atomic_rmw add %v, %p order(relaxed) align(16) : vector<4xf32>, !llvm.ptr<1>
    gpu.return
  }
}
