// RUN: tile-opt %s --convert-tensor-to-tile --tile-infer-layouts=chip=sm_90 --tile-distribute=chip=sm_90 \
// RUN:   --split-input-file --verify-diagnostics

func.func @run_time_size(%n: index) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %t = tile.iota axis(0) : tensor<8xi32>
  // expected-error@+1 {{needs a tile with a static shape}}
  %part = tensor.extract_slice %t[0] [%n] [1] : tensor<8xi32> to tensor<?xi32>
  return
}

// -----

func.func @run_time_stride(%n: index) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %t = tile.iota axis(0) : tensor<8xi32>
  // expected-error@+1 {{on a tile needs constant sizes and strides}}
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
