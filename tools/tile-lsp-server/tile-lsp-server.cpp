//===- tile-lsp-server.cpp - A language server for kernels ----------------===//

#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "tile/Compiler/Source.h"
#include "llvm/Support/thread.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::tile::registerKernelDialects(registry);
  // The server parses each document itself, by recursion and with no limit.
  std::optional<unsigned> stackBytes = 1U << 30;
  bool hasFailed = false;
  llvm::thread(stackBytes, [&] {
    hasFailed = mlir::failed(mlir::MlirLspServerMain(argc, argv, registry));
  }).join();
  return hasFailed ? 1 : 0;
}
