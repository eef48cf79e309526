//===- tile-opt.cpp - Runs passes and pipelines on tile IR ----------------===//

#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Compiler/Source.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;

static void registerUpstreamPasses() {
  registerTransformsPasses();
  registerGPUPasses();
  memref::registerMemRefPasses();
  registerLowerAffinePass();
  registerReconcileUnrealizedCastsPass();
  registerSCFToControlFlowPass();
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  registerUpstreamPasses();
  tile::registerTilePasses();
  DialectRegistry registry;
  tile::registerKernelDialects(registry);
  auto [inputPath, outputPath] = registerAndParseCLIOptions(
      argc, argv, "The tile optimizer driver", registry);

  std::string error;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(inputPath, &error);
  std::unique_ptr<llvm::ToolOutputFile> output =
      input ? openOutputFile(outputPath, &error) : nullptr;
  if (!output) {
    llvm::WithColor::error() << error << "\n";
    return 1;
  }
  if (failed(MlirOptMain(output->os(),
                         tile::withoutByteOrderMark(std::move(input)), registry,
                         MlirOptMainConfig::createFromCLOptions())))
    return 1;
  output->keep();
  return 0;
}
