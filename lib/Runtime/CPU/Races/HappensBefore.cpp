//===- HappensBefore.cpp - Which accesses a launch orders -----------------===//

#include "HappensBefore.h"

using namespace mlir::tile::cpu;

static constexpr std::array kSpaces = {Space::Global, Space::Workgroup};
static constexpr std::array kScopes = {Scope::Warp, Scope::Block,
                                       Scope::Cluster, Scope::Device};

HappensBefore::HappensBefore(const Geometry &geometry,
                             const Capabilities &capabilities,
                             bool barriersOrderMemory)
    : numbering(geometry.blocks, geometry.blockThreads), geometry(geometry),
      capabilities(capabilities), barriersOrderMemory(barriersOrderMemory) {
  for (Scope scope : kScopes) {
    if (!capabilities.scopes[size_t(scope)])
      continue;
    scopes.global.push_back(scope);
    // Only its own cluster can read a block's workgroup memory.
    Scope widest =
        isSharedBetweenBlocks(Space::Workgroup) ? Scope::Cluster : Scope::Block;
    if (!llvm::is_contained(scopes.workgroup, widest))
      scopes.workgroup.push_back(std::min(scope, widest));
  }
}

void HappensBefore::start(Block &block) {
  uint32_t rank = summaries.size();
  summaries.emplace_back();
  if (rank % geometry.clusterBlocks == 0)
    newestCluster = std::make_shared<Sequences>();
  block.now = 1;
  block.clusterSequences = newestCluster;
  block.threads.resize(geometry.blockThreads);
  for (auto [index, thread] : llvm::enumerate(block.threads)) {
    thread.id = numbering.idOf(rank, index);
    thread.block = &block;
  }
}

void HappensBefore::retire(Block &block) {
  summaries[numbering.blockOf(block.threads.front().id)].isRetired = true;
  block.threads.clear();
  block.sequences.clear();
  block.clusterSequences = nullptr;
}

Scope HappensBefore::commonScope(ThreadId a, ThreadId b) const {
  if (a == b)
    return Scope::Thread;
  // A block's first id is a multiple of every warp size.
  if (a / geometry.warpSize == b / geometry.warpSize)
    return Scope::Warp;
  uint32_t first = numbering.blockOf(a), second = numbering.blockOf(b);
  if (first == second)
    return Scope::Block;
  return first / geometry.clusterBlocks == second / geometry.clusterBlocks
             ? Scope::Cluster
             : Scope::Device;
}

uint64_t HappensBefore::equivalenceClassOf(Epoch epoch, Space space) const {
  constexpr uint64_t kBlocks = uint64_t{1} << 32, kNeverOrdered = 2 * kBlocks;
  uint32_t block = numbering.blockOf(epoch.thread);
  const Summary &summary = summaries[block];
  if (summary.isRetired && epoch.time > summary.exportedUntil)
    // An atomic of cluster scope can still tell the clusters apart.
    return kNeverOrdered +
           (geometry.clusterBlocks > 1 ? block / geometry.clusterBlocks : 0);
  return epoch.time <= summary.indivisibleUntil[space] ? kBlocks + block
                                                       : epoch.thread;
}

HappensBefore::Snapshot HappensBefore::takeSnapshot(Thread &thread,
                                                    Space space) {
  View &view = thread.views[space];
  // Accesses after the snapshot must get a later time.
  if (view.lastAccess == thread.block->now)
    ++thread.block->now;
  return {view.known, view.lastAccess};
}

//===----------------------------------------------------------------------===//
// Fences and atomics
//===----------------------------------------------------------------------===//

static bool fenceOrders(const Ordering &ordering, Space space) {
  return space == Space::Global ? ordering.ordersGlobal
                                : ordering.ordersWorkgroup;
}

static bool atomicOrders(const Ordering &ordering, Space accessed,
                         Space space) {
  return !ordering.ordersOwnSpaceOnly || accessed == space;
}

