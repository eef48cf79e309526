//===- Source.h - Reading kernels -------------------------------*- C++ -*-===//

#ifndef TILE_COMPILER_SOURCE_H
#define TILE_COMPILER_SOURCE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <memory>
#include <optional>

namespace llvm {
class MemoryBuffer;
class SMDiagnostic;
class SourceMgr;
} // namespace llvm

namespace mlir::tile {

/// Registers `tile`, the dialects that kernels mix it with, and what lowering
/// and translating them needs.
void registerKernelDialects(DialectRegistry &registry);

/// Drops a byte-order mark, which MLIR's lexer refuses.
std::unique_ptr<llvm::MemoryBuffer>
withoutByteOrderMark(std::unique_ptr<llvm::MemoryBuffer> buffer);

/// The error for an `array<index: ...>` in `file`, on which MLIR 22's parser
/// would crash.
std::optional<llvm::SMDiagnostic>
findIndexArray(const llvm::MemoryBuffer &file);

/// Parses the main buffer of `sources`. Null on failure.
OwningOpRef<ModuleOp> parseKernels(llvm::SourceMgr &sources,
                                   MLIRContext &context);

/// Parses text or bytecode from `path`, or from standard input for "-". The
/// file is added to `sources`, for diagnostics to quote. Null on failure.
OwningOpRef<ModuleOp> parseKernelFile(StringRef path, llvm::SourceMgr &sources,
                                      MLIRContext &context);

} // namespace mlir::tile

#endif // TILE_COMPILER_SOURCE_H
