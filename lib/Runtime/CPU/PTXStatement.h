//===- PTXStatement.h - Inline PTX, cut into statements ---------*- C++ -*-===//

#ifndef TILE_LIB_RUNTIME_CPU_PTXSTATEMENT_H
#define TILE_LIB_RUNTIME_CPU_PTXSTATEMENT_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <vector>

namespace mlir::tile::cpu {

/// An opcode with its modifiers, and the operands' texts.
struct Statement {
  llvm::SmallVector<llvm::StringRef> words, operands;

  bool has(llvm::StringRef word) const {
    return llvm::is_contained(words, word);
  }
};

/// Leaves out the braces of scopes, and declarations of registers.
std::vector<Statement> parseStatements(llvm::StringRef text);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_RUNTIME_CPU_PTXSTATEMENT_H
