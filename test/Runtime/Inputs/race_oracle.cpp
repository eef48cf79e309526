//===- race_oracle.cpp - The race checker against full vector clocks ------===//
//
// Makes random histories of accesses, fences and barriers. The checker shares
// clocks, summarises blocks and forgets accesses; the oracle does none of that,
// and both must give the same verdict on every access.
//
//===----------------------------------------------------------------------===//

#include "CPU/Races/Shadow.h"
#include "llvm/Support/raw_ostream.h"

#include <map>
#include <random>

using namespace mlir::tile::cpu;

constexpr std::array kScopes = {Scope::Warp, Scope::Block, Scope::Cluster,
                                Scope::Device};
constexpr unsigned kWords = 6;

using Vector = std::vector<unsigned>;

static void join(Vector &into, const Vector &other) {
  into.resize(std::max(into.size(), other.size()));
  for (auto [mine, theirs] : llvm::zip(into, other))
    mine = std::max(mine, theirs);
}

namespace {

/// Global memory, with a vector clock for each thread and every access kept.
class Oracle {
public:
  explicit Oracle(const HappensBefore::Geometry &geometry)
      : geometry(geometry) {
    size_t count = geometry.blocks * geometry.blockThreads;
    threads.assign(count, {Vector(count), {}, {}});
  }

  /// The checker may forget which reads have seen a write, so it must report
  /// what `races` even so, and may report what only `racesIfUnseen`.
  struct Verdict {
    bool races = false, racesIfUnseen = false;
  };

  void fence(unsigned thread, const Ordering &ordering) {
    State &state = threads[thread];
    if (!ordering.ordersGlobal)
      return;
    if (ordering.acquires)
      for (const Release &release : state.seen)
        acquire(thread, release, ordering.scope);
    if (ordering.releases)
      state.fences.push_back({thread, ordering.scope, state.clock});
  }

  void barrier(llvm::ArrayRef<unsigned> members, Scope scope,
               bool ordersMemory) {
    for (unsigned from : members)
      for (unsigned to : members)
        if (ordersMemory)
          join(threads[to].clock, threads[from].clock);
        else
          for (const Release &fence : threads[from].fences)
            if (fence.scope >= scope)
              threads[to].seen.push_back({from, scope, fence.clock, scope});
  }

  void read(unsigned thread, unsigned word, const Ordering &ordering) {
    for (const Release &release : sequences[word]) {
      threads[thread].seen.push_back(release);
      if (ordering.acquires)
        acquire(thread, release, ordering.scope);
    }
  }

  Verdict judge(unsigned thread, unsigned word, AccessKind kind, Scope scope,
                bool keepsBits) const {
    Verdict verdict;
    bool isSeen = false;
    std::map<std::pair<unsigned, Scope>, bool> wroteLater;
    for (const Event &event : llvm::reverse(events[word])) {
      bool isOrdered = event.time <= threads[thread].clock[event.thread];
      bool conflicts =
          (isWrite(kind) || isWrite(event.kind)) &&
          !(keepsBits && event.kind == AccessKind::Store) &&
          !(isAtomic(kind) && isAtomic(event.kind) &&
            between(thread, event.thread) <= std::min(scope, event.scope));
      bool &wrote = wroteLater[{event.thread, event.scope}];
      wrote |= isAtomic(event.kind) && isWrite(event.kind);
      if (conflicts && !isOrdered) {
        verdict.racesIfUnseen = true;
        verdict.races |= !(isSeen && isAtomic(event.kind) && wrote);
      }
      isSeen |= isOrdered && isAtomicRead(event.kind);
      // Stores before this one held other bits.
      keepsBits &= event.kind != AccessKind::Store || event.keepsBits;
    }
    return verdict;
  }

