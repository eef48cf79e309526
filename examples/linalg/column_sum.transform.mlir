// Makes two kernels of column_sum.mlir. In the first, a block sums one of 32 spans of rows, in a strip of 256 columns.
// The second adds up the spans. No atomic is used, so every run gives the same bits.

!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%program: !op {transform.readonly}) {
    %sum = transform.structured.match ops{["linalg.reduce"]} in %program : (!op) -> !op
    %fill, %span, %total, %spans = transform.structured.tile_reduction_using_forall %sum
        by num_threads = [32, 0] mapping = [#gpu.block<y>] : (!op) -> (!op, !op, !op, !op)
    %strip, %strips = transform.structured.tile_using_forall %span tile_sizes [0, 256] (mapping = [#gpu.block<x>]) : (!op) -> (!op, !op)
    %steps:2 = transform.structured.tile_using_for %strip tile_sizes [32, 0] : (!op) -> (!op, !op)
    %second:2 = transform.structured.tile_using_forall %total tile_sizes [32, 0] (mapping = [#gpu.block<x>]) : (!op) -> (!op, !op)

    // Each block starts from zeros of its own, so that no kernel has to clear the partial sums.
    %zeros = transform.structured.generalize %fill : (!op) -> !op
    %of_span:2 = transform.structured.fuse_into_containing_op %zeros into %spans : (!op, !op) -> (!op, !op)
    transform.apply_patterns to %program {
      transform.apply_patterns.linalg.fold_unit_extent_dims_via_slices
      transform.apply_patterns.canonicalization
    } {apply_cse} : !op
    %of_strip:2 = transform.structured.fuse_into_containing_op %of_span#0 into %strips : (!op, !op) -> (!op, !op)
    transform.apply_patterns to %program { transform.apply_patterns.canonicalization } {apply_cse} : !op
    transform.yield
  }
}
