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
    "::mlir::tile::TileDialect", "::mlir::vector::VectorDialect"];
}

def Tile_ChipOption
    : Option<"chip", "chip", "std::string", "", "The chip, such as sm_90 or gfx942">;

def TileDeclareWorkgroupBuffers : Tile_Pass<"tile-declare-workgroup-buffers"> {
  let summary = "Turn allocations of workgroup memory into globals";
  let description = [{
    A GPU has no allocator for workgroup memory, so each static `memref.alloc` or
    `memref.alloca` there becomes one buffer that the block shares.
  }];
}

def TileCheckPromises : Tile_Pass<"tile-check-promises"> {
  let summary = "Assert what thread-level ops promise";
  let description = [{
    Adds a `cf.assert` for each `in_bounds` and `align`, and for each lane mask:
    that it names the caller, and no absent lane. The CPU device runs kernels
    with these checks.
  }];
  let options = [Tile_ChipOption];
}

def TileLegalize : Tile_Pass<"tile-legalize"> {
  let summary = "Build thread-level ops from those that the chip has";
  let description = [{
    Makes masks, bounds and alignment explicit, splits vectors, builds
    compare-and-swap loops, and expands reductions and scans into warp and block
    trees. It refuses what makes no sense on the chip. Run it on a module, since
    it may add a function for a rare path.
  }];
  let options = [Tile_ChipOption];
}

def TileAllocateScratch : Tile_Pass<"tile-allocate-scratch"> {
  let summary = "Give each function one workgroup buffer for all its exchanges";
  let description = [{
    Replaces `tile.hw.scratch`. In a kernel, exchanges take turns between the two
    halves of the buffer, so each one's barrier also protects the one before.
    Where that does not fit, and in other functions, an exchange starts with a
    second barrier. A kernel that needs more workgroup memory than the chip has
    is refused. Run it on a module.
  }];
  let options = [Tile_ChipOption];
}

#endif // TILE_TRANSFORMS_PASSES_TD
