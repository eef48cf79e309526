//===- Accumulator.cpp - The form in which values cross threads -----------===//

#include "Legalize/Accumulator.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

Accumulator::Accumulator(Emitter &b, const Chip &chip, Combining how, Type type,
                         bool wholeWarp)
    : b(b), types{type}, how(how), partCombining(getTermCombining(how)),
      termElement(getAccumulatorType(how.kind, getElementTypeOrSelf(type))) {
  unsigned width = b.widthOf(termElement);
  if (termElement.isIndex())
    termElement = b.getIntegerType(width);
  partElement = termElement;
  // Each extremum of flags is `and` or `or`, which warps vote on.
  if (width == 1 && isExtremum(how.kind))
    partCombining->kind =
        how.kind == Kind::Max || how.kind == Kind::UMin ? Kind::And : Kind::Or;
  bool isFloat = isa<FloatType>(termElement);
  bool usesRedux = wholeWarp && chip.has(IntegerRedux);
  if (width == 16 && getLength(type) > 1 && (isFloat || !usesRedux)) {
    partLength = 2;
    usesRedux = false;
  }
  if (!isFloat || !isExtremum(how.kind))
    return;
  if (usesRedux && width <= 32 && chip.has(FloatRedux)) {
    termElement = partElement = b.getF32Type();
  } else if (usesRedux || width > 32 || !chip.has(FloatExtrema)) {
    partElement = b.getIntegerType(width);
    partCombining->nan.reset();
    hasShortKey = usesRedux && width == 32 &&
                  partCombining->kind == Kind::Max &&
                  how.nan == NanPolicy::Ignore;
  }
}

Accumulator::Accumulator(Emitter &b, Region &combiner, TypeRange types,
                         bool commutative)
    : b(b), types(types), combiner(&combiner), commutative(commutative) {}

SmallVector<Type> Accumulator::getPartTypes() const {
  SmallVector<Type> parts;
  int64_t length = getLength(types[0]);
  for (int64_t i = 0; i < length; i += partLength) {
    if (!combiner)
      parts.push_back(
          withLength(partElement, std::min(partLength, length - i)));
    else
      for (Type type : types)
        parts.push_back(getElementTypeOrSelf(type));
  }
  return parts;
}

Value Accumulator::toKey(Value term) const {
  if (!hasShortKey)
    return toOrderKey(b, how, term);
  // Negatives and NaNs become -0, the least integer, and so take the other key.
  Value positive = tile::combine(b, getTermCombining(how), term,
                                 b.constant(b.getF32FloatAttr(-0.0F)));
  return b.make<arith::MaxSIOp>(b.toBits(positive),
                                b.bitOr(b.bitNot(b.toBits(term)), INT32_MIN));
}

Payload Accumulator::enter(ValueRange values) const {
  Payload parts;
  int64_t length = getLength(types[0]);
  for (int64_t i = 0; i < length; i += partLength) {
    int64_t count = std::min(partLength, length - i);
    for (Value value : values) {
      Value part = b.slice(value, i, count);
      if (!combiner)
        part = makeTerm(b, how, part, withLength(termElement, count));
      parts.push_back(partElement == termElement ? part : toKey(part));
    }
  }
  return parts;
}

Values Accumulator::leave(const Payload &parts) const {
  SmallVector<Values> pieces(types.size());
  for (auto [i, part] : llvm::enumerate(parts)) {
    Value piece = part;
    if (partElement != termElement)
      piece = fromOrderKey(b, piece, withElement(piece.getType(), termElement));
    if (!combiner)
      piece = convertTerm(
          b, how.kind, piece,
          withElement(piece.getType(), getElementTypeOrSelf(types[0])));
    pieces[i % types.size()].push_back(piece);
  }
  Values results;
  for (auto [type, ofType] : llvm::zip_equal(types, pieces))
    results.push_back(b.concat(ofType, type));
  return results;
}

Payload Accumulator::combine(const Payload &earlier,
                             const Payload &later) const {
  Payload parts;
  for (size_t i = 0; i < earlier.size(); i += types.size()) {
    if (partCombining)
      parts.push_back(tile::combine(b, *partCombining, earlier[i], later[i]));
    else
      parts.append(applyCombiner(b, *combiner,
                                 ArrayRef(earlier).slice(i, types.size()),
                                 ArrayRef(later).slice(i, types.size())));
  }
  return parts;
}

Payload Accumulator::combineIf(Value condition, const Payload &earlier,
                               const Payload &later,
                               const Payload &otherwise) const {
  if (!combiner)
    return b.select(condition, combine(earlier, later), otherwise);
  // A combiner may read memory, assert or loop, so it must not see junk.
  return b.ifElse(
      condition, [&] { return combine(earlier, later); },
      [&] { return otherwise; });
}

Payload Accumulator::neutral() const {
  return llvm::map_to_vector(getPartTypes(), [&](Type type) {
    return b.constant(getNeutral(*partCombining, type));
  });
}
