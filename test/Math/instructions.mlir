// RUN: env CUDA_ROOT=/nonexistent tile-compile %s --target=sm_90 | FileCheck %s --check-prefix=PTX --implicit-check-not=call --implicit-check-not=bra
// RUN: tile-compile %s --target=gfx942 | FileCheck %s --check-prefix=GCN --implicit-check-not=s_swappc --implicit-check-not=s_cbranch

gpu.module @m {
  // PTX-LABEL: .entry accurate
  // PTX: ld.global
  // PTX-COUNT-7: {{^}}{{.}}{{max|min|fma|sub|shl}}.
  // PTX-NEXT: ex2.approx.ftz.f32
  // PTX-NEXT: mul
  // PTX-NEXT: st.global
  // GCN-LABEL: {{^}}accurate:
  // GCN: v_exp_f32
  gpu.func @accurate(%m: memref<f32>) kernel {
    %x = memref.load %m[] : memref<f32>
    %y = math.exp %x : f32
    memref.store %y, %m[] : memref<f32>
    gpu.return
  }

  // PTX-LABEL: .entry approximate
  // PTX: ld.global
  // PTX-NEXT: mul
  // PTX-NEXT: ex2.approx.ftz.f32
  // PTX-NEXT: tanh.approx.f32
  // PTX-NEXT: lg2.approx.ftz.f32
  // PTX-NEXT: rsqrt.approx.ftz.f32
  // PTX-NEXT: st.global
  // GCN-LABEL: {{^}}approximate:
  // GCN: v_exp_f32
  // GCN: v_rcp_f32
  // GCN: v_log_f32
  // GCN: v_rsq_f32
  gpu.func @approximate(%m: memref<f32>) kernel {
    %x = memref.load %m[] : memref<f32>
    %a = math.exp %x fastmath<afn> : f32
    %b = math.tanh %a fastmath<fast> : f32
    %c = math.log2 %b fastmath<afn> : f32
    %d = math.rsqrt %c fastmath<afn> : f32
    memref.store %d, %m[] : memref<f32>
    gpu.return
  }
}
