//===- Shadow.h - The accesses that each byte has had -----------*- C++ -*-===//
//
// For each byte that a launch touches, keeps the earlier accesses that a later
// one could race with. An access is dropped once every access that would race
// with it would also race with one that is kept.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_CPU_RACES_SHADOW_H
#define TILE_LIB_RUNTIME_CPU_RACES_SHADOW_H

#include "HappensBefore.h"

namespace mlir::tile::cpu {

/// One access. Time 0 means none.
struct Record {
  Epoch epoch;
  /// An index into `KernelCode::sites`.
  unsigned site : 23;
  AccessKind kind : 3;
  /// An atomic's scope, and the widest at which it or an earlier fence
  /// releases.
  Scope scope : 3;
  Scope releaseScope : 3;

  explicit operator bool() const { return epoch.time != 0; }
};

/// A new access, and what is needed to compare it with earlier ones.
struct Visit {
  Record record;
  const HappensBefore &order;
  const HappensBefore::Thread &thread;
  Space space;

  bool follows(const Record &earlier) const {
    return HappensBefore::isOrdered(earlier.epoch, thread, space);
  }
};

/// The history of a few bytes that have always been accessed together.
class Cell {
public:
  Cell() = default;
  Cell(const Cell &other);
  Cell(Cell &&) = default;
  Cell &operator=(const Cell &) = delete;
  Cell &operator=(Cell &&) = delete;
  ~Cell() = default;

  /// Returns an earlier access that races with this one, or else records it.
  /// `keepsBits` is for a plain store of the bits that memory already holds,
  /// which does not race with other plain stores.
  std::optional<Record> visit(const Visit &visit, bool keepsBits);

  /// Oldest first.
  llvm::ArrayRef<Record> atomics() const;
  size_t heapBytes() const;

private:
  struct List {
    void clear();
    void append(const Visit &visit);
    /// Keeps the newest of each class of equivalent accesses.
    void compact(const Visit &visit);
    /// For atomics: whether every scope includes every thread, the visitor's
    /// too.
    bool isAllAtomicTo(const Visit &visit) const;

    /// Oldest first.
    llvm::SmallVector<Record, 0> records;
    bool isCompact = true;
    /// The scope that includes all its threads, and its narrowest scope.
    Scope spread = Scope::Thread, narrowest = Scope::Device;
  };
  struct Lists {
    List stores, loads, atomics;
    List &of(AccessKind kind);
  };

  const Record *findRace(const Visit &visit, bool keepsBits);
  void record(const Visit &visit, bool keepsBits);
  void forgetOthers();
  void overwriteStores();

  /// Most cells need only a plain store and one other access. The rest use
  /// `lists` alone.
  Record store = {}, other = {};
  /// Whether the last access was a plain store. The other accesses, or else the
  /// stores that it replaced, are then kept only for a store of the same bits:
  /// that need not follow the last store, but must follow them.
  bool isOverwritten = false;
  std::unique_ptr<Lists> lists;
};

/// The cells of one address space, by host address.
class Shadow {
public:
  struct Race {
    Record earlier;
    const char *memory;
  };

  /// `stored` is what a plain store is about to write, or null.
  std::optional<Race> visit(const Visit &visit, const char *memory,
                            uint64_t bytes, const char *stored);
  const Cell *find(const char *memory) const;

  size_t heapBytes() const { return bytesInUse; }

private:
  static constexpr uint64_t kPageBytes = 256;

  /// Its cells start as wide as the first access, and are split when a narrower
  /// one comes.
  struct Page {
    unsigned cellShift = 0;
    std::vector<Cell> cells;
  };

  Page &pageFor(uint64_t address, unsigned cellShift);

  llvm::DenseMap<uint64_t, Page> pages;
  size_t bytesInUse = 0;
};

} // namespace mlir::tile::cpu

#endif // TILE_LIB_RUNTIME_CPU_RACES_SHADOW_H
