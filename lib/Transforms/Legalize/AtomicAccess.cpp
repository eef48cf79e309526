//===- AtomicAccess.cpp - Masks, bounds, and splitting into pieces --------===//

#include "Legalize/AtomicInstructions.h"
#include "Legalize/Legalize.h"
#include "Support/Addressing.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
class AtomicAccess {
public:
  AtomicAccess(Emitter &b, AtomicOpInterface op, const Chip &chip);

  Values emit();

private:
  Values emitWidest();
  Values emitPieces(int64_t widest);
  Values emitElements();
  Values emitElementLoop();
  Values emitElement(const ElementRef &place, Value on, ValueRange scalars,
                     Order order);
  Value isReachable(const ElementRef &place, int64_t count);
  /// For a place that is reachable and unmasked.
  Value emitAddress(const ElementRef &place);
  Values zeros(int64_t count);
  /// Joins the pieces' results into the op's.
  Values join(ArrayRef<Values> pieces);
  Values slices(int64_t start, int64_t count);

  Emitter &b;
  AtomicOpInterface op;
  const Chip &chip;
  AtomicInstructions instructions;
  int64_t length;
  ElementRef first;
  Values operands;
  /// The mask, unless it is one flag for the whole op.
  Value elementMask;
  SmallVector<Type> resultTypes;
};
} // namespace

AtomicAccess::AtomicAccess(Emitter &b, AtomicOpInterface op, const Chip &chip)
    : b(b), op(op), chip(chip), instructions(b, op, chip),
      length(getLength(op.getAccessType())),
      first(op.getBase(), op.getIndices(),
            getElementTypeOrSelf(op.getAccessType())),
      operands(op.getValueOperands()) {
  if (op.getMask() && isa<VectorType>(op.getMask().getType()))
    elementMask = op.getMask();
  if (instructions.givesResults())
    llvm::append_range(resultTypes, op->getResultTypes());
}

Value AtomicAccess::isReachable(const ElementRef &place, int64_t count) {
  return op.getInBounds() ? Value() : place.isInBounds(b, count);
}

Value AtomicAccess::emitAddress(const ElementRef &place) {
  return place.assumeInBounds(b, chip).address(b, instructions.getSpace());
}

Values AtomicAccess::zeros(int64_t count) {
  return llvm::map_to_vector(resultTypes, [&](Type type) {
    return b.zero(withLength(getElementTypeOrSelf(type), count));
  });
}

Values AtomicAccess::slices(int64_t start, int64_t count) {
  return llvm::map_to_vector(
      operands, [&](Value operand) { return b.slice(operand, start, count); });
}

Values AtomicAccess::join(ArrayRef<Values> pieces) {
  Values results;
  for (size_t i = 0; i < resultTypes.size(); ++i)
    results.push_back(
        b.concat(llvm::map_to_vector(
                     pieces, [&](const Values &piece) { return piece[i]; }),
                 resultTypes[i]));
  return results;
}

Values AtomicAccess::emitPieces(int64_t widest) {
  SmallVector<int64_t> lengths;
  for (int64_t done = 0; done < length; done += lengths.back())
    lengths.push_back(
        instructions.choosePieceLength(std::min(widest, length - done)));
  return instructions.withOrder(lengths, [&](Order order) {
    SmallVector<Values> pieces;
    int64_t start = 0;
    for (int64_t count : lengths) {
      Value address = emitAddress(first.advance(b, start));
      pieces.push_back(
          instructions.emitPiece(address, count, slices(start, count), order));
      start += count;
    }
    return join(pieces);
  });
}

Values AtomicAccess::emitElement(const ElementRef &place, Value on,
                                 ValueRange scalars, Order order) {
  return b.ifElse(
      b.both(on, isReachable(place, 1)),
      [&] {
        return instructions.emitPiece(emitAddress(place), 1, scalars, order);
      },
      [&] { return zeros(1); });
}

Values AtomicAccess::emitElements() {
  return instructions.withOrder(
      SmallVector<int64_t>(length, 1), [&](Order order) {
        SmallVector<Values> pieces;
        for (int64_t i = 0; i < length; ++i) {
          Value on = elementMask ? b.element(elementMask, i) : Value();
          pieces.push_back(
              emitElement(first.advance(b, i), on, slices(i, 1), order));
        }
        return join(pieces);
      });
}

/// The vectors rotate through the loop, since indexing them at run time would
/// move them from registers to the stack.
Values AtomicAccess::emitElementLoop() {
  Values inputs = operands;
  Type flags = withLength(b.getI1Type(), length);
  inputs.push_back(elementMask ? elementMask : b.constant(flags, 1));
  Values state = inputs;
  llvm::append_range(state, zeros(length));
  return instructions.withOrder({1, 1}, [&](Order order) {
    Values last =
        b.loop(b.index(0), length, 1, state, [&](Value i, ValueRange now) {
          Values heads =
              llvm::map_to_vector(now.take_front(inputs.size()),
                                  [&](Value v) { return b.element(v, 0); });
          llvm::append_range(heads,
                             emitElement(first.advance(b, i), heads.back(),
                                         ArrayRef(heads).drop_back(), order));
          Values next;
          for (auto [vector, head] : llvm::zip_equal(now, heads))
            next.push_back(b.concat({b.slice(vector, 1, length - 1), head},
                                    vector.getType()));
          return next;
        });
    return Values(ArrayRef(last).drop_front(inputs.size()));
  });
}

Values AtomicAccess::emitWidest() {
  int64_t elementBytes = b.bytesOf(getElementTypeOrSelf(op.getAccessType()));
  int64_t limit = length;
  if (op.getAlign())
    limit = std::clamp<int64_t>(*op.getAlign() / elementBytes, 1, length);
  int64_t widest = instructions.choosePieceLength(limit);
  if (widest == 1)
    return emitElements();
  Value isWhole =
      b.both(b.both(b.allOf(elementMask), isReachable(first, length)),
             first.isContiguous(b));
  if (isFalse(isWhole))
    return emitElements();
  if (!op.getAlign())
    isWhole = b.both(isWhole, first.isAligned(b, widest * elementBytes));
  return b.ifElse(
      isWhole, [&] { return emitPieces(widest); },
      [&] { return emitElementLoop(); });
}

Values AtomicAccess::emit() {
  return b.ifElse(
      elementMask ? Value() : op.getMask(), [&] { return emitWidest(); },
      [&] {
        return llvm::map_to_vector(resultTypes,
                                   [&](Type type) { return b.zero(type); });
      });
}

Expansion tile::expand(Emitter &b, AtomicOpInterface op, const Chip &chip) {
  return AtomicAccess(b, op, chip).emit();
}
