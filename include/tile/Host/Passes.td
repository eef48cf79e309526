//===- Passes.td - Passes on a whole program ---------------*- tablegen -*-===//

#ifndef TILE_HOST_PASSES_TD
#define TILE_HOST_PASSES_TD

include "mlir/Pass/PassBase.td"

def TileBufferize : Pass<"tile-bufferize", "::mlir::ModuleOp"> {
  let summary = "Bufferize a program, but not its tiles";
  let description = [{
    Runs One-Shot Bufferize across function boundaries, where tensors become
    memrefs with the identity layout. In a `gpu.module`, a `gpu.launch` or an
    `scf.forall` over blocks, what is computed stays on tensors, and only the
    slices that it reads and writes become views of memory.

    A new buffer that a kernel uses comes from `gpu.alloc`, and is `host_shared`
    if the host uses it too. Each is freed at the end of its block, or of its
    region if a later block uses it. One that is returned, yielded or passed to
    a branch is not freed.
  }];
  let dependentDialects = [
    "::mlir::bufferization::BufferizationDialect", "::mlir::gpu::GPUDialect",
    "::mlir::memref::MemRefDialect"];
}

def TileForallToLaunch : Pass<"tile-forall-to-launch"> {
  let summary = "Turn the host's loops over blocks into launches";
  let description = [{
    Puts each bufferized `scf.forall` that is mapped to blocks into a `gpu.launch`
    with a block for each iteration. Unlike in `transform.gpu.map_forall_to_blocks`,
    the number of iterations may be dynamic, or 0, and loops may nest.
  }];
  let options = [
    ListOption<"threads", "threads", "int64_t", "The block's size along x, y and z. By default, 256 along x">];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::gpu::GPUDialect"];
}

def TileEmbedKernels : Pass<"tile-embed-kernels", "::mlir::ModuleOp"> {
  let summary = "Compile each gpu.module into a gpu.binary, and complete its launches";
  let description = [{
    Compiles as `tile-compile` does, and gives each `gpu.launch_func` its kernel's
    dynamic workgroup memory, cluster size and workspace. A cluster size that all
    launches of a kernel state becomes its `known_cluster_size` first.
  }];
  let options = [
    Option<"chip", "chip", "std::string", "",
           "The chip, such as sm_90 or gfx942. By default, that of the gpu.module's targets">,
    Option<"format", "format", "std::string", "",
           "isa for PTX or AMDGCN text, bin for a cubin or hsaco, or source for libTileRunner. By default isa for NVIDIA, and bin for AMD">];
  let dependentDialects = [
    "::mlir::NVVM::NVVMDialect", "::mlir::ROCDL::ROCDLDialect",
    "::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect",
    "::mlir::tile::TileDialect"];
}

def TileUseStreams : Pass<"tile-use-streams"> {
  let summary = "Give each synchronous copy and allocation a stream";
  let description = [{
    `gpu-to-llvm` lowers only the asynchronous forms of `gpu.alloc`, `dealloc`,
    `memcpy` and `memset`. Unlike `gpu-async-region`, this leaves alone what it
    would then refuse: `host_shared` allocations, and ops with a stream already.
  }];
}

#endif // TILE_HOST_PASSES_TD
