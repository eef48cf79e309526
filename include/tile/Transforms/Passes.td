//===- Passes.td - Vendor-neutral passes -------------------*- tablegen -*-===//

#ifndef TILE_TRANSFORMS_PASSES_TD
#define TILE_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class Tile_Pass<string name> : Pass<name> {
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::func::FuncDialect",
    "::mlir::gpu::GPUDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect", "::mlir::tile::TileDialect",
    "::mlir::vector::VectorDialect"];
}

def Tile_ChipOption
    : Option<"chip", "chip", "std::string", "", "The chip, such as sm_90 or gfx942; by default, the module's target">;

def TilePrepareClusters : Tile_Pass<"tile-prepare-clusters"> {
  let summary = "Give peers' memory generic addresses, and remove clusters that a chip lacks";
  let description = [{
    An atomic or a `tile` access in address space 7, NVIDIA's `shared::cluster`, gets
    a generic address. On a chip without clusters each block is its own: `tile.peer`
    becomes a cast, `tile.sync_cluster` a block barrier, and the cluster's ids and
    sizes those of one block. `scope(cluster)` becomes `scope(block)` there if the
    kernel states a `known_cluster_size` of one.
  }];
  let options = [Tile_ChipOption];
}

def TileDeclareWorkgroupBuffers : Tile_Pass<"tile-declare-workgroup-buffers"> {
  let summary = "Turn allocations of workgroup memory into globals";
  let description = [{
    A GPU has no allocator for workgroup memory, so each static `memref.alloc` or
    `memref.alloca` there becomes a global that the block shares. Each execution
    still acts as a new buffer: a function that returns one is inlined, and an
    allocation that can run again starts with a barrier. It is refused if its
    previous buffer is still in use, or if only some threads reach it.
  }];
  let options = [Option<"defer", "defer", "bool", "false",
      "Leave a `tile.hw.alloc` for `tile-allocate-scratch` to place, as the pipelines do">];
}

def TileInlineFunctions : Tile_Pass<"tile-inline-functions"> {
  let summary = "Inline the functions that work on tiles";
  let description = [{
    Layouts, barriers and the block's size belong to one function. So each
    `func.call` of a function that holds a tile or a `tile.privatize` is inlined,
    and the callee is dropped once nothing uses it. Recursion is refused. Run it
    on a module.
  }];
}

def TileExpandGridOps : Tile_Pass<"tile-expand-grid-ops"> {
  let summary = "Build `tile.grid_reduce` and `tile.grid_scan` from atomics on tiles";
  let description = [{
    Follows `tile-inline-functions`. A kernel with these ops gets a workspace as its
    last argument, unless it has one marked `tile.workspace`. Its attribute
    `tile.workspace_bytes` then holds the bytes that a launch needs once, and those for
    each block. In a kernel with a scan, block ids become tickets. An op in a loop, or
    under a branch that depends on the block, is refused. Run it on a module.
  }];
  let options = [
    Option<"barePointers", "bare-pointers", "bool", "false",
           "Give the new argument a static size, so that it can be passed as one pointer">,
    Option<"checkPromises", "check-promises", "bool", "false",
           "Assert that all blocks reach each op, or none">];
}

def TileRecognizeKinds : Pass<"tile-recognize-kinds"> {
  let summary = "Replace combiners that spell out a kind by that kind";
  let description = [{
    Kinds have warp instructions, packed arithmetic and cheap masks, which a
    combiner cannot use. A combiner of one value becomes a kind if it is a single
    `arith` op or `tile` extremum, or an integer comparison and a select, and the kind
    means the same. A sum or product of 16-bit floats, which a kind would accumulate
    in f32, only becomes `commutative`. Canonicalisation does the same.
  }];
}

def TileRecognizeWindows : Pass<"tile-recognize-windows"> {
  let summary = "Replace index tiles that spell out an origin by that origin";
  let description = [{
    An index tile that adds scalars to the iota of its own axis names the same
    elements as a scalar origin does. Only the latter allows wide accesses, and one
    bounds test for a whole tile.
  }];
  let dependentDialects = ["arith::ArithDialect", "tensor::TensorDialect"];
}

