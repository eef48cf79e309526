//===- Machine.cpp - Scheduling the blocks and fibers of a launch ---------===//

#include "Machine.h"

#include "Races/RaceChecker.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

// Boost's `fiber` class ends a suspended fiber by throwing through its frames,
// which compiled kernels and LLVM's builds without exceptions do not allow.
#include <boost/context/detail/fcontext.hpp>

#include <cfenv>
#include <numeric>
#include <sys/mman.h>

using namespace mlir::tile;
using namespace mlir::tile::cpu;
namespace fiber = boost::context::detail;

/// The stack that models may use, and that recursion may use.
static constexpr size_t kModelStackBytes = 48 << 10;
static constexpr size_t kRecursionStackBytes = 64 << 10;
/// What may be in flight when blocks wait for each other.
static constexpr size_t kMaxThreadsInFlight = 65536;
static constexpr size_t kMaxBlocksInFlight = 4096;
/// Rounds in which no block ends, before another is let in.
static constexpr unsigned kRoundsToAdmit = 64;
/// Rounds in which all threads spin, before the launch is given up.
static constexpr unsigned kRoundsToGiveUp = 256;
static constexpr std::chrono::milliseconds kTimeBetweenPolls(20);

uint64_t cpu::volume(const Dim3 &size) {
  return uint64_t{size[0]} * size[1] * size[2];
}

Machine::Machine(const Kernel &kernel, const KernelCode &code,
                 const Launch &launch, const PackedArguments &arguments,
                 const CPUOptions &options)
    : code(code), chip(kernel.chip()), convention(kernel.convention()),
      arguments(arguments), launch(launch),
      clusterSize(launch.cluster.value_or(
          kernel.signature().knownClusterSize.value_or(Dim3{1, 1, 1}))),
      generator(options.seed), lastPoll(std::chrono::steady_clock::now()),
      blockThreads(volume(launch.block)),
      // The odd size spreads the stacks' tops over the cache's sets.
      stackBytes(llvm::alignTo((2 * code.frameBytes) + kModelStackBytes +
                                   kRecursionStackBytes,
                               4096) +
                 4096 + 320),
      blockCount(volume(launch.grid)),
      // Few blocks in flight fit the host's caches.
      usualInFlight(options.seed % 4 == 3
                        ? 1
                        : std::clamp(kMaxBlockThreads / blockThreads, 2U, 8U)) {
  chooseOrderOfClusters(options.seed);
  describeMemory();
  if (options.checkRaces)
    startCheckingRaces();
}

Machine::~Machine() = default;

/// No vendor promises an order, so seeds take turns: rising, falling,
/// scattered.
void Machine::chooseOrderOfClusters(uint64_t seed) {
  uint64_t count = blockCount / volume(clusterSize);
  if (seed % 3 == 1) {
    firstCluster = clusterStep = count - 1;
  } else if (seed % 3 == 2) {
    std::mt19937_64 draw(seed);
    firstCluster = draw() % count;
    clusterStep = draw() % count;
    while (std::gcd(clusterStep, count) != 1)
      ++clusterStep;
  }
}

void Machine::startCheckingRaces() {
  constexpr uint64_t kLimit = ThreadNumbering::kMaxThreads;
  if (blockCount <= kLimit / blockThreads)
    races = std::make_unique<RaceChecker>(*this);
  else
    fault = {llvm::formatv("races are checked in launches of up to {0} "
                           "threads, but this one has {1} blocks of {2}",
                           kLimit, blockCount, blockThreads),
             {},
             {}};
}

void Machine::describeMemory() {
  for (const auto &[position, begin, end] : arguments.extents)
    ranges.push_back({begin, end, "argument " + std::to_string(position),
                      arguments.slots[convention.slotsOf(position).first]});
  llvm::append_range(ranges, code.globals);
  if (chip.vendor == Vendor::AMD)
    describeLaunchToAMD();

  origins.resize(arguments.slots.size());
  const GlobalRange *range = ranges.data();
  for (const PackedArguments::Extent &extent : arguments.extents) {
    auto [first, count] = convention.slotsOf(extent.position);
    std::fill_n(&origins[first], count, range++);
  }
  for (size_t left = code.globals.size(); left > 0; --left)
    origins.push_back(range++);
}

