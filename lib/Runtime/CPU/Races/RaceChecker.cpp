//===- RaceChecker.cpp - Reporting the data races of a launch -------------===//

#include "RaceChecker.h"

#include "Report.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::Twine;

RaceChecker::RaceChecker(const Machine &machine)
    : happensBefore(
          {volume(machine.launch.grid), unsigned(volume(machine.clusterSize)),
           unsigned(volume(machine.launch.block)), machine.chip.warpSize},
          machine.code.capabilities,
          /*barriersOrderMemory=*/machine.chip.vendor == Vendor::NVIDIA) {
  findUnwrittenOrigins(machine);
}

void RaceChecker::findUnwrittenOrigins(const Machine &machine) {
  const Capabilities &capabilities = machine.code.capabilities;
  for (const GlobalRange *range : machine.origins) {
    // Two arguments may overlap.
    auto mayWrite = [&](unsigned origin) {
      const GlobalRange *written = machine.origins[origin];
      return !written ||
             (written->begin < range->end && range->begin < written->end);
    };
    isUnwritten.push_back(range && !capabilities.writesUnknownOrigin &&
                          llvm::none_of(capabilities.writtenOrigins, mayWrite));
  }
}

void RaceChecker::start(const Block &block) {
  if (block.slot >= blocks.size())
    blocks.resize(block.slot + 1);
  BlockState &state = blocks[block.slot];
  happensBefore.start(state.order);
  state.recentReads.assign(block.threads.size(), {});
}

void RaceChecker::retire(const Block &block) {
  BlockState &state = blocks[block.slot];
  happensBefore.retire(state.order);
  state.workgroup = {};
  state.clusterArrivals.clear();
  state.releasedInCluster = {};
  for (HappensBefore::Arrivals &arrivals : state.arrivals)
    arrivals.clear();
}

/// Narrows an access of a word to the element that it is for, and to any other
/// byte that it changes.
static void narrowToElement(const Thread &thread, CheckedAccess &access) {
  uint64_t begin = thread.byteInWord;
  uint64_t end = std::min(begin + thread.site->partBytes, access.bytes);
  for (uint64_t byte = 0; access.written && byte < access.bytes; ++byte) {
    if (access.written[byte] != access.memory[byte]) {
      begin = std::min(begin, byte);
      end = std::max(end, byte + 1);
    }
  }
  access.memory += begin;
  access.written += access.written ? begin : 0;
  access.bytes = end - begin;
}

void RaceChecker::remember(const Thread &thread, const CheckedAccess &access) {
  auto &reads = blocks[thread.block->slot].recentReads[thread.rank()];
  if (reads.front().site != thread.site)
    std::copy_backward(reads.begin(), reads.end() - 1, reads.end());
  reads.front() = {thread.site, access.kind, access.space,
                   access.ordering.acquires ? access.ordering.scope
                                            : Scope::Thread,
                   access.memory};
}

void RaceChecker::access(Thread &thread, CheckedAccess access) {
  const Site &site = *thread.site;
  if (access.space == Space::Private ||
      (site.origin && isUnwritten[*site.origin]))
    return;
  if (site.partBytes && access.bytes == 4)
    narrowToElement(thread, access);
  HappensBefore::Thread &state = orderOf(thread);
  HappensBefore::Location location = {
      access.space, reinterpret_cast<uint64_t>(access.memory), access.bytes};
  const Ordering &ordering = access.ordering;
  if (isAtomicRead(access.kind))
    happensBefore.read(state, location, ordering);

  Record record = {HappensBefore::stamp(state, access.space), site.order,
                   access.kind, ordering.scope,
                   std::max(state.fencedScope, ordering.releases
                                                   ? ordering.scope
                                                   : Scope::Thread)};
  Shadow &shadow = access.space == Space::Global
                       ? global
                       : sharedBy(*thread.block->cluster).workgroup;
  if (std::optional<Shadow::Race> race = shadow.visit(
          {record, happensBefore, state, access.space}, access.memory,
          access.bytes,
          access.kind == AccessKind::Store ? access.written : nullptr))
    thread.fail(describeRace(*this, thread, access.space, *race, record));
  if (shadow.heapBytes() > kMaxShadowBytes)
    thread.fail("checking this launch for races needs more than " +
                Twine(kMaxShadowBytes >> 30) +
                " GiB; check it on smaller arrays");
  if (record.epoch.time >= UINT32_MAX - 2)
    thread.fail("a block synchronises too often to be checked for races");

  if (isAtomicRead(access.kind))
    remember(thread, access);
  if (isAtomic(access.kind) && isWrite(access.kind))
    happensBefore.write(state, location, ordering,
                        access.kind == AccessKind::AtomicStore);
}

void RaceChecker::fence(const Thread &thread, const Ordering &ordering) {
  happensBefore.fence(orderOf(thread), ordering);
  if (ordering.acquires)
    for (RecentRead &read :
         blocks[thread.block->slot].recentReads[thread.rank()])
      read.acquireScope = std::max(read.acquireScope, ordering.scope);
}

void RaceChecker::arrive(const Thread &thread, unsigned barrier, bool waits) {
  happensBefore.arrive(orderOf(thread), Scope::Block, waits,
                       blocks[thread.block->slot].arrivals[barrier]);
}

void RaceChecker::complete(const Block &block, unsigned barrier) {
  happensBefore.complete(Scope::Block, blocks[block.slot].arrivals[barrier]);
}

void RaceChecker::arriveInCluster(const Thread &thread, bool releases) {
  happensBefore.arriveInCluster(
      orderOf(thread), releases,
      sharedBy(*thread.block->cluster).clusterArrivals);
}

void RaceChecker::complete(const Cluster &cluster) {
  BlockState &state = sharedBy(cluster);
  state.releasedInCluster =
      happensBefore.completeInCluster(state.clusterArrivals);
}

void RaceChecker::leaveClusterBarrier(const Thread &thread) {
  for (Space space : {Space::Global, Space::Workgroup})
    orderOf(thread).views[space].known.join(
        sharedBy(*thread.block->cluster).releasedInCluster[space]);
}

void RaceChecker::synchronize(Lanes lanes) {
  for (const Thread &thread : lanes)
    happensBefore.arrive(orderOf(thread), Scope::Warp, /*waits=*/true,
                         warpArrivals);
  happensBefore.complete(Scope::Warp, warpArrivals);
}
