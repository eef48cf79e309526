//===- Clock.h - Vector clocks that share their storage ---------*- C++ -*-===//
//
// A clock says, for each thread of a launch, up to which time that thread's
// accesses are known to have happened. A plain vector would need a million
// entries in each of a million threads. So a clock is a tree over thread ids
// whose nodes are shared and copied on write: a copy is one pointer, and a join
// visits only the subtrees that differ. After a barrier, one time at a block's
// node replaces the entries of all its threads.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_CPU_RACES_CLOCK_H
#define TILE_LIB_RUNTIME_CPU_RACES_CLOCK_H

#include "llvm/ADT/IntrusiveRefCntPtr.h"

#include <cstdint>

namespace mlir::tile::cpu {

/// Each block counts its own time, from 1.
using Time = uint32_t;
/// The block's rank in the high bits, and the thread's rank in the low ones.
using ThreadId = uint32_t;

/// When, and in which thread, an access happened.
struct Epoch {
  ThreadId thread;
  Time time;
};

/// How a launch's threads are numbered, and so the shape of its clocks.
class ThreadNumbering {
public:
  static constexpr uint64_t kMaxThreads = 1 << 24;

  ThreadNumbering(uint64_t blocks, unsigned blockThreads);

  ThreadId idOf(uint32_t block, unsigned rank) const {
    return block << rankBits | rank;
  }
  uint32_t blockOf(ThreadId id) const { return id >> rankBits; }
  unsigned rankOf(ThreadId id) const { return id & ((1 << rankBits) - 1); }

private:
  friend class Clock;
  unsigned rankBits, idBits;
};

class Clock {
public:
  bool isEmpty() const { return !root; }
  /// True only if the two share their whole tree, which is quick to see.
  bool isCopyOf(const Clock &other) const { return root == other.root; }
  bool covers(Epoch epoch) const;

  void join(const Clock &other);
  void raise(const ThreadNumbering &numbering, Epoch epoch);
  /// Raises every thread of the block that `epoch.thread` is in.
  void raiseBlock(const ThreadNumbering &numbering, Epoch epoch);

  struct Node : llvm::RefCountedBase<Node> {
    virtual ~Node() = default;
    /// The bits of a thread id that its descendants use.
    unsigned shift = 0;
    /// Only a block's node has a floor, which holds for all its threads.
    Time floor = 0;
    /// The highest time in this subtree.
    Time latest = 0;
  };

private:
  /// Returns the node with `shift` above `epoch.thread`, with every node on the
  /// way there made unshared.
  Node &descend(const ThreadNumbering &numbering, Epoch epoch, unsigned shift);

  llvm::IntrusiveRefCntPtr<Node> root;
};

} // namespace mlir::tile::cpu

#endif // TILE_LIB_RUNTIME_CPU_RACES_CLOCK_H