/// The offsets are those of HSA's kernel dispatch packet, and of the hidden
/// kernel arguments of code objects 5 and 6.
void Machine::describeLaunchToAMD() {
  using llvm::support::endian::write16le;
  using llvm::support::endian::write32le;
  using llvm::support::endian::write64le;
  auto expose = [&](llvm::MutableArrayRef<char> bytes, const char *name) {
    fillWithJunk(bytes);
    auto begin = reinterpret_cast<uint64_t>(bytes.data());
    ranges.push_back({begin, begin + bytes.size(), name, begin});
  };
  expose(dispatchPacket, "the dispatch packet");
  expose(hiddenArguments, "the hidden arguments");
  // The size of the group segment is where the dynamic buffer ends.
  write32le(&dispatchPacket[28],
            launch.dynamicWorkgroupBytes +
                (code.dynamicBuffer
                     ? code.workgroup.list[*code.dynamicBuffer].address
                     : code.workgroup.storage.size()));
  for (size_t axis = 0; axis < 3; ++axis) {
    unsigned threads = launch.block[axis];
    write16le(&dispatchPacket[4 + (2 * axis)], threads);
    write32le(&dispatchPacket[12 + (4 * axis)], launch.grid[axis] * threads);
    write32le(&hiddenArguments[4 * axis], launch.grid[axis]);
    write16le(&hiddenArguments[12 + (2 * axis)], threads);
    write16le(&hiddenArguments[18 + (2 * axis)], 0); // The partial block.
    write64le(&hiddenArguments[40 + (8 * axis)], 0); // The grid's offset.
  }
}

void Machine::fillWithJunk(MutableArrayRef<char> bytes) {
  for (size_t at = 0; at < bytes.size(); at += 8) {
    uint64_t word = junk();
    std::memcpy(&bytes[at], &word, std::min<size_t>(8, bytes.size() - at));
  }
}

Dim3 cpu::coordinates(uint64_t rank, const Dim3 &size) {
  return {unsigned(rank % size[0]), unsigned(rank / size[0] % size[1]),
          unsigned(rank / size[0] / size[1])};
}

std::unique_ptr<Block> Machine::makeBlock() {
  // Threads touch little of their stacks, and only that is ever backed.
  size_t bytes = stackBytes * blockThreads;
  void *stacks = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stacks == MAP_FAILED)
    return nullptr;
  madvise(stacks, bytes, MADV_NOHUGEPAGE);

  auto block = std::make_unique<Block>();
  block->stacks = {stacks, [bytes](void *data) { munmap(data, bytes); }};
  block->slot = inFlight.size() + spare.size();
  block->memory = code.workgroup;
  if (code.dynamicBuffer)
    block->memory.grow(*code.dynamicBuffer, launch.dynamicWorkgroupBytes);
  block->threads.resize(blockThreads);
  block->warps.resize(llvm::divideCeil(blockThreads, chip.warpSize));
  for (auto [rank, thread] : llvm::enumerate(block->threads)) {
    thread.machine = this;
    thread.block = block.get();
    thread.warp = &block->warps[rank / chip.warpSize];
    thread.lane = rank % chip.warpSize;
    thread.index = coordinates(rank, launch.block);
    thread.stackLimit = static_cast<char *>(stacks) + (rank * stackBytes);
    thread.warp->threads = &thread - thread.lane;
    thread.warp->existing |= thread.laneBit();
  }
  return block;
}

/// Ranks the blocks so that those of a cluster come in a row.
Dim3 Machine::blockIndexOf(uint64_t rank) const {
  Dim3 clusters;
  for (size_t axis = 0; axis < 3; ++axis)
    clusters[axis] = launch.grid[axis] / clusterSize[axis];
  __uint128_t steps = rank / volume(clusterSize);
  Dim3 cluster = coordinates(
      (firstCluster + (steps * clusterStep)) % volume(clusters), clusters);
  Dim3 index = coordinates(rank % volume(clusterSize), clusterSize);
  for (size_t axis = 0; axis < 3; ++axis)
    index[axis] += cluster[axis] * clusterSize[axis];
  return index;
}

bool Machine::admit() {
  if (nextBlock == blockCount || inFlight.size() >= kMaxBlocksInFlight ||
      inFlight.size() * blockThreads >= kMaxThreadsInFlight)
    return false;
  // The hardware runs all the blocks of a cluster at the same time.
  while (spare.size() < volume(clusterSize)) {
    std::unique_ptr<Block> block = makeBlock();
    if (!block)
      return false;
    spare.push_back(std::move(block));
  }
  auto cluster = std::make_shared<Cluster>();
  for (uint64_t left = volume(clusterSize); left > 0; --left) {
    cluster->blocks.push_back(spare.back().get());
    spare.back()->cluster = cluster;
    start(*spare.back());
    inFlight.push_back(std::move(spare.back()));
    spare.pop_back();
  }
  return true;
}

void Machine::start(Block &block) {
  block.index = blockIndexOf(nextBlock++);
  block.live = blockThreads;
  block.hasStarted = false;
  block.barriers = {};
  fillWithJunk(block.memory.storage);
  for (Warp &warp : block.warps)
    warp.live = warp.ready = warp.existing;
  for (Thread &thread : block.threads)
    start(thread);
  if (races)
    races->start(block);
}

void Machine::start(Thread &thread) {
  thread.site = thread.idleLoop = nullptr;
  thread.barrier = nullptr;
  thread.clusterGeneration.reset();
  thread.memory.truncate(0);
  thread.context = fiber::make_fcontext(
      thread.stackLimit + stackBytes, stackBytes, [](fiber::transfer_t from) {
        Thread &thread = *static_cast<Thread *>(from.data);
        Machine &machine = *thread.machine;
        machine.schedulerContext = from.fctx;
        thread.block->hasStarted = true;
        machine.code.entry(&thread, machine.arguments.slots.data());
        if (machine.races)
          machine.races->finish(thread);
        thread.warp->live &= ~thread.laneBit();
        --thread.block->live;
        ++machine.version;
        thread.suspend();
      });
}

