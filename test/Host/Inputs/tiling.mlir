!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%program: !op {transform.readonly}) {
    // A grid of two axes, and an accumulator that a loop carries.
    %product = transform.structured.match ops{["linalg.matmul"]} in %program : (!op) -> !op
    %part:2 = transform.structured.tile_using_forall %product tile_sizes [8, 16, 0] (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    %step:2 = transform.structured.tile_using_for %part#0 tile_sizes [0, 0, 8] : (!op) -> (!op, !op)

    // A loop that writes a slice in each iteration.
    %square = transform.structured.match ops{["linalg.square"]} in %program : (!op) -> !op
    %rows:2 = transform.structured.tile_using_forall %square tile_sizes [4, 0] (mapping = [#gpu.block<x>]) : (!op) -> (!op, !op)
    %slice:2 = transform.structured.tile_using_for %rows#0 tile_sizes [0, 8] : (!op) -> (!op, !op)

    // No tiles: each thread has its own part.
    %less = transform.structured.match ops{["linalg.sub"]} in %program : (!op) -> !op
    %block:2 = transform.structured.tile_using_forall %less tile_sizes [4, 0] (mapping = [#gpu.block<x>]) : (!op) -> (!op, !op)
    %thread:2 = transform.structured.tile_using_forall %block#0 tile_sizes [1, 2] (mapping = [#gpu.thread<y>, #gpu.thread<x>]) : (!op) -> (!op, !op)

    // Static shapes, by padding.
    %peak = transform.structured.match ops{["linalg.reduce"]} in %program : (!op) -> !op
    %some:2 = transform.structured.tile_using_forall %peak tile_sizes [4, 0] (mapping = [#gpu.block<x>]) : (!op) -> (!op, !op)
    %piece:2 = transform.structured.tile_using_for %some#0 tile_sizes [0, 8] : (!op) -> (!op, !op)
    %padded:3 = transform.structured.pad %piece#0 pad_to_multiple_of [4, 8]
        {padding_values = [0xFF800000 : f32, 0xFF800000 : f32], padding_dimensions = [0, 1]} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}
