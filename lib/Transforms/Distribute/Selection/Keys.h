//===- Keys.h - Elements as unsigned numbers that sort ----------*- C++ -*-===//
//
// Selection works on keys. A key is an element's *score* followed by its
// position, read as one unsigned number. The best element has the least score,
// so one ascending sort serves every kind and NaN policy, and is stable.
//
//   bf16 of 256   | score:16 | position:16 |
//   f32           | score:32               | position:32 |
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_KEYS_H
#define TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_KEYS_H

#include "tile/IR/TileOps.h"
#include "tile/Utils/Combine.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {

/// The i32 words of a key, most significant first. An empty key stands for one
/// that is known to rank last, so comparing with it takes no instruction.
using Key = SmallVector<Value, 3>;
/// The keys that a thread holds of one line along the axis.
using Keys = SmallVector<Key, 0>;
using KeyLines = SmallVector<Keys, 1>;

/// An element before it is packed into a key.
struct Entry {
  /// An i32 or i64.
  Value score;
  /// Its position, less the thread's start on the axis.
  int64_t offset;
  /// Null if it always counts.
  Value counts;
};

class KeyFormat {
public:
  /// Without `hasPosition`, equal elements have equal keys.
  KeyFormat(TopKOp op, bool hasPosition);

  int64_t getNumWords() const;

  /// An element that does not count becomes the kind's identity.
  Entry makeEntry(Emitter &b, Value element, int64_t offset,
                  Value counts) const;
  /// If the entry does not count, the position is all ones, so that it ranks
  /// after all that do.
  Key pack(Emitter &b, Entry entry, Value start) const;
  /// The key of an element that does not count.
  Key makeAbsent(Emitter &b) const;

  Value getElement(Emitter &b, const Key &key) const;
  /// An i32, which is 0 for an element that does not count.
  Value getPosition(Emitter &b, const Key &key) const;

  unsigned scoreBits;
  /// Enough to tell the positions apart, and from all ones if there is a mask.
  unsigned positionBits;

private:
  bool isOneWord() const;
  /// The bits in which a score differs from the number that `toOrderKey` gives.
  int64_t getFlippedBits() const;

  Combining how;
  /// Elements are ranked as terms of `termType`. The last `unusedBits` of a
  /// widened float are the same in all, and are left out of the score.
  Type element, termType;
  unsigned unusedBits = 0;
  bool hasPosition, hasMask;
};

Value isLess(Emitter &b, const Key &left, const Key &right);
Key getLesser(Emitter &b, const Key &left, const Key &right);
/// Leaves the lesser key in `first` and the greater in `second`.
void compareAndSwap(Emitter &b, Key &first, Key &second);
Key select(Emitter &b, Value condition, const Key &left, const Key &right);

/// All words of all keys, none of which is empty.
Values getWords(const KeyLines &lines);
void setWords(KeyLines &lines, ValueRange words);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_KEYS_H