void Machine::resume(Thread &thread) {
  thread.context = fiber::jump_fcontext(thread.context, &thread).fctx;
}

void Machine::leave() {
  schedulerContext = fiber::jump_fcontext(schedulerContext, nullptr).fctx;
}

bool Machine::hasStackForCall(const Thread &thread) const {
  const char *frame = static_cast<char *>(__builtin_frame_address(0));
  return size_t(frame - thread.stackLimit) > code.frameBytes + kModelStackBytes;
}

void Machine::pollForStop() {
  if (!launch.shouldStop ||
      std::chrono::steady_clock::now() - lastPoll < kTimeBetweenPolls)
    return;
  if (launch.shouldStop())
    fault = {"the launch was stopped", {}, {}};
  lastPoll = std::chrono::steady_clock::now();
}

bool Machine::step(Warp &warp) {
  pollForStop();
  warp.reconverge(*this);
  // Lanes that NVIDIA's scheduler keeps waiting will get their turn.
  bool progress = !inLockstep() && warp.converging;
  uint64_t pending = warp.ready;
  // An odd stride visits every lane.
  uint64_t choice = random();
  uint64_t stride = choice >> 8 | 1;
  for (; pending && !fault; choice += stride) {
    unsigned lane = choice & (chip.warpSize - 1);
    if (!(pending >> lane & 1))
      continue;
    Thread &thread = warp.threads[lane];
    pending &= ~thread.laneBit();
    resume(thread);
    progress |= !thread.isSpinning();
  }
  return progress;
}

static bool canRun(const Warp &warp) { return warp.ready || warp.converging; }

bool Machine::runRound() {
  ++round;
  turns.clear();
  for (const std::unique_ptr<Block> &block : inFlight)
    for (Warp &warp : block->warps)
      if (canRun(warp))
        turns.push_back(&warp);
  llvm::shuffle(turns.begin(), turns.end(), generator);

  // A long turn lets a warp get far ahead, as a missing barrier would.
  bool progress = false;
  for (Warp *warp : turns) {
    while (!fault && canRun(*warp) && step(*warp)) {
      progress = true;
      if (oneIn(16))
        break;
    }
  }
  return progress;
}

bool Machine::retire() {
  size_t before = inFlight.size();
  for (std::unique_ptr<Block> &block : inFlight) {
    const Cluster &cluster = *block->cluster;
    if (llvm::none_of(cluster.blocks, [](Block *one) { return one->live; })) {
      if (races)
        races->retire(*block);
      spare.push_back(std::move(block));
    } else if (!fault && llvm::none_of(cluster.blocks, [](Block *one) {
                 return llvm::any_of(one->warps, canRun);
               })) {
      fault = cluster.diagnoseDeadlock();
    }
  }
  llvm::erase(inFlight, nullptr);
  return inFlight.size() < before;
}

Fault Machine::diagnoseEndlessWait() const {
  std::string message = "this loop waits for a write that no thread can make";
  if (nextBlock < blockCount)
    message += " while " + std::to_string(inFlight.size()) + " of " +
               std::to_string(blockCount) + " blocks fill the device";
  for (const std::unique_ptr<Block> &block : inFlight) {
    for (const Thread &thread : block->threads) {
      if (!thread.isSpinning())
        continue;
      const Warp &warp = *thread.warp;
      if (Lanes(*thread.warp, warp.converging).where([](const Thread &other) {
            return !other.isSpinning();
          }))
        message += "; other lanes of the wave cannot go on until it ends";
      Fault fault = faultAt(thread, message);
      fault.stack = {thread.idleLoop->instruction};
      return fault;
    }
  }
  return {message, {}, {}};
}

std::optional<Fault> Machine::run() {
  // The caller may have set the host to flush subnormals.
  std::fenv_t callers;
  std::fegetenv(&callers);
  std::fesetenv(FE_DFL_ENV);
  llvm::scope_exit restore([&] { std::fesetenv(&callers); });

  unsigned stalledRounds = 0;
  unsigned idleRounds = 0;
  while (!fault) {
    while (inFlight.size() < usualInFlight && admit()) {
    }
    if (inFlight.empty())
      break;
    idleRounds = runRound() ? 0 : idleRounds + 1;
    stalledRounds = retire() ? 0 : stalledRounds + 1;

    size_t wanted = stalledRounds % kRoundsToAdmit == kRoundsToAdmit - 1;
    if (idleRounds)
      wanted = inFlight.size();
    for (; wanted > 0 && admit(); --wanted)
      idleRounds = 0;
    if (!fault && idleRounds == kRoundsToGiveUp)
      fault = diagnoseEndlessWait();
  }
  if (!fault && nextBlock < blockCount)
    fault = {"the host has no memory for the threads' stacks", {}, {}};
  return std::move(fault);
}
