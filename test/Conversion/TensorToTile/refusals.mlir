// RUN: tile-opt %s --convert-tensor-to-tile --tile-infer-layouts=chip=sm_90 --tile-distribute=chip=sm_90 \
// RUN:   --split-input-file --verify-diagnostics

func.func @run_time_stride(%n: index) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %t = tile.iota axis(0) : tensor<8xi32>
  // expected-error@+1 {{on a tile needs constant strides}}
  %part = tensor.extract_slice %t[0] [2] [%n] : tensor<8xi32> to tensor<2xi32>
  return
}

// -----

func.func @offset_of_each_thread() attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %t = tile.iota axis(0) : tensor<64xi32>
  // expected-note@+1 {{this one depends on the thread}}
  %thread = gpu.thread_id x
  // expected-error@+1 {{needs scalar operands that are the same in all threads}}
  %own = tensor.extract %t[%thread] : tensor<64xi32>
  return
}

// -----

func.func @constant_offset_outside() attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %t = tile.iota axis(0) : tensor<8xi32>
  %c2 = arith.constant 2 : index
  // expected-error@+1 {{has a part outside its tile: the offset on axis 0 must be from 3 to 7}}
  %part = tile.slice %t[%c2] steps [-1] : tensor<8xi32> -> tensor<4xi32>
  return
}

// -----

func.func @unbounded(%x: memref<?xf32>) {
  // expected-error@+1 {{no constant bounds the size of axis 0; tile it with transform.structured.tile_using_for}}
  %t = bufferization.to_tensor %x : memref<?xf32> to tensor<?xf32>
  bufferization.materialize_in_destination %t in writable %x : (tensor<?xf32>, memref<?xf32>) -> ()
  return
}

// -----

func.func @on_memrefs(%x: memref<8xf32>) {
  // expected-error@+1 {{'linalg.exp' op is not supported on memrefs; keep it on tensors, or run --convert-linalg-to-loops}}
  linalg.exp ins(%x : memref<8xf32>) outs(%x : memref<8xf32>)
  return
}

// -----

func.func @pack(%t: tensor<8xf32>, %u: tensor<2x4xf32>) {
  // expected-error@+1 {{'linalg.pack' op is not supported on tiles; apply transform.structured.lower_pack}}
  %p = linalg.pack %t inner_dims_pos = [0] inner_tiles = [4] into %u : tensor<8xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @dynamic_arithmetic(%t: tensor<8xf32>, %n: index) {
  %part = tensor.extract_slice %t[0] [%n] [1] : tensor<8xf32> to tensor<?xf32>
  // expected-error@+1 {{'math.exp' op is not supported on dynamic tensors; run --convert-elementwise-to-linalg}}
  %e = math.exp %part : tensor<?xf32>
  return
}

// -----

func.func private @f(f32) -> f32
func.func @call_in_a_body(%t: tensor<8xf32>) {
  %r = linalg.map ins(%t : tensor<8xf32>) outs(%t : tensor<8xf32>) (%v: f32, %unused: f32) {
    // expected-error@+1 {{'func.call' op cannot run on every element of a tile; run --inline}}
    %w = func.call @f(%v) : (f32) -> f32
    linalg.yield %w : f32
  }
  return
}

// -----

func.func @too_many_iterations(%t: tensor<1024xf32>, %u: tensor<2048xf32>) {
  // expected-error@+1 {{[1024, 2048] exceeds the limit}}
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%u : tensor<2048xf32>) outs(%t : tensor<1024xf32>) {
  ^bb0(%v: f32, %old: f32):
    linalg.yield %v : f32
  } -> tensor<1024xf32>
  return
}

// -----

func.func @running_values(%t: tensor<8xf32>, %s: tensor<f32>) {
  // expected-error@+1 {{cannot keep the running values of a reduction}}
  %r:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      outs(%t, %s : tensor<8xf32>, tensor<f32>) {
  ^bb0(%v: f32, %sum: f32):
    %next = arith.addf %v, %sum : f32
    linalg.yield %next, %next : f32, f32
  } -> (tensor<8xf32>, tensor<f32>)
  return
}

// -----

func.func @shrinking(%t: tensor<8xf32>, %n: index) {
  %first = tensor.extract_slice %t[0] [%n] [1] : tensor<8xf32> to tensor<?xf32>
  // expected-error@+1 {{carries a tensor whose size may change}}
  %last = scf.for %i = %n to %n step %n iter_args(%part = %first) -> tensor<?xf32> {
    %less = arith.divui %i, %n : index
    %next = tensor.extract_slice %part[0] [%less] [1] : tensor<?xf32> to tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return
}

// -----

func.func @old_elements(%t: tensor<8xf32>, %x: memref<?xf32>, %y: memref<8xf32>, %n: index) {
  %old = bufferization.to_tensor %x restrict writable : memref<?xf32> to tensor<?xf32>
  // expected-error@+2 {{this needs a copy of a tensor that stands for memory}}
  // expected-error@+1 {{failed to bufferize op}}
  %new = tensor.insert_slice %t into %old[0] [8] [1] : tensor<8xf32> into tensor<?xf32>
  %part = tensor.extract_slice %old[%n] [8] [1] : tensor<?xf32> to tensor<8xf32>
  bufferization.materialize_in_destination %part in writable %y : (tensor<8xf32>, memref<8xf32>) -> ()
  bufferization.materialize_in_destination %new in writable %x : (tensor<?xf32>, memref<?xf32>) -> ()
  return
}

// -----

func.func @bufferized_by_the_host(%t: tensor<8xf32>) {
  // expected-error@+1 {{give that pass bufferize-function-boundaries}}
  %m = bufferization.to_buffer %t : tensor<8xf32> to memref<8xf32>
  return
}

// -----

func.func @yields_an_argument(%t: tensor<8xf32>, %other: tensor<?xf32>, %n: index) {
  %first = tensor.extract_slice %t[0] [%n] [1] : tensor<8xf32> to tensor<?xf32>
  %last = scf.for %i = %n to %n step %n iter_args(%part = %first) -> tensor<?xf32> {
    // expected-error@+1 {{needs a tile with a static shape}}
    scf.yield %other : tensor<?xf32>
  }
  return
}
