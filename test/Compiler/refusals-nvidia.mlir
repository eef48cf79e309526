// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-to-nvvm=chip=sm_80

gpu.module @m {
  gpu.func @k(%n: i128) kernel {
    // expected-error @+1 {{takes integers of at most 64 bits on sm_80}}
    %r = arith.sitofp %n : i128 to f32
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{a kernel for sm_80 cannot take an 'i24'}}
  gpu.func @k(%n: i24) kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{arguments take 4112 bytes, but sm_80 allows 4096}}
  gpu.func @k(%n: i8, %v: vector<1024xf32>) kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k() kernel {
    // expected-error @+1 {{is for another vendor's chips than sm_80}}
    amdgpu.lds_barrier
    gpu.return
  }
}