void HappensBefore::fence(Thread &thread, const Ordering &ordering) {
  auto included = llvm::ArrayRef(kScopes).take_front(size_t(ordering.scope));
  for (Space space : kSpaces) {
    if (!fenceOrders(ordering, space))
      continue;
    View &view = thread.views[space];
    if (ordering.acquires)
      for (Scope scope : included)
        view.known.join(std::exchange(view.pending[scope], {}));
    if (ordering.releases) {
      Snapshot snapshot = takeSnapshot(thread, space);
      for (Scope scope : included)
        view.fenced[scope] = snapshot;
    }
  }
  if (ordering.releases)
    thread.fencedScope = std::max(thread.fencedScope, ordering.scope);
}

/// A release is recorded once for each scope that it includes, in a table that
/// only the threads of that warp, block, cluster or device read.
HappensBefore::Sequences &HappensBefore::sequencesOf(const Thread &thread,
                                                     Scope scope) const {
  if (scope == Scope::Device)
    return *deviceSequences;
  return scope == Scope::Cluster ? *thread.block->clusterSequences
                                 : thread.block->sequences;
}

std::pair<uint64_t, int> HappensBefore::keyOf(const Thread &thread, Scope scope,
                                              uint64_t address) const {
  return {address, scope == Scope::Warp
                       ? int(numbering.rankOf(thread.id) / geometry.warpSize)
                       : -1};
}

/// Atomics of different sizes may overlap, so sequences are kept for each piece
/// of the narrowest size.
template <typename Visit>
static void forEachPiece(const HappensBefore::Location &location,
                         uint64_t pieceBytes, Visit visit) {
  for (uint64_t address = location.address & -pieceBytes;
       address < location.address + location.bytes; address += pieceBytes)
    visit(address);
}

const HappensBefore::Sequence *
HappensBefore::findSequence(const Thread &thread, Scope scope,
                            uint64_t address) const {
  const Sequences &sequences = sequencesOf(thread, scope);
  auto found = sequences.find(keyOf(thread, scope, address));
  return found != sequences.end() &&
                 found->second.stores == storeCounts.lookup(address)
             ? &found->second
             : nullptr;
}

bool HappensBefore::isReleasedAt(const Location &flag, const Thread &thread,
                                 Epoch epoch, Space space) const {
  return llvm::any_of(scopes[flag.space], [&](Scope scope) {
    const Sequence *sequence =
        findSequence(thread, scope, flag.address & -capabilities.atomicBytes);
    return sequence && sequence->released[space].covers(epoch);
  });
}

void HappensBefore::read(Thread &thread, const Location &location,
                         const Ordering &ordering) {
  for (Scope scope : scopes[location.space]) {
    bool acquires = ordering.acquires && scope <= ordering.scope;
    if (!acquires && !capabilities.hasAcquireFence)
      continue;
    forEachPiece(location, capabilities.atomicBytes, [&](uint64_t address) {
      const Sequence *sequence = findSequence(thread, scope, address);
      if (!sequence)
        return;
      for (Space space : kSpaces) {
        View &view = thread.views[space];
        bool isTaken =
            acquires && atomicOrders(ordering, location.space, space);
        (isTaken ? view.known : view.pending[scope])
            .join(sequence->released[space]);
      }
    });
  }
}

void HappensBefore::release(Thread &thread, const Location &location,
                            Scope scope, Space ordered,
                            const Snapshot &snapshot) {
  if (snapshot.known.isEmpty() && snapshot.own == 0)
    return;
  if (scope > Scope::Block && isSharedBetweenBlocks(ordered))
    summaries[numbering.blockOf(thread.id)].exportedUntil =
        thread.block->now - 1;
  forEachPiece(location, capabilities.atomicBytes, [&](uint64_t address) {
    Sequence &sequence =
        sequencesOf(thread, scope)[keyOf(thread, scope, address)];
    if (uint64_t stores = storeCounts.lookup(address);
        sequence.stores != stores)
      sequence = {stores, {}};
    sequence.released[ordered].join(snapshot.known);
    sequence.released[ordered].raise(numbering, {thread.id, snapshot.own});
  });
}

