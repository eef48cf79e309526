// RUN: tile-compile %s --target=sm_90 | FileCheck %s --check-prefix=PTX
// RUN: tile-compile %s --target=gfx942 | FileCheck %s --check-prefix=GCN
// RUN: tile-opt %s --tile-to-nvvm=chip=sm_90 --gpu-module-to-binary=format=isa | FileCheck %s --check-prefix=STOCK-PTX
// RUN: tile-opt %s --tile-to-rocdl=chip=gfx1100 --gpu-module-to-binary=format=isa | FileCheck %s --check-prefix=STOCK-GCN

// STOCK-PTX: gpu.binary @m {{.*}}.target sm_90{{.*}}.entry whole_words{{.*}}ld.global.b64
// STOCK-GCN: gpu.binary @m {{.*}}gfx1100{{.*}}.amdhsa_kernel whole_words{{.*}}.amdhsa_wavefront_size32 1
gpu.module @m {
  memref.global @"a table" : memref<2xf32> = dense<[1.0, 2.0]>

  func.func @"never inlined"(%i: index) -> f32 attributes {no_inline} {
    %table = memref.get_global @"a table" : memref<2xf32>
    %x = memref.load %table[%i] : memref<2xf32>
    %y = math.sin %x : f32
    return %y : f32
  }

  // PTX-LABEL: .entry whole_words
  // PTX: ld.global.b64
  // PTX: st.global.b64
  gpu.func @whole_words(%from: memref<i64>, %to: memref<i64>) kernel {
    %x = memref.load %from[] : memref<i64>
    memref.store %x, %to[] : memref<i64>
    gpu.return
  }

  // PTX-LABEL: .entry calls
  // PTX: call.uni
  // GCN-LABEL: {{^}}calls:
  // GCN: s_swappc
  gpu.func @calls(%m: memref<f32>) kernel {
    %i = gpu.block_dim x
    %x = func.call @"never inlined"(%i) : (index) -> f32
    memref.store %x, %m[] : memref<f32>
    gpu.return
  }

  // PTX-LABEL: .entry allocates_in_a_loop
  // PTX-NOT: {{alloca\.|\.local}}
  // PTX: ret;
  gpu.func @allocates_in_a_loop(%m: memref<?xf32>, %n: index) kernel {
    affine.for %i = 0 to %n {
      %cell = memref.alloca() : memref<f32>
      %x = memref.load %m[%i] : memref<?xf32>
      memref.store %x, %cell[] : memref<f32>
      gpu.barrier
      %y = memref.load %cell[] : memref<f32>
      memref.store %y, %m[%n] : memref<?xf32>
    }
    gpu.return
  }
}

module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
  gpu.module @narrow {
    // PTX-LABEL: .entry narrow_index
    // PTX-NEXT: .param .u32
    // GCN-LABEL: {{^}}narrow_index:
    // GCN: global_store_dword v
    gpu.func @narrow_index(%i: index, %m: memref<4xindex>) kernel {
      %blocks = gpu.grid_dim x
      memref.store %blocks, %m[%i] : memref<4xindex>
      gpu.return
    }
  }
}
