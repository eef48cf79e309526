//===- ProgramPipeline.cpp - From launches to objects and host calls ------===//

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/GPUCommon/GPUCommonPass.h"
#include "mlir/Conversion/GPUCommon/GPUToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Compiler/Source.h"
#include "tile/Conversion/Passes.h"
#include "tile/Host/Passes.h"

// Linalg's `Passes.h` brings in a function `mlir::tile`, which clashes with our
// namespace.
namespace mlir {
#define GEN_PASS_DECL_CONVERTLINALGTOLOOPSPASS
#include "mlir/Dialect/Linalg/Passes.h.inc"
} // namespace mlir

using namespace mlir;
using namespace mlir::tile;

void tile::buildProgramPipeline(OpPassManager &manager,
                                const TileEmbedKernelsOptions &options) {
  manager.addPass(createTileBufferize());
  manager.addPass(createTileForallToLaunch());
  // Outlining hides the bounds of the sizes that the host computes.
  manager.addPass(createConvertTensorToTile());
  manager.addPass(createGpuLaunchSinkIndexComputationsPass());
  manager.addPass(createGpuKernelOutliningPass());
  manager.addPass(createTileEmbedKernels(options));

  manager.addPass(createTileUseStreams());
  manager.addPass(createConvertLinalgToLoopsPass());
  manager.addPass(memref::createExpandStridedMetadataPass());
  manager.addPass(createLowerAffinePass());
  manager.addPass(createSCFToControlFlowPass());
  manager.addPass(createGpuToLLVMConversionPass());
  manager.addPass(createReconcileUnrealizedCastsPass());
}

void tile::registerProgramDialects(DialectRegistry &registry) {
  registerKernelDialects(registry);
  arith::registerConvertArithToLLVMInterface(registry);
  cf::registerConvertControlFlowToLLVMInterface(registry);
  gpu::registerConvertGpuToLLVMInterface(registry);
  index::registerConvertIndexToLLVMInterface(registry);
  ub::registerConvertUBToLLVMInterface(registry);
  vector::registerConvertVectorToLLVMInterface(registry);
  registerConvertFuncToLLVMInterface(registry);
  registerConvertMathToLLVMInterface(registry);
  registerConvertMemRefToLLVMInterface(registry);
  registerConvertNVVMToLLVMInterface(registry);
}

namespace {
struct ProgramOptions : PassPipelineOptions<ProgramOptions> {
  Option<std::string> chip{*this, "chip",
                           llvm::cl::desc("As for tile-embed-kernels")};
  Option<std::string> format{*this, "format",
                             llvm::cl::desc("As for tile-embed-kernels")};
};
} // namespace

void tile::registerProgramPasses() {
  registerTilePasses();
  registerTileHostPasses();
  static const PassPipelineRegistration<ProgramOptions> kPipeline(
      "tile-program-to-llvm",
      "Lower launches to objects, and to host calls in the LLVM dialect",
      [](OpPassManager &manager, const ProgramOptions &options) {
        buildProgramPipeline(manager, {options.chip, options.format});
      });
}
