//===- tile-opt.cpp - Runs passes and pipelines on tile IR ----------------===//

#include "Upstream.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "tile/Compiler/Program.h"
#include "tile/Compiler/Source.h"
#include "tile/Host/Passes.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;

static LogicalResult screen(const llvm::MemoryBuffer &input,
                            const DialectRegistry &registry) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(input), SMLoc());
  SourceMgrDiagnosticHandler printer(sources, &context);
  return tile::screenSource(input, context);
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  tile::recoverFromLLVMErrors();
  registerUpstreamPasses();
  tile::registerProgramPasses();
  DialectRegistry registry;
  tile::registerProgramDialects(registry);
  tile::registerTransformDialectExtension(registry);
  registerUpstreamTransforms(registry);
  auto [inputPath, outputPath] = registerAndParseCLIOptions(
      argc, argv, "The tile optimizer driver", registry);

  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> input =
      config.shouldShowDialects() || config.shouldListPasses()
          ? llvm::MemoryBuffer::getMemBuffer("")
          : openInputFile(inputPath, &problem);
  if (!input) {
    llvm::WithColor::error() << problem << "\n";
    return 1;
  }
  input = tile::withoutByteOrderMark(std::move(input));
  if (failed(screen(*input, registry)))
    return 1;
  // A file is replaced only on success, so that it may be the input.
  bool isReported = false;
  llvm::Error error =
      llvm::writeToOutput(outputPath, [&](raw_ostream &output) -> llvm::Error {
        isReported =
            failed(MlirOptMain(output, std::move(input), registry, config));
        return isReported ? llvm::createStringError("failed")
                          : llvm::Error::success();
      });
  if (!error)
    return 0;
  problem = llvm::toString(std::move(error));
  if (!isReported)
    llvm::WithColor::error() << "cannot write " << problem << "\n";
  return 1;
}
