// Makes one kernel of softmax.mlir, with a block for each row. A row may have up to 4,096 elements.

!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%program: !op {transform.consumed}) {
    %softmax = transform.structured.match ops{["linalg.softmax"]} in %program : (!op) -> !op
    %last = transform.get_consumers_of_result %softmax[0] : (!op) -> !op
    %steps = transform.structured.decompose_interface %softmax : (!op) -> !op
    %fused, %rows = transform.structured.fuse %last tile_sizes [1, 0] {use_forall} : (!op) -> (!op, !op)
    %blocks = transform.param.constant [#gpu.block<x>] -> !transform.any_param
    transform.annotate %rows "mapping" = %blocks : !op, !transform.any_param

    // The result is bf16, so the hardware's exponential and a product with the reciprocal will do.
    %costly = transform.structured.match ops{["math.exp", "arith.divf"]} in %rows : (!op) -> !op
    %approximate = transform.param.constant #arith.fastmath<afn, arcp> -> !transform.any_param
    transform.annotate %costly "fastmath" = %approximate : !op, !transform.any_param

    transform.apply_patterns to %program { transform.apply_patterns.canonicalization } {apply_cse} : !op
    %buffers = transform.apply_registered_pass "tile-bufferize" to %program : (!op) -> !op
    %loop = transform.structured.match ops{["scf.forall"]} attributes {mapping = [#gpu.block<x>]} in %buffers : (!op) -> !op
    %launch = transform.tile.forall_to_launch %loop threads = [256] : (!op) -> !op
    %kernel = transform.tile.convert_to_tiles %launch max_extent = 4096 : (!op) -> !op
    transform.yield
  }
}
