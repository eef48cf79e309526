//===- Misaligned.cpp - Wide accesses at any address ----------------------===//

#include "Legalize/Misaligned.h"

#include "Support/Addressing.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "tile/IR/TileOps.h"
#include "tile/Target/AtomicStrategy.h"

using namespace mlir;
using namespace mlir::tile;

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

MisalignedLoad::MisalignedLoad(Emitter &b, Type runType, Value row,
                               unsigned granuleBytes)
    : b(b), runType(runType), granuleBytes(granuleBytes) {
  assert(accepts(b, runType));
  Value toPair = emitBytesToBoundary(b, row, 2 * kBytesInWord, granuleBytes);
  headBytes = b.bitAnd(toPair, kBytesInWord - 1);
  isWordFirst = b.ge(toPair, kBytesInWord);

  auto addPiece = [&](Type type, Value offset) {
    pieces.emplace_back(type,
                        b.offsetBytes(row, b.zext(offset, b.getI64Type())));
  };
  addPiece(withLength(b.getI32Type(), 2), toPair);
  addPiece(b.getI32Type(), b.add(headBytes, b.select(isWordFirst, b.i32(0),
                                                     b.i32(2 * kBytesInWord))));
  for (unsigned byte = 0; byte < kBytesInWord; byte += granuleBytes) {
    Value offset = b.i32(byte + 3 * kBytesInWord);
    if (byte + granuleBytes < kBytesInWord)
      offset = b.select(b.lt(b.i32(byte), headBytes), b.i32(byte), offset);
    addPiece(b.getIntegerType(8 * granuleBytes), offset);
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
  Value bits = toStored(b, splat,
                        withLength(b.getIntegerType(8 * granuleBytes),
                                   kWidestAccess / granuleBytes));
  Values parts(3, b.toWords(bits)[0]);
  parts.append(kBytesInWord / granuleBytes, b.element(bits, 0));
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
                                 int64_t stretch, Store store)
    : b(b), stretch(stretch), store(std::move(store)), lane(threads.lane),
      place(b.bitAnd(lane, stretch - 1)), isLast(b.eq(place, stretch - 1)),
      laneBits(b.getIntegerType(threads.warpSize)) {
  assert(threads.warpSize % stretch == 0);
}

Value MisalignedStore::Piece::headIncludes(Emitter &b, unsigned size) const {
  return headWords && size >= kBytesInWord
             ? b.flag((*headWords * kBytesInWord & size) != 0)
             : b.ne(b.bitAnd(headBytes, size), 0);
}

Value MisalignedStore::emitHeadBytes(const Run &run) const {
  return emitBytesToBoundary(b, run.row, b.bytesOf(run.value.getType()),
                             b.bytesOf(getElementTypeOrSelf(run.value)));
}

MisalignedStore::Piece MisalignedStore::shiftIn(const Run &run,
                                                HeadWords headWords) const {
  unsigned count = b.bytesOf(run.value.getType()) / kBytesInWord;
  bool cutsWords = b.bytesOf(getElementTypeOrSelf(run.value)) < kBytesInWord;
  Piece piece = {
      b.elements(toStored(b, run.value, withLength(b.getI32Type(), count))),
      emitHeadBytes(run), headWords};
  Values &words = piece.words;
  Value next = b.bitAnd(b.add(place, 1), stretch - 1);
  for (unsigned i :
       llvm::seq(headWords.value_or(count - 1) + (cutsWords ? 1 : 0)))
    words.push_back(HwShuffleOp::create(b, ShuffleKind::Idx, words[i], next,
                                        stretch, Value(), /*uniform=*/false));
  if (headWords) {
    words.erase(words.begin(), words.begin() + *headWords);
    piece.headBytes = b.bitOr(b.bitAnd(piece.headBytes, kBytesInWord - 1),
                              *headWords * kBytesInWord);
  } else {
    for (unsigned step = count / 2; step >= 1; step /= 2)
      words = b.select(piece.headIncludes(b, step * kBytesInWord),
                       ValueRange(words).drop_front(step),
                       ValueRange(words).drop_back(step));
  }
  if (cutsWords)
    for (unsigned i = 0; i < count; ++i)
      words[i] = emitWordBetween(b, words[i], words[i + 1], piece.headBytes);
  words.truncate(count);
  return piece;
}

/// The run's offset is added last, so that a row's runs share the rest.
void MisalignedStore::storeAt(const Run &run, Value start, Value bits) const {
  Value inRow = b.offsetBytes(run.row, b.sext(start, b.getI64Type()));
  store(bits, b.offsetBytes(inRow, run.offset));
}

/// The last `headBytes` of the piece belong a stretch earlier than the rest. Of
/// its two halves one has no such cut inside, and goes in one store. The other
/// is halved again.
void MisalignedStore::storeEnds(const Run &run, Piece piece) const {
  int64_t bytes = b.bytesOf(run.value.getType());
  int64_t elementBytes = b.bytesOf(getElementTypeOrSelf(run.value));
  Values &words = piece.words;
  auto halve = [&](int64_t size) -> std::pair<Values, Values> {
    if (size >= kBytesInWord)
      return {ValueRange(words).take_front(words.size() / 2),
              ValueRange(words).take_back(words.size() / 2)};
    Type half = b.getIntegerType(8 * size);
    return {{b.zext(words[0], half)},
            {b.zext(b.shr(words[0], 8 * size), half)}};
  };
  Value lastOfTail = b.sub(b.i32(bytes - elementBytes), piece.headBytes);
  for (int64_t size = bytes / 2; size >= elementBytes; size /= 2) {
    auto [low, high] = halve(size);
    Value isCutLow = piece.headIncludes(b, size);
    Value start =
        b.add(b.add(piece.headBytes, b.bitAnd(lastOfTail, -2 * size)),
              b.select(isCutLow, b.i32(size - stretch * bytes), b.i32(0)));
    storeAt(run, start, b.concat(b.select(isCutLow, high, low)));
    words = b.select(isCutLow, low, high);
  }
  storeAt(run, b.i32(bytes - elementBytes), b.concat(words));
}

void MisalignedStore::storeShifted(ArrayRef<Run> runs,
                                   HeadWords headWords) const {
  auto pieces = llvm::map_to_vector<0>(
      runs, [&](const Run &run) { return shiftIn(run, headWords); });
  b.ifThen(b.bitNot(isLast), [&] {
    for (auto [run, piece] : llvm::zip_equal(runs, pieces))
      storeAt(run, piece.headBytes, b.concat(piece.words));
  });
  b.ifThen(isLast, [&] {
    for (auto [run, piece] : llvm::zip_equal(runs, pieces))
      storeEnds(run, piece);
  });
}

void MisalignedStore::storeWhole(ArrayRef<Run> runs) const {
  storeShifted(runs, std::nullopt);
}

void MisalignedStore::branchOnHead(ArrayRef<Run> runs, unsigned bit,
                                   unsigned headWords) const {
  if (bit == 0)
    return storeShifted(runs, headWords);
  auto goOn = [&](unsigned settled) {
    branchOnHead(runs, bit / 2, settled);
    return Values();
  };
  // The lanes agree. The vote shows ptxas that they do not diverge.
  Value isSet = b.ne(b.bitAnd(emitHeadBytes(runs[0]), bit * kBytesInWord), 0);
  b.ifElse(
      VoteOp::create(b, VoteKind::Any, isSet, Value()),
      [&] { return goOn(headWords | bit); }, [&] { return goOn(headWords); });
}

void MisalignedStore::storeWholeRow(ArrayRef<Run> runs) const {
  // Whole words would go from the same registers to other places of a vector in
  // each branch, and ptxas spills to get them there.
  if (runs.size() == 1 || stretch != laneBits.getIntOrFloatBitWidth() ||
      b.bytesOf(getElementTypeOrSelf(runs[0].value)) >= kBytesInWord)
    return storeWhole(runs);
  branchOnHead(runs, b.bytesOf(runs[0].value.getType()) / kBytesInWord / 2, 0);
}

Values MisalignedStore::storePart(const Run &run, Value isWhole) const {
  Piece piece = shiftIn(run, std::nullopt);
  Value wholeLanes = b.zext(BallotOp::create(b, isWhole, Value()), laneBits);
  auto joins = [&](Value exists, Value lanes) {
    return b.both(b.both(isWhole, exists),
                  b.zext(b.shr(lanes, b.zext(lane, laneBits)), b.getI1Type()));
  };
  Value joinsNext = joins(b.bitNot(isLast), b.shr(wholeLanes, 1));
  Value joinsPrevious = joins(b.ne(place, 0), b.shl(wholeLanes, 1));
  b.ifThen(joinsNext,
           [&] { storeAt(run, piece.headBytes, b.concat(piece.words)); });
  unsigned elementBytes = b.bytesOf(getElementTypeOrSelf(run.value));
  return llvm::map_to_vector(
      llvm::seq(getLength(run.value.getType())), [&](int64_t element) {
        Value isInHead = b.lt(b.i32(element * elementBytes), piece.headBytes);
        return b.bitNot(b.select(isInHead, joinsPrevious, joinsNext));
      });
}
