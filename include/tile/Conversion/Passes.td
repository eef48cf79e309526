//===- Passes.td - Conversions to the vendors' dialects ----*- tablegen -*-===//

#ifndef TILE_CONVERSION_PASSES_TD
#define TILE_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def TileConversion_ChipOption
    : Option<"chip", "chip", "std::string", "", "The chip, such as sm_90 or gfx942. By default, that of the gpu.module's targets">;

def TileCheckInput : Pass<"tile-check-input"> {
  let summary = "Refuse input that the pipeline would skip, misread or crash on";
  let description = [{
    Refuses a `gpu.launch` that has not been outlined, and IR that nests too deeply.
  }];
}

def TileLowerMappedLoops : Pass<"tile-lower-mapped-loops", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Divide mapped loops among a kernel's blocks and threads";
  let description = [{
    An `scf.forall` with a mapping to threads or blocks becomes a loop in which each
    takes its share, so any launch runs every iteration once. A barrier follows a
    loop over threads. Nothing else in a kernel may write memory beside a loop over
    blocks. Loops with any other mapping are refused.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def ConvertGPUToTile : Pass<"convert-gpu-to-tile"> {
  let summary = "Turn upstream's atomics, reductions and shuffles into tile ops";
  let description = [{
    Rewrites `memref.atomic_rmw`, `memref.generic_atomic_rmw`,
    `gpu.subgroup_reduce`, `gpu.all_reduce`, `gpu.shuffle`, `gpu.rotate` and
    `gpu.subgroup_broadcast`. By default an atomic is `acq_rel` at system scope
    and checks no bounds, as in upstream's lowering.
    A reduction without `uniform` combines the threads that execute it.
    The LLVM dialect's `atomicrmw`, `cmpxchg`, `fence` and atomic loads and
    stores are rewritten too, and keep their own order and scope.

    Run it on a module. If that holds a `gpu.module` or `gpu.launch`, atomics
    outside them are the host's, and stay.
  }];
  let options = [
    Option<"chip", "chip", "std::string", "",
           "The chip, if known: shuffles that span its warp then need no mask">,
    Option<"order", "order", "std::string", "\"acq_rel\"",
           "The atomics' order: relaxed, acquire, release, acq_rel or seq_cst">,
    Option<"scope", "scope", "std::string", "\"system\"",
           "The atomics' scope: block, cluster, device or system">,
    Option<"flushDenormals", "flush-denormals", "bool", "false",
           "Allow atomic float adds to flush subnormals">,
    Option<"coarseGrained", "coarse-grained", "bool", "false",
           "Promise that atomics access ordinary device memory">];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::gpu::GPUDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::tile::TileDialect",
    "::mlir::ub::UBDialect", "::mlir::vector::VectorDialect"];
}

def ConvertTensorToTile : Pass<"convert-tensor-to-tile"> {
  let summary = "Turn upstream's ops on tensors into tile ops";
  let description = [{
    Rewrites the `linalg` and `tensor` ops of a kernel, and turns
    `bufferization.to_tensor`, `materialize_in_destination` and their slices into
    loads and stores. A tensor with a dynamic size is held in a tile of that
    size's upper bound. Run it before `tile-infer-layouts`.

    If the module holds a `gpu.module` or `gpu.launch`, tensors outside them are
    the host's, and stay.
  }];
  let options = [
    Option<"maxExtent", "max-extent", "int64_t", "0",
           "The extent for a dynamic size that has no constant bound. A kernel traps on a larger one">];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect",
    "::mlir::tile::TileDialect", "::mlir::ub::UBDialect"];
}

def ConvertTileToNVVM : Pass<"convert-tile-to-nvvm"> {
  let summary = "Select NVIDIA instructions for legalised tile ops";
  let description = [{
    Rewrites `tile` ops, and nothing else, to the LLVM and NVVM dialects, and
    marks functions `convergent`. Atomics become inline PTX, because LLVM 22
    drops their order and scope.
  }];
  let options = [TileConversion_ChipOption];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect"];
}

def ConvertTileToROCDL : Pass<"convert-tile-to-rocdl"> {
  let summary = "Select AMD instructions for legalised tile ops";
  let description = [{
    Rewrites `tile` ops, and nothing else, to the LLVM and ROCDL dialects, and
    marks functions `convergent`.
  }];
  let options = [TileConversion_ChipOption];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::ROCDL::ROCDLDialect"];
}

def TileExpandMath : Pass<"tile-expand-math", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Build math functions from the chip's instructions";
  let description = [{
    Replaces `arith.remf` and the `math` ops that LLVM has no exact instruction
    for, so that kernels need neither libdevice nor ROCm's libraries.
    `fastmath<afn>` selects the hardware's approximations. In a module with the
    attribute `tile.vendor_math`, the other functions call those libraries after all.
  }];
  let options = [TileConversion_ChipOption];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"];
}

def TileExpandUpstreamOps : Pass<"tile-expand-upstream-ops"> {
  let summary = "Rewrite upstream ops that have no direct lowering to LLVM";
  let description = [{
    Expands `affine` ops, views of memrefs, transfers and n-D ops on
    vectors, and the `gpu` ops that describe warps. It never merges blocks.
  }];
  let options = [TileConversion_ChipOption];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::gpu::GPUDialect", "::mlir::index::IndexDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::ub::UBDialect", "::mlir::vector::VectorDialect"];
}

def TileFlattenControlFlow : Pass<"tile-flatten-control-flow"> {
  let summary = "Lower scf to cf, in linear time";
  let description = [{
    Applies the patterns of `convert-scf-to-cf` from a block's last op to its
    first. Each splits the block and moves what follows, so going forwards is
    quadratic in the many branches that bounds checks leave.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect"];
}

def ConvertKernelsToLLVM : Pass<"convert-kernels-to-llvm", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lower the upstream dialects in a gpu.module, and complete its targets";
  let description = [{
    Does the work of `convert-gpu-to-nvvm` or `convert-gpu-to-rocdl`, but never
    merges blocks, needs none of ROCm's libraries for `gpu.block_dim` and
    `gpu.grid_dim`, and reports any op that is left over.

    The module's targets are kept, and one for the chip is added if none names
    it. An NVIDIA target with no PTX version gets the oldest that the code needs.
  }];
  let options = [
    TileConversion_ChipOption,
    Option<"barePointers", "bare-pointers", "bool", "false",
           "Pass each memref as one pointer">,
    Option<"assertionHandler", "assertion-handler", "std::string", "",
           "A function for a failed cf.assert to call with its message, in place of a trap">];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect",
    "::mlir::ROCDL::ROCDLDialect", "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::memref::MemRefDialect",
    "::mlir::ub::UBDialect", "::mlir::vector::VectorDialect"];
}

#endif // TILE_CONVERSION_PASSES_TD