  void record(unsigned thread, unsigned word, AccessKind kind,
              const Ordering &ordering, bool keepsBits) {
    State &state = threads[thread];
    events[word].push_back(
        {thread, ++state.clock[thread], kind, ordering.scope, keepsBits});
    if (kind == AccessKind::AtomicStore)
      sequences[word].clear();
    if (!isAtomic(kind) || !isWrite(kind))
      return;
    llvm::append_range(sequences[word], state.fences);
    if (ordering.releases)
      sequences[word].push_back({thread, ordering.scope, state.clock});
  }

private:
  struct Release {
    unsigned thread;
    Scope scope;
    Vector clock;
    /// A barrier's scope, which an acquire needs even within one warp.
    Scope least = Scope::Warp;
  };
  struct State {
    Vector clock;
    std::vector<Release> fences, seen;
  };
  struct Event {
    unsigned thread, time;
    AccessKind kind;
    Scope scope;
    bool keepsBits;
  };

  Scope between(unsigned a, unsigned b) const {
    unsigned size = geometry.blockThreads;
    if (a / size != b / size)
      return a / size / geometry.clusterBlocks ==
                     b / size / geometry.clusterBlocks
                 ? Scope::Cluster
                 : Scope::Device;
    return a % size / geometry.warpSize == b % size / geometry.warpSize
               ? Scope::Warp
               : Scope::Block;
  }

  void acquire(unsigned thread, const Release &release, Scope scope) {
    if (std::max(between(thread, release.thread), release.least) <=
        std::min(scope, release.scope))
      join(threads[thread].clock, release.clock);
  }

  HappensBefore::Geometry geometry;
  std::vector<State> threads;
  std::array<std::vector<Event>, kWords> events;
  std::array<std::vector<Release>, kWords> sequences;
};

struct Totals {
  unsigned ordered = 0, races = 0, wrong = 0;
};

/// One launch, of which two clusters are in flight at a time.
class Trial {
public:
  Trial(unsigned seed, Totals &totals)
      : seed(seed), random(seed), totals(totals),
        geometry{uint64_t{2} * (1 + below(9)), 1 + below(2),
                 1 + below(seed % 8 ? 6 : 20), 2},
        isNVIDIA(below(2)), syncRate(1 + below(12)),
        capabilities{std::bitset<kScopeCount>().set(), true, 4, {}, true},
        order(geometry, capabilities, isNVIDIA), oracle(geometry),
        blocks(geometry.blocks) {}

  void run() {
    unsigned size = geometry.clusterBlocks;
    for (unsigned next = 0; next < geometry.blocks; next += size) {
      for (unsigned block = next; block < next + size; ++block) {
        order.start(blocks[block]);
        inFlight.push_back(block);
      }
      for (unsigned steps = below(120); steps > 0; --steps)
        step(inFlight[below(inFlight.size())]);
      while (inFlight.size() > size) {
        auto ending = inFlight.begin() + below(inFlight.size());
        order.retire(blocks[*ending]);
        inFlight.erase(ending);
      }
    }
  }

private:
  unsigned below(size_t count) { return random() % count; }
  Scope drawScope() {
    return below(4) ? Scope::Device : kScopes[below(kScopes.size())];
  }
  unsigned numberOf(unsigned block, unsigned rank) const {
    return (block * geometry.blockThreads) + rank;
  }

  void fence(unsigned block, unsigned rank, const Ordering &ordering) {
    order.fence(blocks[block].threads[rank], ordering);
    oracle.fence(numberOf(block, rank), ordering);
  }

  void barrier(unsigned block, unsigned first, unsigned count, Scope scope) {
    // AMD's barriers come with both fences, or without one for global memory.
    bool isFenced = !isNVIDIA && below(4);
    HappensBefore::Arrivals arrivals;
    std::vector<unsigned> members;
    for (unsigned rank = first; rank < first + count; ++rank) {
      if (!isNVIDIA)
        fence(block, rank, {false, true, scope, isFenced});
      order.arrive(blocks[block].threads[rank], scope, true, arrivals);
      members.push_back(numberOf(block, rank));
    }
    order.complete(scope, arrivals);
    oracle.barrier(members, scope, isNVIDIA);
    for (unsigned rank = first; rank < first + count && !isNVIDIA; ++rank)
      fence(block, rank, {true, false, scope});
  }

