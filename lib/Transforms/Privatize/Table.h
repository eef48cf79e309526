//===- Table.h - A block's partial results in workgroup memory --*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PRIVATIZE_TABLE_H
#define TILE_LIB_TRANSFORMS_PRIVATIZE_TABLE_H

#include "Privatize/Plan.h"
#include "tile/Utils/Threads.h"

namespace mlir::tile {

/// A private copy, or a cache in which a line belongs for good to the first key
/// that asks for it twice in a row. That favours hot keys, and needs no
/// eviction.
///
/// Each constructor lays its table out in `buffer`, which is of bytes, and
/// clears it. A barrier must follow.
class Table {
public:
  /// The plan's copy, of which only `span` elements, an i32, are used.
  Table(Emitter &b, Value buffer, const Plan &plan, const Threads &threads,
        Value span);
  /// The plan's cache.
  Table(Emitter &b, Value buffer, const Plan &plan, const Threads &threads);

  /// Whether the cache holds the line of `key`, which it never does for
  /// `kNoKey`. If so, runs `use` with what turns the line's keys into places.
  Value ifHeld(Value key, function_ref<void(Value shift)> use);
  /// Merges `term` into an element. In a private copy, its place is its key.
  void update(Value place, Value term, Value on);

  /// Calls `perform` with the key, terms and mask of each run that has changed.
  void flush(function_ref<void(Value, Value, Value)> perform);

private:
  /// A view of `count` elements, of which the first `used` are set to `fill`.
  Value declare(Value buffer, int64_t start, int64_t count, Value used,
                Value fill);
  void declareValues(Value buffer, int64_t start);
  Value findSlot(Value line);
  Value owns(Value slot, Value key);
  /// Where the element at `place`, counted over all lines, is stored. A
  /// `replica` past the last wraps around.
  Value locate(Value place, Value replica);
  /// The element at `place`, combined over its replicas.
  Value read(Value place);
  Value encode(Value term);
  Value decode(Value stored);
  Value index(Value number) { return b.zext(number, b.getIndexType()); }

  Emitter &b;
  const Plan &plan;
  const Storage &storage;
  const Threads &threads;
  /// What an element holds until it is updated.
  Value untouched;
  /// The number of elements in the lines that are in use, and of their
  /// replicas, which is a power of two.
  Value length, replicas;
  Value values, tags;
  /// `values` as i32s, if the plan adds halves.
  Value halves;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PRIVATIZE_TABLE_H
