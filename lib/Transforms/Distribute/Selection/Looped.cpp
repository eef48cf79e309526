//===- Looped.cpp - A sorting network in loops over private memory --------===//
//
// The network of Network.h, with one comparator in the body of its loops. It is
// slow, but its code does not grow with the square of a logarithm.
//
//===----------------------------------------------------------------------===//

#include "Distribute/Selection/Methods.h"
#include "Distribute/Selection/Network.h"
#include "Support/WorkgroupMemory.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::tile;

/// Keys enter and leave the memory in long vectors, since LLVM's time grows
/// with the square of the number of accesses to it.
constexpr int64_t kWordsInVector = 64;

namespace {
class LoopedSort {
public:
  LoopedSort(Emitter &b, const Selection &selection);

  KeyLines emit(KeyLines lines);

private:
  void storeAll(const KeyLines &lines);
  Values loadWords(int64_t first, int64_t end);
  Value getIndex(Value key, int64_t word);
  Key load(Value index);
  void store(const Key &key, Value index);
  /// Updates the keys at `i` and `i ^ flips`, for each `i` that has `bit`
  /// clear.
  void forEachPair(Value bit, Value flips, function_ref<void(Keys &)> update);
  /// The comparators between places that differ in `flips`, whose top is `bit`.
  void emitStep(Value bit, Value flips);

  Emitter &b;
  const Selection &selection;
  int64_t words;
  /// How many keys of each line a thread holds: a power of two, and whole
  /// pairs.
  int64_t keysEach;
  Value memory;
};
} // namespace

LoopedSort::LoopedSort(Emitter &b, const Selection &selection)
    : b(b), selection(selection), words(selection.format.getNumWords()),
      keysEach(
          std::max<int64_t>(2, llvm::PowerOf2Ceil(selection.plan.keysEach))) {
  // Anywhere but in the entry block, the stack would grow at run time.
  OpBuilder::InsertionGuard guard(b);
  auto function = b.getInsertionBlock()
                      ->getParent()
                      ->getParentOfType<FunctionOpInterface>();
  b.setInsertionPointToStart(&function.front());
  auto type =
      MemRefType::get(selection.plan.lines * keysEach * words, b.getI32Type());
  memory =
      memref::AllocaOp::create(b, type, b.getI64IntegerAttr(kScratchAlignment));
}

Value LoopedSort::getIndex(Value key, int64_t word) {
  return b.zext(b.add(b.mul(key, words), word), b.getIndexType());
}

Key LoopedSort::load(Value index) {
  Key key;
  for (int64_t word = 0; word < words; ++word)
    key.push_back(memref::LoadOp::create(b, memory, getIndex(index, word)));
  return key;
}

void LoopedSort::store(const Key &key, Value index) {
  for (int64_t word = 0; word < words; ++word)
    memref::StoreOp::create(b, key[word], memory, getIndex(index, word));
}

static uint64_t getAlignment(int64_t word) {
  return std::gcd(word * kWordBytes, kScratchAlignment);
}

void LoopedSort::storeAll(const KeyLines &lines) {
  Values all = getWords(lines);
  for (size_t first = 0; first < all.size(); first += kWordsInVector) {
    ArrayRef<Value> part =
        ArrayRef(all).drop_front(first).take_front(kWordsInVector);
    auto type = VectorType::get(part.size(), b.getI32Type());
    vector::StoreOp::create(b, b.concat(part, type), memory, b.index(first))
        .setAlignment(getAlignment(first));
  }
}

Values LoopedSort::loadWords(int64_t first, int64_t end) {
  Values loaded;
  for (; first < end; first += kWordsInVector) {
    auto type =
        VectorType::get(std::min(end - first, kWordsInVector), b.getI32Type());
    auto part = vector::LoadOp::create(b, type, memory, b.index(first));
    part.setAlignment(getAlignment(first));
    loaded.append(b.elements(part));
  }
  return loaded;
}

void LoopedSort::forEachPair(Value bit, Value flips,
                             function_ref<void(Keys &)> update) {
  int64_t pairs = selection.plan.lines * keysEach / 2;
  b.rolledLoop(pairs, {}, [&](Value pair, ValueRange) {
    Value first = b.add(pair, b.bitAnd(pair, b.sub(b.i32(0), bit)));
    Value second = b.bitXor(first, flips);
    Keys keys = {load(first), load(second)};
    update(keys);
    store(keys[0], first);
    store(keys[1], second);
    return Values();
  });
}

void LoopedSort::emitStep(Value bit, Value flips) {
  const TeamMember &member = selection.member;
  auto withinThreads = [&] {
    forEachPair(bit, flips,
                [&](Keys &keys) { compareAndSwap(b, keys[0], keys[1]); });
    return Values();
  };
  auto acrossThreads = [&] {
    // A key and its mirror image travel together, so either step works in
    // place.
    forEachPair(b.i32(keysEach / 2), b.i32(keysEach - 1), [&](Keys &keys) {
      KeyLines lines = {keys};
      auto compare = [&](bool mirrors) {
        KeyLines result = lines;
        Network(b, member, /*rolls=*/true)
            .compareAcross(result, b.div(flips, keysEach),
                           member.team.getNumBits(), b.div(bit, keysEach),
                           mirrors);
        return getWords(result);
      };
      setWords(lines, b.ifElse(
                          b.ne(flips, bit), [&] { return compare(true); },
                          [&] { return compare(false); }));
      keys = lines[0];
    });
    return Values();
  };
  b.ifElse(member.team.size == 1 ? Value() : b.lt(bit, keysEach), withinThreads,
           acrossThreads);
}

KeyLines LoopedSort::emit(KeyLines lines) {
  Key absent = selection.format.makeAbsent(b);
  for (Keys &keys : lines) {
    keys.resize(keysEach);
    llvm::replace(keys, Key(), absent);
  }
  storeAll(lines);

  int64_t levels = llvm::Log2_64(keysEach) + selection.plan.team.getNumBits();
  b.rolledLoop(levels, {}, [&](Value level, ValueRange) {
    Value top = b.shl(b.i32(1), level);
    return b.loop(
        b.i32(0), b.add(level, 1), 1, {}, [&](Value step, ValueRange) {
          Value bit = b.shr(top, step);
          emitStep(bit, b.select(b.eq(step, 0), b.sub(b.shl(top, 1), 1), bit));
          return Values();
        });
  });

  int64_t kept = std::min(keysEach, selection.plan.k), first = 0;
  Values sorted;
  for (Keys &keys : lines) {
    keys.truncate(kept);
    sorted.append(loadWords(first, first + kept * words));
    first += keysEach * words;
  }
  setWords(lines, sorted);
  return lines;
}

KeyLines tile::sortInLoops(Emitter &b, const Selection &selection,
                           KeyLines lines) {
  return LoopedSort(b, selection).emit(std::move(lines));
}
