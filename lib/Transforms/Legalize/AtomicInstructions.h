//===- AtomicInstructions.h - One aligned piece of an atomic ----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_LEGALIZE_ATOMICINSTRUCTIONS_H
#define TILE_LIB_TRANSFORMS_LEGALIZE_ATOMICINSTRUCTIONS_H

#include "tile/Target/AtomicStrategy.h"
#include "tile/Utils/Combine.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {

/// Builds the instructions that a strategy picks for each piece of an atomic.
/// All elements of a piece are unmasked and in bounds.
class AtomicInstructions {
public:
  AtomicInstructions(Emitter &b, const AtomicStrategy &strategy)
      : strategy(strategy), b(b), info(this->strategy.info),
        how{strategy.kind, info.nan}, isUpdateOnly(info.isUpdateOnly()) {}

  /// Runs `body`, whose pieces have the given `lengths`, with the op's memory
  /// order. A lone instruction carries it; anything else gets it from fences.
  /// `body` is told the order that is left for its pieces.
  Values withOrder(ArrayRef<int64_t> lengths, function_ref<Values(Order)> body);

  /// `operands` are this piece's slices of the op's value operands. Returns its
  /// slices of the results, or nothing if those are unused.
  Values emitPiece(Value address, int64_t length, ValueRange operands,
                   Order order);

  /// A piece of a read-modify-write, which is performed where `condition`
  /// holds.
  struct Piece {
    Value condition, address, operand;
  };
  /// Performs relaxed pieces whose method is a loop. Each step is issued for
  /// all of them before the next, so that their waits for memory overlap.
  /// Returns the old values, or nothing if those are unused.
  Values emitTogether(ArrayRef<Piece> pieces);

  const AtomicStrategy strategy;

private:
  bool givesResults() const { return !info.op->use_empty(); }
  Values withOrder(Order order, bool isOneInstruction,
                   function_ref<Values(Order)> body);

  Value emitLoad(Value address, Type type, Order order);
  Value emitNative(Value address, Value operand, Order order);
  Value emitUpdate(Value address, Value operand, Order order);
  /// `held` is a value already loaded, of 32 bits or more.
  Value emitLoop(Value address, Value operand, Order order, Value held = {});
  Values emitLoops(ArrayRef<Piece> pieces);
  Value loadIf(Value condition, Value address, Type type);
  Value negateIfSub(Value operand);
  bool picksWinners(int64_t length) const;
  Value emitIntegerExtremum(Value address, Value operand);
  Value isWinningNaN(Value bits);
  void emitWinners(ArrayRef<Piece> pieces);
  Value emitGuardedAdd(Value address, Value operand, Order order);
  Value emitCarefulAdd(Value address, Value operand, Order order);
  Value callCarefulAdd(Value address, Value operand, Order order);
  Value emitCompareAndSwap(Value address, Value expected, Value desired,
                           Order order);

  Emitter &b;
  const AccessInfo &info;
  Combining how;
  bool isUpdateOnly;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LEGALIZE_ATOMICINSTRUCTIONS_H