void HappensBefore::write(Thread &thread, const Location &location,
                          const Ordering &ordering, bool isStore) {
  if (isStore && capabilities.scopes.any())
    forEachPiece(location, capabilities.atomicBytes,
                 [&](uint64_t address) { ++storeCounts[address]; });
  for (Scope scope : scopes[location.space])
    for (Space space : kSpaces)
      if (ordering.releases && scope <= ordering.scope &&
          atomicOrders(ordering, location.space, space))
        release(thread, location, scope, space, takeSnapshot(thread, space));
      else
        release(thread, location, scope, space,
                thread.views[space].fenced[scope]);
}

//===----------------------------------------------------------------------===//
// Barriers
//===----------------------------------------------------------------------===//

void HappensBefore::arrive(Thread &thread, Scope scope, bool waits,
                           Arrivals &arrivals) const {
  Arrival &arrival = arrivals.emplace_back(Arrival{&thread, {}, waits});
  for (Space space : kSpaces)
    arrival.released[space] = barriersOrderMemory
                                  ? takeSnapshot(thread, space)
                                  : thread.views[space].fenced[scope];
}

void HappensBefore::complete(Scope scope, Arrivals &arrivals) {
  for (Space space : kSpaces)
    complete(scope, arrivals, space);
  if (scope == Scope::Block)
    for (const Arrival &arrival : arrivals)
      if (arrival.thread->fencedScope <= Scope::Block)
        arrival.thread->fencedScope = Scope::Thread;
  arrivals.clear();
}

std::pair<Clock, bool> HappensBefore::join(llvm::ArrayRef<Arrival> arrivals,
                                           Space space) {
  Clock joined;
  const Clock *previous = &joined;
  Time latest = 0;
  bool isTotal = arrivals.size() == geometry.blockThreads;
  for (const auto &[thread, released, waits] : arrivals) {
    const auto &[known, own] = released[space];
    if (!known.isCopyOf(*previous))
      joined.join(known);
    previous = &known;
    latest = std::max(latest, own);
    isTotal &= waits && thread->views[space].lastAccess <= own;
  }

  ThreadId first = arrivals.front().thread->id;
  if (!isTotal) {
    for (const Arrival &arrival : arrivals)
      joined.raise(numbering,
                   {arrival.thread->id, arrival.released[space].own});
  } else if (latest != 0) {
    joined.raiseBlock(numbering, {first, latest});
    Summary &summary = summaries[numbering.blockOf(first)];
    if (!isSharedBetweenBlocks(space) || summary.exportedUntil == 0)
      summary.indivisibleUntil[space] = latest;
  }
  return {joined, isTotal};
}

void HappensBefore::complete(Scope scope, Arrivals &arrivals, Space space) {
  auto [joined, isTotal] = join(arrivals, space);
  for (const Arrival &arrival : arrivals) {
    View &view = arrival.thread->views[space];
    if (!arrival.waits)
      continue;
    if (barriersOrderMemory) {
      view.known = joined;
      continue;
    }
    view.pending[scope].join(joined);
    // The whole block now has these, so later atomics need not pass them on.
    if (isTotal && scope == Scope::Block)
      view.fenced[Scope::Warp] = view.fenced[Scope::Block] = {};
  }
}

void HappensBefore::arriveInCluster(Thread &thread, bool releases,
                                    Arrivals &arrivals) {
  // It learns nothing until it waits, so it cannot count as waiting here.
  Arrival &arrival = arrivals.emplace_back(Arrival{&thread, {}, false});
  for (Space space : kSpaces)
    arrival.released[space] = releases
                                  ? takeSnapshot(thread, space)
                                  : thread.views[space].fenced[Scope::Cluster];
  summaries[numbering.blockOf(thread.id)].exportedUntil = thread.block->now - 1;
}

PerSpace<Clock> HappensBefore::completeInCluster(Arrivals &arrivals) {
  PerSpace<Clock> released;
  for (Space space : kSpaces)
    released[space] = join(arrivals, space).first;
  arrivals.clear();
  return released;
}
