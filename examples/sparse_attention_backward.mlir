// The backward pass of causal block-sparse attention, where each token attends only to the blocks of 16 keys that it
// selected. A token's 16 heads share its keys, its values and its selection.
//
// A thread block owns one block of keys, and visits the tokens that selected it. So dK and dV stay in registers, while
// a token's dQ is summed over its selected blocks by atomics. %dq and %dq_half, which start as zeros, get the same sum.
// The forward pass gives %log_sums, the log-sum-exp of each head's scores, and %deltas, the dot product of O and dO.
// Grid: ceil(tokens / 16).

!Queries = memref<?x16x32xf16>      // token, head, channel
!WideQueries = memref<?x16x32xf32>
!Keys = memref<?x32xf16>            // token, channel
!WideKeys = memref<?x32xf32>
!Statistics = memref<?x16xf32>      // token, head
!Selection = memref<?x?xi1>         // token, block of keys

!Half = tensor<16x32xf16>           // head or key, channel
!Wide = tensor<16x32xf32>
!Scores = tensor<16x16xf32>         // head, key
// Each of the five matrix products is a sum along one axis of this. See mma_row_max.mlir for matrix instructions.
!Cube = tensor<16x16x32xf32>        // head, key, channel

gpu.module @example {
  func.func private @load_keys(%from: !Keys, %first: index) -> !Cube {
    %c0 = arith.constant 0 : index
    %half = tile.load %from[%first, %c0] : !Half, !Keys
    %wide = arith.extf %half : !Half to !Wide
    %cube = tile.broadcast %wide axis(0) : !Wide -> !Cube
    return %cube : !Cube
  }

  func.func private @load_heads(%from: !Queries, %token: index) -> !Cube {
    %c0 = arith.constant 0 : index
    %half = tile.load %from[%token, %c0, %c0] : !Half, !Queries
    %wide = arith.extf %half : !Half to !Wide
    %cube = tile.broadcast %wide axis(1) : !Wide -> !Cube
    return %cube : !Cube
  }

  // Each head's dot product with each key, times %scale, less that head's statistic.
  func.func private @dots(%heads: !Cube, %keys: !Cube, %scale: f32, %less: !Statistics, %token: index) -> !Scores {
    %c0 = arith.constant 0 : index
    %terms = arith.mulf %heads, %keys : !Cube
    %dots = tile.reduce add %terms axis(2) : !Cube -> !Scores
    %scales = tensor.splat %scale : !Scores
    %scaled = arith.mulf %dots, %scales : !Scores
    %statistic = tile.load %less[%token, %c0] : tensor<16xf32>, !Statistics
    %statistics = tile.broadcast %statistic axis(1) : tensor<16xf32> -> !Scores
    %result = arith.subf %scaled, %statistics : !Scores
    return %result : !Scores
  }

  func.func private @weigh(%weights: !Scores, %vectors: !Cube) -> !Cube {
    %spread = tile.broadcast %weights axis(2) : !Scores -> !Cube
    %terms = arith.mulf %spread, %vectors : !Cube
    return %terms : !Cube
  }

  gpu.func @sparse_attention_backward(
      %q: !Queries, %k: !Keys, %v: !Keys, %selected: !Selection, %scale: f32,
      %d_out: !Queries, %log_sums: !Statistics, %deltas: !Statistics,
      %dq: !WideQueries, %dq_half: !Queries, %dk: !WideKeys, %dv: !WideKeys)
      kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %one = arith.constant 1.0 : f32
    %zeros = arith.constant dense<0.0> : !Wide
    %no_weight = arith.constant dense<0.0> : !Scores
    %scales = tensor.splat %scale : !Scores
    %key_numbers = tile.iota axis(1) : tensor<16x16xindex>
    %tokens = memref.dim %q, %c0 : !Queries
    %block = gpu.block_id x
    %first = arith.muli %block, %c16 : index
    %keys = func.call @load_keys(%k, %first) : (!Keys, index) -> !Cube
    %values = func.call @load_keys(%v, %first) : (!Keys, index) -> !Cube

    %sums:2 = scf.for %token = %first to %tokens step %c1 iter_args(%dk_sum = %zeros, %dv_sum = %zeros)
        -> (!Wide, !Wide) {
      %is_selected = memref.load %selected[%token, %block] : !Selection
      %next:2 = scf.if %is_selected -> (!Wide, !Wide) {
        %queries = func.call @load_heads(%q, %token) : (!Queries, index) -> !Cube
        %grads = func.call @load_heads(%d_out, %token) : (!Queries, index) -> !Cube

        // P = exp(scale Q Kᵀ - log_sum), for the keys that are not in the future.
        %log_p = func.call @dots(%queries, %keys, %scale, %log_sums, %token)
            : (!Cube, !Cube, f32, !Statistics, index) -> !Scores
        %any_p = math.exp %log_p : !Scores
        %newest = arith.subi %token, %first : index
        %newests = tensor.splat %newest : tensor<16x16xindex>
        %is_past = arith.cmpi ule, %key_numbers, %newests : tensor<16x16xindex>
        %p = arith.select %is_past, %any_p, %no_weight : tensor<16x16xi1>, !Scores

        // dS = scale P (dO Vᵀ - delta)
        %dp = func.call @dots(%grads, %values, %one, %deltas, %token)
            : (!Cube, !Cube, f32, !Statistics, index) -> !Scores
        %unscaled = arith.mulf %p, %dp : !Scores
        %ds = arith.mulf %unscaled, %scales : !Scores

        // dQ += dS K
        %dq_terms = func.call @weigh(%ds, %keys) : (!Scores, !Cube) -> !Cube
        %dq_part = tile.reduce add %dq_terms axis(1) : !Cube -> !Wide
        %dq_rounded = arith.truncf %dq_part : !Wide to !Half
        tile.atomic_rmw add %dq_part, %dq[%token, %c0, %c0] order(relaxed) : !Wide, !WideQueries
        tile.atomic_rmw add %dq_rounded, %dq_half[%token, %c0, %c0] order(relaxed) : !Half, !Queries

        // dK += dSᵀ Q, and dV += Pᵀ dO
        %dk_terms = func.call @weigh(%ds, %queries) : (!Scores, !Cube) -> !Cube
        %dv_terms = func.call @weigh(%p, %grads) : (!Scores, !Cube) -> !Cube
        %dk_next = tile.reduce add %dk_terms axis(0) init(%dk_sum) : !Cube -> !Wide
        %dv_next = tile.reduce add %dv_terms axis(0) init(%dv_sum) : !Cube -> !Wide
        scf.yield %dk_next, %dv_next : !Wide, !Wide
      } else {
        scf.yield %dk_sum, %dv_sum : !Wide, !Wide
      }
      scf.yield %next#0, %next#1 : !Wide, !Wide
    }
    tile.store %sums#0, %dk[%first, %c0] : !Wide, !WideKeys
    tile.store %sums#1, %dv[%first, %c0] : !Wide, !WideKeys
    gpu.return
  }
}
