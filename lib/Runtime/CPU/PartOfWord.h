//===- PartOfWord.h - Narrow atomics built from word-wide ones --*- C++ -*-===//
//
// Chips lack most atomics of 8 and 16 bits. Every compiler builds them from
// atomics on the enclosing word, which write the other bytes back unchanged:
//
//   %byte = and (ptrtoint %element), 3
//   %word = getelementptr i8, %element, (sub 0, %byte)
//   %old = trunc (lshr (load atomic %word), (mul %byte, 8)) to i16
//
// Such an access does not conflict with an access to a neighbouring element.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_CPU_PARTOFWORD_H
#define TILE_LIB_RUNTIME_CPU_PARTOFWORD_H

#include <optional>

namespace llvm {
class Value;
} // namespace llvm

namespace mlir::tile::cpu {

struct PartOfWord {
  /// The element's address.
  llvm::Value *element;
  /// The element's size, or 1 if the code never extracts it.
  unsigned bytes;
};

/// Matches the address of an element's enclosing word.
std::optional<PartOfWord> matchPartOfWord(llvm::Value *word);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_RUNTIME_CPU_PARTOFWORD_H