def TileSinkUnitAxes : Pass<"tile-sink-unit-axes"> {
  let summary = "Compute on tiles without the axes of extent 1 that a reshape adds";
  let description = [{
    A `tile.reshape` that only adds axes of extent 1, as NumPy's `keepdims` does,
    moves past the elementwise ops and broadcasts that use it, and merges with the
    next reshape. Layout inference can then relate a reduction to its broadcast.
  }];
}

def TileNarrowChoices : Pass<"tile-narrow-choices"> {
  let summary = "Compute a tile of f64 that takes only two values as two scalars";
  let description = [{
    If an `arith.truncf` narrows a tile of f64 that depends only on scalars and on one
    tile of flags, it becomes a select between the results for true and for false.
    The results stay the same, and no element needs arithmetic in f64.
  }];
}

def TileSplitLargeTiles : Tile_Pass<"tile-split-large-tiles"> {
  let summary = "Run tiles that cannot fit registers as loops over pieces";
  let description = [{
    Follows `tile-inline-functions`. Each store, atomic and reduction of a large
    tile becomes a loop that computes the pieces it needs. A tile is kept in
    private memory instead if what it loaded may be overwritten, or control flow
    carries it. Smaller tiles are split too if a function has very many ops. One
    that is still too large to unroll is refused, with or without tiles. Run it on
    a module, since a constant tile may become a global.
  }];
  // With 256 f32 a thread both vendors start to spill, and from 512 LLVM takes
  // over 10 s on a softmax for gfx942. With 32 it takes a tenth of a second.
  let options = [Tile_ChipOption,
    Option<"largestShare", "largest-share", "int64_t", "256",
           "Split a tile of which a thread would hold more elements than this">,
    Option<"pieceShare", "piece-share", "int64_t", "32",
           "The most elements of a piece that a thread holds">];
}

def TileInferLayouts : Tile_Pass<"tile-infer-layouts"> {
  let summary = "Give every tile a layout";
  let description = [{
    Stated layouts spread to the tiles that they meet. The others are chosen for
    wide, coalesced accesses and cheap reductions. A `tile.convert_layout` goes
    where two layouts meet; constants, iotas and what is computed from them are
    made again instead.
  }];
  let options = [Tile_ChipOption];
}

def TileStageFactors : Tile_Pass<"tile-stage-factors"> {
  let summary = "Put the factors of matrix products in workgroup memory";
  let description = [{
    Runs between `tile-infer-layouts` and `tile-place-barriers`, and turns each
    `tile.matmul` into a `tile.staged_matmul`. A tile is stored once for all the
    products that use it or its transpose, unless that would take more workgroup
    memory than the chip has. A factor stays in registers if the matrix instruction
    takes it in its layout.
  }];
  let options = [Tile_ChipOption];
}

def TilePlaceBarriers : Tile_Pass<"tile-place-barriers"> {
  let summary = "Keep tile accesses in program order with the block's other accesses";
  let description = [{
    Puts a `gpu.barrier` between a tile access and any other access, unless both
    read, both are relaxed updates of one commuting kind, their memory cannot
    overlap, or each element stays with one thread. Only the last needs layouts.
    A thread's release also waits for earlier tile accesses, and later ones wait
    for its acquire.
  }];
  let options = [Tile_ChipOption];
}

def TileDistribute : Tile_Pass<"tile-distribute"> {
  let summary = "Turn ops on tiles into each thread's ops on its registers";
  let description = [{
    Follows `tile-infer-layouts` and `tile-place-barriers`. It leaves thread-level
    ops, and nothing of one vendor's. A remark says why an access stayed scalar.
    Run it on a module, since a constant tile may become a global.
  }];
  let options = [Tile_ChipOption,
    Option<"checkPromises", "check-promises", "bool", "false",
           "Assert what `in_bounds`, `align` and `tile.privatize` promise">];
}

def TilePlanTraffic : Tile_Pass<"tile-plan-traffic"> {
  let summary = "Start loads early, and tell the caches what to keep";
  let description = [{
    Follows `tile-distribute`, and changes only speed. A loop with known bounds has
    its last, partial tile peeled. In a small grid, independent loads move above
    reductions and loops, and a loop that reduces or stores loads its next tile
    early. Such a kernel, and one with a loop that only sums what it loads, may take
    more registers. From sm_90 on, the last pass over a very large array becomes
    nontemporal where that frees L2 for other data, and a block that reads, reduces
    and writes a long row prefetches a later block's, or else its own next tile.
    Most rules need `known_grid_size`, or sizes that types or promises state.
  }];
  let options = [Tile_ChipOption];
}