  void step(unsigned block) {
    unsigned size = geometry.blockThreads, rank = below(size);
    if (below(16) >= syncRate)
      return access(block, rank, /*mayOrder=*/false);
    switch (below(8)) {
    case 0:
      return barrier(block, 0, size, Scope::Block);
    case 1:
      return barrier(block, rank & ~1, std::min(2U, size - (rank & ~1)),
                     Scope::Warp);
    case 2:
      return fence(block, rank, {below(3) != 0, below(3) != 0, drawScope()});
    default:
      return access(block, rank, /*mayOrder=*/true);
    }
  }

  void access(unsigned block, unsigned rank, bool mayOrder) {
    // The first two words are mostly flags, and the others mostly data.
    unsigned word = below(mayOrder ? 2 : kWords);
    auto kind = AccessKind(below(12) == 0 ? below(6)
                           : word < 3     ? 2 + below(4)
                                          : below(3) / 2);
    Ordering ordering = {
        mayOrder && isAtomicRead(kind) && below(4),
        mayOrder && isAtomic(kind) && isWrite(kind) && below(4),
        seed % 2 && isAtomic(kind) ? drawScope() : Scope::Device};
    uint32_t value = below(2);
    bool keepsBits = kind == AccessKind::Store && memory[word] == value;

    HappensBefore::Thread &thread = blocks[block].threads[rank];
    const char *bytes = reinterpret_cast<char *>(&memory[word]);
    HappensBefore::Location location = {Space::Global,
                                        reinterpret_cast<uint64_t>(bytes), 4};
    if (isAtomicRead(kind)) {
      order.read(thread, location, ordering);
      oracle.read(numberOf(block, rank), word, ordering);
    }
    Record record = {HappensBefore::stamp(thread, Space::Global), 0, kind,
                     ordering.scope, Scope::Thread};
    bool isReported =
        shadow
            .visit({record, order, thread, Space::Global}, bytes, 4,
                   kind == AccessKind::Store ? reinterpret_cast<char *>(&value)
                                             : nullptr)
            .has_value();
    Oracle::Verdict verdict = oracle.judge(numberOf(block, rank), word, kind,
                                           ordering.scope, keepsBits);
    if (isReported ? !verdict.racesIfUnseen : verdict.races) {
      llvm::errs() << "seed " << seed
                   << (isReported ? ": false alarm\n" : ": missed race\n");
      ++totals.wrong;
    }
    ++(isReported ? totals.races : totals.ordered);
    // An access that races is left out, so that the history can go on.
    if (isReported)
      return;
    oracle.record(numberOf(block, rank), word, kind, ordering, keepsBits);
    if (isWrite(kind))
      memory[word] = value;
    if (isAtomic(kind) && isWrite(kind))
      order.write(thread, location, ordering, kind == AccessKind::AtomicStore);
  }

  unsigned seed;
  std::mt19937 random;
  Totals &totals;
  HappensBefore::Geometry geometry;
  bool isNVIDIA;
  /// In sixteenths of the steps.
  unsigned syncRate;
  Capabilities capabilities;
  HappensBefore order;
  Shadow shadow;
  Oracle oracle;
  std::vector<HappensBefore::Block> blocks;
  std::vector<unsigned> inFlight;
  std::array<uint32_t, kWords> memory = {};
};

} // namespace

int main(int argc, char **argv) {
  unsigned trials = 0;
  if (argc != 2 || llvm::StringRef(argv[1]).getAsInteger(10, trials))
    return 2;
  Totals totals;
  for (unsigned seed = 0; seed < trials && !totals.wrong; ++seed)
    Trial(seed, totals).run();
  llvm::outs() << totals.ordered << " ordered, " << totals.races << " races, "
               << totals.wrong << " wrong\n";
  return totals.wrong != 0;
}
