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
                                 int64_t abreast)
    : b(b), warpSize(threads.warpSize) {
  Type bits = b.getIntegerType(warpSize);
  Value own = b.shl(b.constant(bits, 1), b.zext(threads.lane, bits));
  Value place = b.rem(threads.rank, abreast), none = b.zero(bits);
  previousLane = b.select(b.eq(place, 0), none, b.shr(own, 1));
  nextLane = b.select(b.eq(place, abreast - 1), none, b.shl(own, 1));
}

Value MisalignedStore::readNextLane(Value word) const {
  return HwShuffleOp::create(b, ShuffleKind::Down, word, b.i32(1), warpSize,
                             Value(), /*uniform=*/true);
}

Values MisalignedStore::storePiece(Value run, Value address, Value row,
                                   Value isWhole) const {
  unsigned bytes = b.bytesOf(run.getType());
  unsigned elementBytes = bytes / getLength(run.getType());
  unsigned count = bytes / kBytesInWord;
  Value headBytes = emitBytesToBoundary(b, row, bytes, elementBytes);

  Values words =
      b.elements(toStored(b, run, withLength(b.getI32Type(), count)));
  for (unsigned i = 0; i * kBytesInWord < bytes - elementBytes; ++i)
    words.push_back(readNextLane(words[i]));
  for (unsigned step = count / 2; step >= 1; step /= 2)
    words = b.select(b.ne(b.bitAnd(headBytes, step * kBytesInWord), 0),
                     ValueRange(words).drop_front(step),
                     ValueRange(words).drop_back(step));
  if (elementBytes < kBytesInWord)
    for (unsigned i = 0; i < count; ++i)
      words[i] = emitWordBetween(b, words[i], words[i + 1], headBytes);
  words.truncate(count);

  Value wholeLanes =
      isTrue(isWhole)
          ? b.constant(nextLane.getType(), -1)
          : b.zext(BallotOp::create(b, isWhole, Value()), nextLane.getType());
  auto joins = [&](Value lane) { return b.ne(b.bitAnd(wholeLanes, lane), 0); };
  Value storesPiece =
      b.both(isWhole, b.bitOr(joins(nextLane), b.eq(headBytes, 0)));
  b.ifThen(storesPiece, [&] {
    b.store(b.concat(words),
            b.offsetBytes(address, b.zext(headBytes, b.getI64Type())), bytes);
  });

  Value isHeadLeft = b.bitNot(b.both(isWhole, joins(previousLane)));
  Value isRestLeft = b.bitNot(storesPiece);
  Values left;
  for (unsigned byte = 0; byte < bytes; byte += elementBytes)
    left.push_back(
        b.select(b.lt(b.i32(byte), headBytes), isHeadLeft, isRestLeft));
  return left;
}