def TileMergeTickets : Tile_Pass<"tile-merge-tickets"> {
  let summary = "Merge privatized integer adds whose results are used";
  let description = [{
    Precedes `tile-infer-layouts`. A tile's scattered `add` or `sub` on a small
    privatized memref is ranked in workgroup memory, and makes one atomic for each
    element that it updates. Without this pass such ops stay plain atomics.
  }];
  let options = [Tile_ChipOption];
}

def TilePrivatize : Tile_Pass<"tile-privatize"> {
  let summary = "Merge the updates in each `tile.privatize` region";
  let description = [{
    Follows `tile-distribute`. A destination that fits gets a private copy in
    workgroup memory, and any other a cache of hot keys or rows. For a dynamic size
    the choice is made at run time. Runs of equal keys merge within a thread and a
    warp. A remark says what was chosen. Outside regions, it merges a warp's integer
    updates of one address. Run it on a module.
  }];
  let options = [Tile_ChipOption];
}

def TileCheckPromises : Tile_Pass<"tile-check-promises"> {
  let summary = "Assert what thread-level ops promise";
  let description = [{
    Adds a `cf.assert` for each `in_bounds` and `align`, for each axis of a
    `memref` or `vector` load or store, for `memref.distinct_objects`, and for each
    lane mask: that it names the caller, and no absent lane. The CPU device runs
    kernels with these checks. Run it on a module.
  }];
  let options = [Tile_ChipOption];
}

def TileLegalize : Tile_Pass<"tile-legalize"> {
  let summary = "Build thread-level ops from those that the chip has";
  let description = [{
    Makes masks, bounds and alignment explicit, splits vectors, builds
    compare-and-swap loops, and expands reductions and scans into warp and block
    trees. It refuses what makes no sense on the chip. Run it on a module, since
    it may add a function for a rare path, or a buffer for reductions in loops. A
    kernel with `tile.may_add_workspace` may get a workspace as its last argument.
  }];
  let options = [
    Tile_ChipOption,
    Option<"barePointers", "bare-pointers", "bool", "false",
           "Give a new workspace a static size, so that it can be passed as one pointer">];
}

def TileAllocateScratch : Tile_Pass<"tile-allocate-scratch"> {
  let summary = "Give every buffer in workgroup memory its address";
  let description = [{
    Replaces `tile.hw.alloc` and `tile.hw.scratch`, and may also move a kernel's
    workgroup attributions and globals. Two buffers share bytes if, on every path,
    a barrier separates their lives.

    A kernel that exceeds the chip's static limit gets dynamic memory, and the
    attribute `tile.dynamic_workgroup_bytes`, which every launch must supply. If it
    still does not fit, barriers are added so that more buffers share; failing
    that, it is refused.

    A kernel's exchanges take turns between two halves of one buffer, so each
    one's barrier also protects the one before. Where that does not fit, and in
    other functions, an exchange starts with a second barrier. Run it on a module.
  }];
  let options = [Tile_ChipOption,
    Option<"separateBuffers", "separate-buffers", "bool", "false",
           "Plan as usual, but keep each buffer a variable of its own, for the CPU device to guard">];
}

def TileShareDivisors : Tile_Pass<"tile-share-divisors"> {
  let summary = "Invert a divisor once for all the divisions that share it";
  let description = [{
    Follows `tile-distribute` and `cse`. Four or more divisions in one block by the
    same f32, f64, i32, i64 or `index` become multiplications, with the same results.
    Floats near the ends of their range still take a division each, in a loop.
  }];
}

def TileUpdateLaunches : Tile_Pass<"tile-update-launches"> {
  let summary = "Give each `gpu.launch_func` the memory that its kernel needs";
  let description = [{
    Adds the kernel's `tile.dynamic_workgroup_bytes` to the launch's
    `dynamic_shared_memory_size`, and passes it a new, cleared workspace if the
    compiler has appended that argument. Run it on the host's module, after
    `tile-allocate-scratch`. Running it again adds nothing.
  }];
}

#endif // TILE_TRANSFORMS_PASSES_TD
