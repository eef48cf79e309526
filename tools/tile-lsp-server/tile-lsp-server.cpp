//===- tile-lsp-server.cpp - A language server for kernels ----------------===//

#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "tile/Compiler/Source.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::tile::registerKernelDialects(registry);
  return mlir::failed(mlir::MlirLspServerMain(argc, argv, registry)) ? 1 : 0;
}
