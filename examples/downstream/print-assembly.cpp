//===- print-assembly.cpp - Compiles a file with tile's own pipeline ------===//

#include "tile/Compiler/Program.h"
#include "tile/Compiler/Source.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

static FailureOr<std::string> compile(ModuleOp module, StringRef chipName) {
  const tile::Chip *chip = tile::findChip(chipName, module.getLoc());
  if (!chip)
    return failure();
  FailureOr<tile::Program> program = tile::Program::lower(module, *chip);
  if (failed(program))
    return failure();
  return program->emitAssembly();
}

int main(int argc, char **argv) {
  if (argc != 3) {
    llvm::errs() << "usage: print-assembly FILE CHIP\n";
    return 1;
  }
  DialectRegistry registry;
  tile::registerKernelDialects(registry);
  MLIRContext context(registry);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler diagnostics(sources, &context);
  OwningOpRef<ModuleOp> module =
      tile::parseKernelFile(argv[1], sources, context);
  if (!module)
    return 1;
  FailureOr<std::string> assembly = compile(*module, argv[2]);
  if (failed(assembly))
    return 1;
  llvm::outs() << *assembly;
  return 0;
}
