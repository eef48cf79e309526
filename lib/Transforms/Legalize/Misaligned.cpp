//===- Misaligned.cpp - Wide accesses at any address ----------------------===//

#include "Legalize/Misaligned.h"

#include "Support/Addressing.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "tile/IR/TileOps.h"
#include "tile/Target/AtomicStrategy.h"

using namespace mlir;
using namespace mlir::tile;

constexpr unsigned kBytesInWord = 4;

/// The bytes from `address` up to the next multiple of `alignment`, as an i32.
static Value emitBytesToBoundary(Emitter &b, Value address, unsigned alignment,
                                 unsigned elementBytes) {
  Value low = b.zext(b.toBits(address), b.getI32Type());
  return b.bitAnd(b.sub(b.i32(0), low), alignment - elementBytes);
}

/// The word that starts `bytes` into `low`, and ends in `high`. Only the last
/// two bits of `bytes` count.
static Value emitWordBetween(Emitter &b, Value low, Value high, Value bytes) {
  return LLVM::FshrOp::create(b, high, low, b.mul(bytes, 8));
}

MisalignedLoad::MisalignedLoad(Emitter &b, Type runType, Value row)
    : b(b), runType(runType),
      elementBytes(b.bytesOf(getElementTypeOrSelf(runType))) {
  assert(accepts(b, runType));
  Value toPair = emitBytesToBoundary(b, row, 2 * kBytesInWord, elementBytes);
  headBytes = b.bitAnd(toPair, kBytesInWord - 1);
  isWordFirst = b.ge(toPair, kBytesInWord);

  auto addPiece = [&](Type type, Value offset) {
    pieces.emplace_back(type,
                        b.offsetBytes(row, b.zext(offset, b.getI64Type())));
  };
  addPiece(withLength(b.getI32Type(), 2), toPair);
  addPiece(b.getI32Type(), b.add(headBytes, b.select(isWordFirst, b.i32(0),
                                                     b.i32(2 * kBytesInWord))));
  for (unsigned byte = 0; byte < kBytesInWord; byte += elementBytes) {
    Value offset = b.i32(byte + 3 * kBytesInWord);
    if (byte + elementBytes < kBytesInWord)
      offset = b.select(b.lt(b.i32(byte), headBytes), b.i32(byte), offset);
    addPiece(b.getIntegerType(8 * elementBytes), offset);
  }
}

bool MisalignedLoad::accepts(Emitter &b, Type runType) {
  return b.bytesOf(runType) == kWidestAccess &&
         b.bytesOf(getElementTypeOrSelf(runType)) < kBytesInWord;
}

Values MisalignedLoad::loadPieces(Value offset,
                                  function_ref<Value(Type, Value)> load) const {
  Values loaded;
  for (auto [type, address] : pieces)
    loaded.append(b.elements(load(type, b.offsetBytes(address, offset))));
  return loaded;
}

Values MisalignedLoad::splitIntoPieces(Value splat) const {
  Value bits = toStored(
      b, splat, withElement(runType, b.getIntegerType(8 * elementBytes)));
  Values parts(3, b.toWords(bits)[0]);
  parts.append(kBytesInWord / elementBytes, b.element(bits, 0));
  return parts;
}

Value MisalignedLoad::join(ValueRange loaded) const {
  Values words = b.select(isWordFirst, {loaded[2], loaded[0], loaded[1]},
                          loaded.take_front(3));
  // Rotated, the ends have the head in their top bytes and the tail below it.
  Value ends = b.bitcast(b.concat(loaded.drop_front(3)), b.getI32Type());
  ends = emitWordBetween(b, ends, ends, headBytes);
  words.insert(words.begin(), ends);
  words.push_back(ends);
  Values run;
  for (auto [low, high] : llvm::zip(words, llvm::drop_begin(words)))
    run.push_back(LLVM::FshlOp::create(b, high, low, b.mul(headBytes, 8)));
  return fromStored(b, b.concat(run), runType);
}

MisalignedStore::MisalignedStore(Emitter &b, const Threads &threads,
                                 int64_t stretch)
    : b(b), stretch(stretch), lane(threads.lane),
      place(b.bitAnd(lane, stretch - 1)),
      laneBits(b.getIntegerType(threads.warpSize)) {
  assert(threads.warpSize % stretch == 0);
}

