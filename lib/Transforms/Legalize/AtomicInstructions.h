//===- AtomicInstructions.h - One aligned piece of an atomic ----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_LEGALIZE_ATOMICINSTRUCTIONS_H
#define TILE_LIB_TRANSFORMS_LEGALIZE_ATOMICINSTRUCTIONS_H

#include "tile/IR/TileOps.h"
#include "tile/Target/Atomics.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {

/// Performs an atomic op on pieces: runs of adjacent elements, all unmasked,
/// whose length is a power of two and whose address is aligned to their size.
class AtomicInstructions {
public:
  AtomicInstructions(Emitter &b, AtomicOpInterface op, const Chip &chip);

  Space getSpace() const { return space; }
  /// Whether pieces give results; they do not if the op's are unused.
  bool givesResults() const { return !op->use_empty(); }

  /// The length of the best piece that is no longer than `limit`.
  int64_t choosePieceLength(int64_t limit) const;

  /// Whether the instruction for such a piece flushes subnormals, and so serves
  /// only operands that are far from zero.
  bool isGuarded(int64_t length) const;

  /// Whether even the best piece is a loop, which each lane leaves by itself.
  bool retries() const;

  /// Runs `body`, whose pieces have the given `lengths`, with the op's memory
  /// order. A lone instruction carries it; anything else gets it from fences.
  /// `body` is told the order that is left for its pieces.
  Values withOrder(ArrayRef<int64_t> lengths, function_ref<Values(Order)> body);

  /// `operands` are this piece's slices of the op's value operands.
  Values emitPiece(Value address, int64_t length, ValueRange operands,
                   Order order);

private:
  enum class Means : uint8_t {
    Native,
    /// Native, on an integer that holds the piece's bits.
    Bits,
    /// Native, on the word around the piece.
    Word,
    Loop
  };

  AtomicSupport getSupport(Type type) const;
  Means chooseMeans(int64_t length) const;
  Type getPieceType(int64_t length) const;
  Values withOrder(Order order, bool isOneInstruction,
                   function_ref<Values(Order)> body);

  Value emitLoad(Value address, Type type, Order order);
  Value emitNative(Value address, Value operand, Order order);
  Value emitUpdate(Value address, Value operand, Order order);
  /// `held` is a value already loaded, of 32 bits or more.
  Value emitLoop(Value address, Value operand, Order order, Value held = {});
  bool hasIntegerExtremum() const;
  void emitIntegerExtremum(Value address, Value operand);
  void emitWinners(Value address, Value operand);
  Value emitGuardedAdd(Value address, Value operand, Order order);
  Value emitCarefulAdd(Value address, Value operand, Order order);
  Value callCarefulAdd(Value address, Value operand, Order order);
  Value emitCompareAndSwap(Value address, Value expected, Value desired,
                           Order order);

  Emitter &b;
  AtomicOpInterface op;
  const Chip &chip;
  Space space;
  /// The element type that is computed on: a float, or a signless integer.
  Type element;
  // Only for `tile.atomic_rmw`, whose `sub` is an `add` here.
  AtomicRMWOp update;
  Kind kind = Kind::Xchg;
  bool isUpdateOnly = false;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LEGALIZE_ATOMICINSTRUCTIONS_H
