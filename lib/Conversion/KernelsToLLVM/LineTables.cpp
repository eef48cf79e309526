//===- LineTables.cpp - Source lines for profilers ------------------------===//
//
// Upstream's `ensure-debug-info-scope-on-llvm-func` cannot serve, as it takes a
// whole builtin module, with the host's code.
//
//===----------------------------------------------------------------------===//

#include "KernelsToLLVM/LineTables.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::tile;

/// For inlined code, that is the callee's line.
static FileLineColLoc findLine(Operation *op) {
  return op->getLoc()->findInstanceOf<FileLineColLoc>();
}

static LLVM::DIFileAttr getFile(MLIRContext *context, FileLineColLoc line) {
  StringRef path = line ? line.getFilename().getValue() : "<unknown>";
  return LLVM::DIFileAttr::get(context, llvm::sys::path::filename(path),
                               llvm::sys::path::parent_path(path));
}

static void addScopes(LLVM::LLVMFuncOp function, LLVM::DICompileUnitAttr unit) {
  Builder b(function);
  MLIRContext *context = b.getContext();
  FileLineColLoc start = findLine(function);
  LLVM::DIFileAttr file = getFile(context, start);
  unsigned number = start ? start.getLine() : 0;
  auto subprogram = LLVM::DISubprogramAttr::get(
      context, DistinctAttr::create(b.getUnitAttr()), unit, file,
      function.getNameAttr(), function.getNameAttr(), file, number, number,
      LLVM::DISubprogramFlags::Definition | LLVM::DISubprogramFlags::Optimized,
      LLVM::DISubroutineTypeAttr::get(context, {}), /*retainedNodes=*/{},
      /*annotations=*/{});
  function->setLoc(b.getFusedLoc(function.getLoc(), subprogram));
  function.getBody().walk([&](Operation *op) {
    // LLVM's verifier wants a line on every call, and 0 stands for none.
    FileLineColLoc line = findLine(op);
    op->setLoc(b.getFusedLoc(
        Location(line ? line : FileLineColLoc::get(file.getName(), 0, 0)),
        LLVM::DILexicalBlockFileAttr::get(
            subprogram, line ? getFile(context, line) : file, 0)));
  });
}

void tile::addLineTables(gpu::GPUModuleOp module, const Chip &chip) {
  Builder b(module);
  // Anything more marks PTX as a debug build, which ptxas does not optimise.
  auto kind = chip.vendor == Vendor::NVIDIA
                  ? LLVM::DIEmissionKind::DebugDirectivesOnly
                  : LLVM::DIEmissionKind::LineTablesOnly;
  auto unit = LLVM::DICompileUnitAttr::get(
      DistinctAttr::create(b.getUnitAttr()), llvm::dwarf::DW_LANG_C,
      getFile(b.getContext(), findLine(module)), b.getStringAttr("tile"),
      /*isOptimized=*/true, kind);
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (!function.isExternal() &&
        !function.getLoc()
             ->findInstanceOf<FusedLocWith<LLVM::DISubprogramAttr>>())
      addScopes(function, unit);
}
