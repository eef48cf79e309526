//===- Source.h - Reading kernels -------------------------------*- C++ -*-===//

#ifndef TILE_COMPILER_SOURCE_H
#define TILE_COMPILER_SOURCE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <memory>

namespace llvm {
class MemoryBuffer;
class SourceMgr;
} // namespace llvm

namespace mlir::tile {

/// Registers `tile`, the dialects that kernels mix it with, and what lowering
/// and translating them needs.
void registerKernelDialects(DialectRegistry &registry);

/// Drops a byte-order mark, which MLIR's lexer refuses.
std::unique_ptr<llvm::MemoryBuffer>
withoutByteOrderMark(std::unique_ptr<llvm::MemoryBuffer> buffer);

/// Refuses text or bytecode on which MLIR 22's readers would crash: what nests
/// too deeply, and an `array<index: ...>`. The functions below call it.
LogicalResult screenSource(const llvm::MemoryBuffer &file,
                           MLIRContext &context);

/// Parses the main buffer of `sources`. Null on failure.
OwningOpRef<ModuleOp> parseKernels(llvm::SourceMgr &sources,
                                   MLIRContext &context);

/// Parses text or bytecode from `path`, or from standard input for "-". The
/// file is added to `sources`, for diagnostics to quote. Null on failure.
OwningOpRef<ModuleOp> parseKernelFile(StringRef path, llvm::SourceMgr &sources,
                                      MLIRContext &context);

} // namespace mlir::tile

#endif // TILE_COMPILER_SOURCE_H
