// RUN: tile-opt %s --transform-interpreter --split-input-file --verify-diagnostics | FileCheck %s
// RUN: %if plugin %{ mlir-opt --load-dialect-plugin=%{plugin} --load-pass-plugin=%{plugin} %s \
// RUN:   --transform-interpreter --split-input-file --verify-diagnostics | FileCheck %s %}

!op = !transform.any_op

// Upstream's ops make the launch, and ours fills it with tiles.
// CHECK-LABEL: @row_sums
// CHECK: gpu.launch
// CHECK: tile.load {{.*}} : tensor<4x256xf32>
// CHECK: tile.reduce add
// CHECK: tile.store
module {
  func.func @row_sums(%x: tensor<64x256xf32>, %out: tensor<64xf32>) -> tensor<64xf32> {
    %sums = linalg.reduce { arith.addf } ins(%x : tensor<64x256xf32>) outs(%out : tensor<64xf32>) dimensions = [1]
    return %sums : tensor<64xf32>
  }
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %sum = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %program = transform.get_parent_op %sum {op_name = "builtin.module"} : (!op) -> !op
    %tiled:2 = transform.structured.tile_using_forall %sum tile_sizes [4] (mapping = [#gpu.block<x>]) : (!op) -> (!op, !op)
    %buffers = transform.apply_registered_pass "tile-bufferize" to %program : (!op) -> !op
    %function = transform.structured.match ops{["func.func"]} in %buffers : (!op) -> !op
    %launch = transform.gpu.map_forall_to_blocks %function generate_gpu_launch : (!op) -> !op
    %kernel = transform.tile.convert_to_tiles %launch : (!op) -> !op
    transform.yield
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @warp_sum
// CHECK-NOT: tile.
// CHECK: nvvm.redux.sync add
func.func @warp_sum(%v: i32) -> i32 attributes {gpu.known_block_size = array<i32: 64, 1, 1>} {
  %sum = tile.group_reduce add %v over(warp) : i32
  return %sum : i32
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %function = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %function { transform.apply_patterns.tile.legalize chip = "sm_90" } : !op
    transform.apply_conversion_patterns to %function {
      transform.apply_conversion_patterns.tile.tile_to_llvm chip = "sm_90"
    } with type_converter {
      transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter
    } {legal_dialects = ["llvm", "nvvm"], illegal_dialects = ["tile"], partial_conversion} : !op
    transform.yield
  }
}

// -----

!op = !transform.any_op

func.func @unmapped() {
  // expected-note@+1 {{this is the target}}
  scf.forall (%i) in (4) {}
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    // expected-error@+1 {{needs an scf.forall that is mapped to blocks}}
    %launch = transform.tile.forall_to_launch %loop : (!op) -> !op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    // expected-error@+1 {{unknown chip 'sm_1'}}
    transform.apply_patterns to %root { transform.apply_patterns.tile.legalize chip = "sm_1" } : !transform.any_op
    transform.yield
  }
}