Values MisalignedStore::shiftIn(Value run, Value headBytes) const {
  unsigned bytes = b.bytesOf(run.getType());
  unsigned elementBytes = bytes / getLength(run.getType());
  unsigned count = bytes / kBytesInWord;
  Values words =
      b.elements(toStored(b, run, withLength(b.getI32Type(), count)));
  Value next = b.bitAnd(b.add(place, 1), stretch - 1);
  for (unsigned i = 0; i * kBytesInWord < bytes - elementBytes; ++i)
    words.push_back(HwShuffleOp::create(b, ShuffleKind::Idx, words[i], next,
                                        stretch, Value(), /*uniform=*/false));
  for (unsigned step = count / 2; step >= 1; step /= 2)
    words = b.select(b.ne(b.bitAnd(headBytes, step * kBytesInWord), 0),
                     ValueRange(words).drop_front(step),
                     ValueRange(words).drop_back(step));
  if (elementBytes < kBytesInWord)
    for (unsigned i = 0; i < count; ++i)
      words[i] = emitWordBetween(b, words[i], words[i + 1], headBytes);
  words.truncate(count);
  return words;
}

/// The last `headBytes` of the piece belong a stretch earlier than the rest. Of
/// its two halves one has no such cut inside, and goes in one store. The other
/// is halved again.
void MisalignedStore::storeEnds(Values piece, Value address, Value headBytes,
                                unsigned elementBytes) const {
  unsigned bytes = piece.size() * kBytesInWord;
  Value lastOfTail = b.sub(b.i32(bytes - elementBytes), headBytes);
  auto storeAt = [&](Value bits, Value offset, Value isHead) {
    offset = b.add(offset, b.select(isHead, b.i32(-stretch * bytes), b.i32(0)));
    b.store(bits, b.offsetBytes(address, b.sext(offset, b.getI64Type())),
            b.bytesOf(bits.getType()));
  };
  auto halve = [&](unsigned size) -> std::pair<Values, Values> {
    if (size >= kBytesInWord)
      return {ValueRange(piece).take_front(piece.size() / 2),
              ValueRange(piece).take_back(piece.size() / 2)};
    Type half = b.getIntegerType(8 * size);
    return {{b.zext(piece[0], half)},
            {b.zext(b.shr(piece[0], 8 * size), half)}};
  };
  for (unsigned size = bytes / 2; size >= elementBytes; size /= 2) {
    auto [low, high] = halve(size);
    Value isCutLow = b.eq(b.bitAnd(lastOfTail, size), 0);
    Value offset = b.bitXor(b.bitAnd(lastOfTail, -int64_t(size)), size);
    storeAt(b.concat(b.select(isCutLow, high, low)), offset, isCutLow);
    piece = b.select(isCutLow, low, high);
  }
  storeAt(b.concat(piece), lastOfTail, b.flag(false));
}

void MisalignedStore::store(
    Value run, Value address, Value row, Value isWhole,
    function_ref<void(ValueRange)> storeElements) const {
  unsigned bytes = b.bytesOf(run.getType());
  unsigned elementBytes = bytes / getLength(run.getType());
  Value headBytes = emitBytesToBoundary(b, row, bytes, elementBytes);
  Values piece = shiftIn(run, headBytes);
  Value aligned = b.offsetBytes(address, b.zext(headBytes, b.getI64Type()));
  auto storePiece = [&] {
    b.store(b.concat(piece), aligned, bytes);
    return Values();
  };
  Value isLast = b.eq(place, stretch - 1);
  auto storeWholeStretches = [&] {
    return b.ifElse(
        isLast,
        [&] {
          storeEnds(piece, aligned, headBytes, elementBytes);
          return Values();
        },
        storePiece);
  };
  if (isTrue(isWhole)) {
    storeWholeStretches();
    return;
  }

  Value wholeLanes = b.zext(BallotOp::create(b, isWhole, Value()), laneBits);
  b.ifElse(b.eq(wholeLanes, -1), storeWholeStretches, [&] {
    auto isWholeAt = [&](Value lanes) {
      return b.zext(b.shr(lanes, b.zext(lane, laneBits)), b.getI1Type());
    };
    Value joinsNext = b.both(b.bitNot(isLast), isWholeAt(b.shr(wholeLanes, 1)));
    Value joinsPrevious =
        b.both(b.ne(place, 0), isWholeAt(b.shl(wholeLanes, 1)));
    Value storesPiece = b.both(isWhole, joinsNext);
    b.ifThen(storesPiece, storePiece);
    Value isHeadLeft = b.bitNot(b.both(isWhole, joinsPrevious));
    Values left;
    for (unsigned byte = 0; byte < bytes; byte += elementBytes)
      left.push_back(b.select(b.lt(b.i32(byte), headBytes), isHeadLeft,
                              b.bitNot(storesPiece)));
    storeElements(left);
    return Values();
  });
}
