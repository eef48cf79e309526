// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-to-nvvm=chip=sm_80
// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-to-rocdl=chip=gfx942

gpu.module @m {
  // expected-error @+1 {{GPUs have no such floats}}
  gpu.func @k(%m: memref<4xf128>) kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{has no such memory space}}
  gpu.func @k(%m: memref<4xf32, 77>) kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{its layout is not strided}}
  gpu.func @k(%m: memref<4xf32, affine_map<(i) -> (i mod 3)>>) kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{GPUs have no scalable vectors}}
  gpu.func @k(%v: vector<[4]xf32>) kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{the limit is 4096 elements}}
  gpu.func @k(%v: vector<64x65xf32>) kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%v: vector<4097xf32>) kernel {
    // expected-error @+1 {{in vectors of up to 4096}}
    %r = math.exp %v : vector<4097xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: f8E5M2) kernel {
    // expected-error @+1 {{cannot be computed on 'f8E5M2'}}
    %r = math.isnormal %x : f8E5M2
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: f8E3M4) kernel {
    // expected-error @+1 {{cannot be computed on 'f8E3M4'}}
    %r = math.exp %x : f8E3M4
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: f8E3M4, %m: memref<f8E3M4>) kernel {
    // expected-error @+1 {{cannot be lowered}}
    %r = arith.addf %x, %x : f8E3M4
    memref.store %r, %m[] : memref<f8E3M4>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: f32) kernel {
    // expected-error @+1 {{supports no rounding mode but to_nearest_even}}
    %r = arith.truncf %x toward_zero : f32 to f16
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k() kernel {
    // expected-error @+1 {{needs a heap}}
    %m = memref.alloc() : memref<4xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: f32) kernel {
    // expected-error @+1 {{use gpu.printf}}
    vector.print %x : f32
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k() kernel {
    // expected-error @+1 {{is for scalable vectors}}
    %n = vector.vscale
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{needs clusters}}
  gpu.func @k() kernel attributes {known_cluster_size = array<i32: 2, 1, 1>} {
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%m: memref<8xi1>, %i: index) kernel {
    // expected-error @+1 {{a vector packs bits that a memref pads}}
    %v = vector.load %m[%i] : memref<8xi1>, vector<8xi1>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%v: vector<2x2xf32>, %i: index) kernel {
    // expected-error @+1 {{dynamic position only in the last dimension}}
    %r = vector.extract %v[%i] : vector<2xf32> from vector<2x2xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{is defined nowhere}}
  memref.global "private" @g : memref<4xf32>
}

// -----

gpu.module @m {
  // expected-error @+1 {{cannot have an initial value in workgroup memory}}
  memref.global @g : memref<4xf32, #gpu.address_space<workgroup>> = dense<1.0>
}

// -----

gpu.module @m {
  // expected-error @+1 {{must be in global, constant or workgroup memory}}
  memref.global @g : memref<4xf32, 5> = uninitialized
}

// -----

gpu.module @m {
  // expected-error @+1 {{the name 'a.b' is exported}}
  func.func @a.b() { return }
}

// -----

gpu.module @m {
  // expected-error @+1 {{the name 'a.b' is exported}}
  gpu.func @a.b() kernel { gpu.return }
}
