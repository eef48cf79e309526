//===- Integers.h - Ranges, divisibility and alignment ----------*- C++ -*-===//

#ifndef TILE_ANALYSIS_INTEGERS_H
#define TILE_ANALYSIS_INTEGERS_H

#include "tile/Utils/Emitter.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/Support/KnownBits.h"

namespace mlir::tile {

/// What holds for an integer in every thread, whenever it is computed.
struct KnownInteger {
  /// Each of the two is tightened by the other.
  KnownInteger(const llvm::ConstantRange &range, const llvm::KnownBits &bits);
  explicit KnownInteger(unsigned width)
      : range(width, /*isFullSet=*/true), bits(width) {}
  explicit KnownInteger(const APInt &value)
      : range(value), bits(llvm::KnownBits::makeConstant(value)) {}

  /// These three are signed, and need a width of at most 64 bits.
  int64_t getLowest() const { return range.getSignedMin().getSExtValue(); }
  int64_t getHighest() const { return range.getSignedMax().getSExtValue(); }
  std::optional<int64_t> getConstant() const;

  llvm::ConstantRange range;
  llvm::KnownBits bits;
};

/// Works back from a value to constants, the kernel's launch sizes and the
/// promises of its arguments. It runs on demand, and not on MLIR's data-flow
/// solver, because passes ask about conditions that they have just built.
///
/// It remembers values, so it must not outlive the erasure of any op.
class IntegerAnalysis {
public:
  /// `b` tells the width of `index`.
  explicit IntegerAnalysis(const Emitter &b);

  /// For a scalar integer or index, or the address in a pointer.
  KnownInteger of(Value value);
  KnownInteger ofSize(Value memref, int64_t dimension);
  KnownInteger ofStride(Value memref, int64_t dimension);

  /// The value of an i1, if it always has the same one.
  std::optional<bool> decide(Value condition);

  /// The type of a strided memref, with each size and stride that is known.
  MemRefType getKnownType(Value memref);

private:
  unsigned getWidth(Type type) const;
  KnownInteger getIndex(int64_t value) const;
  KnownInteger infer(Value value);
  KnownInteger inferArgument(BlockArgument argument);
  std::optional<KnownInteger> inferArithmetic(Operation *op);
  std::optional<KnownInteger> inferFromMemory(OpResult result);
  /// The address of the element at `indices`, or with none of the first.
  KnownInteger ofElement(Value memref, ArrayRef<KnownInteger> indices = {});

  unsigned indexWidth;
  unsigned depth = 0;
  DenseMap<Value, KnownInteger> known;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_INTEGERS_H
