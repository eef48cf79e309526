//===- HappensBefore.h - Which accesses a launch orders ---------*- C++ -*-===//
//
// The rules are those of "Memory Consistency Model" in the PTX ISA, and of
// LLVM's memory model with AMDGPU's scopes:
//
// - A release is an atomic write with release order, or a release fence before
//   an atomic write. An acquire is an atomic read with acquire order, or an
//   acquire fence after an atomic read.
// - They synchronise if the read sees the write, or a chain of read-modify-
//   writes after it, and the scope of each includes the other's thread.
// - NVIDIA's barriers order memory by themselves. AMD's only stand in for the
//   write and the read between two fences.
// - A cluster's barrier is a release where a thread arrives, unless that is
//   relaxed, and an acquire where it waits.
// - Nothing else orders two threads, not even running in step.
//
// AMD's fences can order one address space alone, so global and workgroup
// memory each have clocks of their own.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_CPU_RACES_HAPPENSBEFORE_H
#define TILE_LIB_RUNTIME_CPU_RACES_HAPPENSBEFORE_H

#include "../Memory.h"
#include "../Ordering.h"
#include "Clock.h"
#include "llvm/ADT/DenseMap.h"

#include <array>
#include <memory>

namespace mlir::tile::cpu {

/// One value for global memory and one for workgroup memory.
template <typename T>
struct PerSpace {
  T &operator[](Space space) {
    return space == Space::Global ? global : workgroup;
  }
  const T &operator[](Space space) const {
    return space == Space::Global ? global : workgroup;
  }
  T global = {}, workgroup = {};
};

template <typename T>
struct PerScope {
  T &operator[](Scope scope) { return values[size_t(scope)]; }
  std::array<T, kScopeCount> values = {};
};

class HappensBefore {
public:
  struct Geometry {
    uint64_t blocks;
    unsigned clusterBlocks, blockThreads, warpSize;
  };

  /// What a thread knew at some point, and its own last access until then.
  struct Snapshot {
    Clock known;
    Time own = 0;
  };

  /// A thread's state for one address space.
  struct View {
    /// What happens before its next access.
    Clock known;
    Time lastAccess = 0;
    /// What its atomic writes release, because of earlier fences.
    PerScope<Snapshot> fenced;
    /// What an acquire fence would take, because of earlier atomic reads.
    PerScope<Clock> pending;
  };

  struct Block;
  struct Thread {
    ThreadId id = 0;
    Block *block = nullptr;
    PerSpace<View> views;
    /// The widest scope in `View::fenced`.
    Scope fencedScope = Scope::Thread;
  };

  /// What the release sequence at one address has released so far.
  struct Sequence {
    /// It has ended if the address has had more atomic stores than this.
    uint64_t stores = 0;
    PerSpace<Clock> released;
  };
  /// By address, and by warp for releases that only one warp can acquire.
  using Sequences = llvm::DenseMap<std::pair<uint64_t, int>, Sequence>;

  struct Block {
    Time now = 1;
    std::vector<Thread> threads;
    Sequences sequences;
    std::shared_ptr<Sequences> clusterSequences;
  };

  /// The threads that have arrived at a barrier.
  struct Arrival {
    Thread *thread;
    PerSpace<Snapshot> released;
    bool waits;
  };
  using Arrivals = std::vector<Arrival>;

  struct Location {
    Space space;
    uint64_t address, bytes;
  };

  HappensBefore(const Geometry &geometry, const Capabilities &capabilities,
                bool barriersOrderMemory);

  /// Blocks start in the order of their ranks.
  void start(Block &block);
  void retire(Block &block);
  static void finish(Thread &thread) { thread.views = {}; }

  /// Notes an access, and returns its epoch.
  static Epoch stamp(Thread &thread, Space space) {
    return {thread.id, thread.views[space].lastAccess = thread.block->now};
  }
  static bool isOrdered(Epoch earlier, const Thread &thread, Space space) {
    return earlier.thread == thread.id ||
           thread.views[space].known.covers(earlier);
  }

  void fence(Thread &thread, const Ordering &ordering);
  void read(Thread &thread, const Location &location, const Ordering &ordering);
  /// Comes after the write's `stamp`. A store ends the release sequence.
  void write(Thread &thread, const Location &location, const Ordering &ordering,
             bool isStore);

  /// `scope` is `Warp` or `Block`.
  void arrive(Thread &thread, Scope scope, bool waits,
              Arrivals &arrivals) const;
  void complete(Scope scope, Arrivals &arrivals);

  void arriveInCluster(Thread &thread, bool releases, Arrivals &arrivals);
  /// Returns what a thread acquires as it leaves the cluster's barrier.
  PerSpace<Clock> completeInCluster(Arrivals &arrivals);

  /// Whether an acquire of `flag` by `thread` could learn of `epoch`, an
  /// access to `space`.
  bool isReleasedAt(const Location &flag, const Thread &thread, Epoch epoch,
                    Space space) const;

  /// The narrowest scope that includes both threads.
  Scope commonScope(ThreadId a, ThreadId b) const;

  /// Of the accesses that have the same number here, a later access is ordered
  /// after all if it is ordered after the newest.
  uint64_t equivalenceClassOf(Epoch epoch, Space space) const;

  const ThreadNumbering numbering;

private:
  /// All that is kept of a block once it has ended.
  struct Summary {
    /// Other threads know all of its accesses up to here, or none of them.
    PerSpace<Time> indivisibleUntil;
    /// No other block knows a later access.
    Time exportedUntil = 0;
    bool isRetired = false;
  };

  static Snapshot takeSnapshot(Thread &thread, Space space);
  Sequences &sequencesOf(const Thread &thread, Scope scope) const;
  const Sequence *findSequence(const Thread &thread, Scope scope,
                               uint64_t address) const;
  std::pair<uint64_t, int> keyOf(const Thread &thread, Scope scope,
                                 uint64_t address) const;
  void release(Thread &thread, const Location &location, Scope scope,
               Space ordered, const Snapshot &snapshot);
  /// Joins what `arrivals` release. The flag says that they are a whole block
  /// that waits, and release every access that it has made so far.
  std::pair<Clock, bool> join(llvm::ArrayRef<Arrival> arrivals, Space space);
  void complete(Scope scope, Arrivals &arrivals, Space space);
  /// Whether other blocks can access this one's `space`.
  bool isSharedBetweenBlocks(Space space) const {
    return space == Space::Global || geometry.clusterBlocks > 1;
  }

  Geometry geometry;
  const Capabilities &capabilities;
  bool barriersOrderMemory;
  /// The scopes at which an atomic on each space can synchronise in this
  /// kernel.
  PerSpace<llvm::SmallVector<Scope, kScopeCount>> scopes;

  std::vector<Summary> summaries;
  std::unique_ptr<Sequences> deviceSequences = std::make_unique<Sequences>();
  std::shared_ptr<Sequences> newestCluster;
  llvm::DenseMap<uint64_t, uint64_t> storeCounts;
};

} // namespace mlir::tile::cpu

#endif // TILE_LIB_RUNTIME_CPU_RACES_HAPPENSBEFORE_H
