//===- RaceChecker.h - Reporting the data races of a launch -----*- C++ -*-===//
//
// The models tell the checker of each access, fence and barrier. It asks
// `HappensBefore` what is ordered and `Shadow` what conflicts, and ends the
// launch at the first race, which `Report` puts into words.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_CPU_RACES_RACECHECKER_H
#define TILE_LIB_RUNTIME_CPU_RACES_RACECHECKER_H

#include "../Machine.h"
#include "Shadow.h"

namespace mlir::tile::cpu {

/// An access that is about to happen.
struct CheckedAccess {
  AccessKind kind;
  Space space;
  const char *memory;
  uint64_t bytes;
  /// What memory will hold after a write.
  const char *written = nullptr;
  Ordering ordering = {};
};

/// One of a thread's latest atomic reads. A report searches them for the flag
/// that was meant to order the two accesses.
struct RecentRead {
  const Site *site = nullptr;
  AccessKind kind = AccessKind::AtomicLoad;
  Space space = Space::Global;
  /// The widest scope at which it, or a fence since, acquires.
  Scope acquireScope = Scope::Thread;
  const char *memory = nullptr;
};

class RaceChecker {
public:
  /// The most memory that the history of global memory may take.
  static constexpr uint64_t kMaxShadowBytes = uint64_t{4} << 30;

  struct BlockState {
    HappensBefore::Block order;
    std::array<HappensBefore::Arrivals, Barrier::kCount> arrivals;
    /// For each thread, newest first.
    std::vector<std::array<RecentRead, 3>> recentReads;

    // A cluster's first block holds these for all of its blocks.
    Shadow workgroup;
    HappensBefore::Arrivals clusterArrivals;
    PerSpace<Clock> releasedInCluster;
  };

  /// The launch has at most `ThreadNumbering::kMaxThreads` threads.
  explicit RaceChecker(const Machine &machine);

  void start(const Block &block);
  void retire(const Block &block);
  void finish(const Thread &thread) { HappensBefore::finish(orderOf(thread)); }

  /// Fails the launch if the access races with an earlier one.
  void access(Thread &thread, CheckedAccess access);
  void fence(const Thread &thread, const Ordering &ordering);
  void arrive(const Thread &thread, unsigned barrier, bool waits);
  void complete(const Block &block, unsigned barrier);
  void arriveInCluster(const Thread &thread, bool releases);
  void complete(const Cluster &cluster);
  void leaveClusterBarrier(const Thread &thread);
  void synchronize(Lanes lanes);

  const HappensBefore &order() const { return happensBefore; }
  const BlockState &stateOf(const Block &block) const {
    return blocks[block.slot];
  }
  const Shadow &shadowOf(const Block &block, Space space) const {
    return space == Space::Global
               ? global
               : stateOf(*block.cluster->blocks[0]).workgroup;
  }

private:
  HappensBefore::Thread &orderOf(const Thread &thread) {
    return blocks[thread.block->slot].order.threads[thread.rank()];
  }
  BlockState &sharedBy(const Cluster &cluster) {
    return blocks[cluster.blocks[0]->slot];
  }
  void findUnwrittenOrigins(const Machine &machine);
  void remember(const Thread &thread, const CheckedAccess &access);

  HappensBefore happensBefore;
  Shadow global;
  /// By `Block::slot`.
  std::deque<BlockState> blocks;
  HappensBefore::Arrivals warpArrivals;
  /// By `Site::origin`: the arrays that the launch cannot write, whose loads
  /// need no history.
  std::vector<bool> isUnwritten;
};

} // namespace mlir::tile::cpu

#endif // TILE_LIB_RUNTIME_CPU_RACES_RACECHECKER_H
