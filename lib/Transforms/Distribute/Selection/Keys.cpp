//===- Keys.cpp - Elements as unsigned numbers that sort ------------------===//

#include "Distribute/Selection/Keys.h"

using namespace mlir;
using namespace mlir::tile;

constexpr unsigned kWordBits = 32;

KeyFormat::KeyFormat(TopKOp op, bool hasPosition)
    : how{op.getKind(), op.getNan()},
      element(getElementTypeOrSelf(op.getValue())), hasPosition(hasPosition),
      hasMask(op.getMask()) {
  int64_t extent = op.getValue().getType().getDimSize(*op.getAxis());
  positionBits = llvm::Log2_64_Ceil(extent + (hasMask ? 1 : 0));

  // The score of an f32 takes half the instructions of a 16-bit float's, and is
  // already at the top of its word.
  Emitter b(op);
  termType = getAccumulatorType(how.kind, element);
  if (auto narrow = dyn_cast<FloatType>(element);
      narrow && narrow.getWidth() < kWordBits) {
    FloatType wide = b.getF32Type();
    unsigned spare = wide.getFPMantissaWidth() - narrow.getFPMantissaWidth();
    if (positionBits <= spare) {
      termType = wide;
      unusedBits = spare;
    }
  }
  scoreBits = b.widthOf(termType) - unusedBits;
}

bool KeyFormat::isOneWord() const {
  return hasPosition
             ? scoreBits < kWordBits && scoreBits + positionBits <= kWordBits
             : scoreBits <= kWordBits;
}

int64_t KeyFormat::getNumWords() const {
  if (isOneWord())
    return 1;
  return llvm::divideCeil(scoreBits, kWordBits) + (hasPosition ? 1 : 0);
}

int64_t KeyFormat::getFlippedBits() const {
  Kind kind = getTermCombining(how).kind;
  bool isUnsigned = kind == Kind::UMin || kind == Kind::UMax;
  uint64_t sign = isUnsigned ? 0 : uint64_t{1} << (scoreBits + unusedBits - 1);
  bool findsLeast = kind == Kind::Min || kind == Kind::UMin;
  return static_cast<int64_t>(findsLeast ? sign : ~sign);
}

Entry KeyFormat::makeEntry(Emitter &b, Value value, int64_t offset,
                           Value counts) const {
  Value term = b.select(counts, makeTerm(b, how, value, termType),
                        b.constant(getIdentity(how, termType)));
  Value order = isa<FloatType>(termType)
                    ? toOrderKey(b, getTermCombining(how), term)
                    : b.toBits(term);
  Value score = b.shr(b.bitXor(order, getFlippedBits()), unusedBits);
  return {b.zext(score, b.getIntegerType(llvm::alignTo(scoreBits, kWordBits))),
          offset, counts};
}

Key KeyFormat::pack(Emitter &b, Entry entry, Value start) const {
  Value position =
      b.select(entry.counts, b.add(start, entry.offset), b.i32(-1));
  if (hasPosition && isOneWord()) {
    unsigned below = kWordBits - scoreBits;
    return {
        b.bitOr(b.shl(entry.score, below),
                b.bitAnd(position, llvm::maskTrailingOnes<unsigned>(below)))};
  }
  Key key(llvm::reverse(b.toWords(entry.score)));
  if (hasPosition)
    key.push_back(position);
  return key;
}

Key KeyFormat::makeAbsent(Emitter &b) const {
  return pack(b, makeEntry(b, b.zero(element), 0, b.flag(false)), b.i32(0));
}

Value KeyFormat::getElement(Emitter &b, const Key &key) const {
  Value score = key[0];
  if (scoreBits > kWordBits)
    score = b.fromWords({key[1], key[0]}, b.getI64Type());
  else if (hasPosition && isOneWord())
    score = b.shr(score, kWordBits - scoreBits);
  Type bits = b.getIntegerType(scoreBits + unusedBits);
  Value order =
      b.bitXor(b.shl(b.zext(score, bits), unusedBits), getFlippedBits());
  if (!isa<FloatType>(termType))
    return b.sext(order, element);
  Value term = b.bitAnd(b.toBits(fromOrderKey(b, order, termType)),
                        -(int64_t{1} << unusedBits));
  return convertTerm(b, how.kind, b.bitcast(term, termType), element);
}

Value KeyFormat::getPosition(Emitter &b, const Key &key) const {
  assert(hasPosition && "these keys hold only scores");
  auto ones = llvm::maskTrailingOnes<unsigned>(
      isOneWord() ? kWordBits - scoreBits : kWordBits);
  Value position = b.bitAnd(key.back(), ones);
  return hasMask ? b.select(b.eq(position, ones), b.i32(0), position)
                 : position;
}

Value tile::isLess(Emitter &b, const Key &left, const Key &right) {
  assert(left.size() == right.size() && left.size() <= 3);
  if (left.size() == 1)
    return b.lt(left[0], right[0]);
  // Both vendors compare 64 bits faster than two words one by one.
  Value leftHigh = b.fromWords({left[1], left[0]}, b.getI64Type());
  Value rightHigh = b.fromWords({right[1], right[0]}, b.getI64Type());
  Value less = b.lt(leftHigh, rightHigh);
  if (left.size() == 2)
    return less;
  return b.bitOr(less,
                 b.bitAnd(b.eq(leftHigh, rightHigh), b.lt(left[2], right[2])));
}

Key tile::select(Emitter &b, Value condition, const Key &left,
                 const Key &right) {
  return Key(ArrayRef(b.select(condition, left, right)));
}

Key tile::getLesser(Emitter &b, const Key &left, const Key &right) {
  if (left.empty() || right.empty())
    return left.empty() ? right : left;
  if (left.size() == 1)
    return {b.min(left[0], right[0])};
  return select(b, isLess(b, left, right), left, right);
}

void tile::compareAndSwap(Emitter &b, Key &first, Key &second) {
  if (first.empty() || second.empty()) {
    if (first.empty())
      std::swap(first, second);
    return;
  }
  if (first.size() == 1) {
    Value lesser = b.min(first[0], second[0]);
    second[0] = b.max(first[0], second[0]);
    first[0] = lesser;
    return;
  }
  Value swaps = isLess(b, second, first);
  Key lesser = select(b, swaps, second, first);
  second = select(b, swaps, first, second);
  first = lesser;
}

Values tile::getWords(const KeyLines &lines) {
  Values words;
  for (const Keys &keys : lines)
    for (const Key &key : keys)
      words.append(key);
  return words;
}

void tile::setWords(KeyLines &lines, ValueRange words) {
  auto next = words.begin();
  for (Keys &keys : lines)
    for (Key &key : keys)
      for (Value &word : key)
        word = *next++;
  assert(next == words.end() && "more words than the keys have");
}
