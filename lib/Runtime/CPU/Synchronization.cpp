//===- Synchronization.cpp - How threads wait for each other --------------===//

#include "Machine.h"

#include "Races/RaceChecker.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::Twine;

std::string cpu::describeThread(const Dim3 &thread, const Dim3 &block) {
  return llvm::formatv("thread ({0}, {1}, {2}) of block ({3}, {4}, {5})",
                       thread[0], thread[1], thread[2], block[0], block[1],
                       block[2]);
}

static std::string describe(const Thread &thread) {
  return describeThread(thread.index, thread.block->index);
}

Fault cpu::faultAt(const Thread &thread, const Twine &message) {
  Fault fault{message.str(), {thread.site->instruction}, {}};
  for (const Thread::Call &call : llvm::reverse(thread.calls))
    fault.stack.push_back(call.site->instruction);
  fault.message += ", in " + describe(thread);
  return fault;
}

void Thread::fail(const Twine &message) { fail(faultAt(*this, message)); }

void Thread::fail(Fault &&fault) {
  machine->fault = std::move(fault);
  machine->leave();
  llvm_unreachable("a thread was resumed after a fault");
}

void Thread::yield() { machine->leave(); }

void Thread::suspend() {
  warp->ready &= ~laneBit();
  machine->leave();
}

void Thread::interleave() {
  if (machine->inLockstep())
    converge();
  else if (machine->oneIn(2))
    yield();
}

//===----------------------------------------------------------------------===//
// Reconvergence
//===----------------------------------------------------------------------===//
//
// Hardware runs one side of a branch and then the other, and a loop until its
// last lane leaves. So of all the places where lanes wait, the earliest in
// `Site::order` executes next, with just those lanes active. Back edges are
// such places too, which keeps the lanes of a loop in the same iteration.

void Thread::converge(GroupModel model) {
  warp->converging |= laneBit();
  suspend();
  if (uint64_t active = std::exchange(warp->released, 0); active && model)
    model(Lanes(*warp, active));
}

/// Negative if `a` is at an earlier place than `b`, and zero if at the same.
static int64_t comparePlaces(const Thread &a, const Thread &b) {
  for (size_t depth = 0;; ++depth) {
    bool inCall = depth < a.calls.size() && depth < b.calls.size();
    auto orderOf = [&](const Thread &thread) -> int64_t {
      return depth < thread.calls.size() ? thread.calls[depth].site->order
                                         : thread.site->order;
    };
    if (int64_t difference = orderOf(a) - orderOf(b); difference || !inCall)
      return difference;
  }
}

void Warp::reconverge(Machine &machine) {
  if (!converging)
    return;
  Lanes waiting(*this, converging);
  const Thread *next = nullptr;
  if (!ready) {
    next = &waiting.first();
    for (const Thread &thread : waiting)
      if (comparePlaces(thread, *next) < 0)
        next = &thread;
  }

  // NVIDIA's lanes reconverge too, but none waits for ever on another.
  if (!machine.inLockstep()) {
    constexpr unsigned kPatience = 1 << 20;
    const Thread &running = next ? *next : Lanes(*this, ready).first();
    waited += running.isSpinning() ? kPatience / 64 : 1;
    if (waited >= kPatience) {
      waited = 0;
      unsigned lane = machine.random() % 64;
      next = &threads[(lane + llvm::countr_zero(llvm::rotr(converging, lane))) %
                      64];
    }
  }
  if (!next)
    return;

  released = waiting.where(
      [&](const Thread &thread) { return comparePlaces(thread, *next) == 0; });
  converging &= ~released;
  ready |= released;
  if (!converging)
    waited = 0;
}

//===----------------------------------------------------------------------===//
// Member masks
//===----------------------------------------------------------------------===//

void Thread::meet(uint64_t mask, unsigned opcode, GroupModel model) {
  if (!(mask & laneBit()))
    fail("mask 0x" + Twine::utohexstr(mask) + " leaves out its own lane " +
         Twine(lane));
  if (uint64_t absent = mask & ~warp->existing)
    fail("mask 0x" + Twine::utohexstr(mask) + " names lane " +
         Twine(llvm::countr_zero(absent)) + ", which is absent");
  meetingMask = mask;
  meetingOpcode = opcode;
  warp->meeting |= laneBit();

  Lanes members(*warp, mask);
  if ((mask & ~warp->meeting) || members.where([&](const Thread &other) {
        return other.meetingMask != mask || other.meetingOpcode != opcode;
      })) {
    suspend();
    return;
  }
  model(members);
  warp->meeting &= ~mask;
  warp->ready |= mask;
}

//===----------------------------------------------------------------------===//
// Fences and barriers
//===----------------------------------------------------------------------===//

void Thread::fence(const Ordering &ordering) const {
  if (machine->races)
    machine->races->fence(*this, ordering);
}

void Lanes::orderMemory() const {
  if (RaceChecker *races = first().machine->races.get())
    races->synchronize(*this);
}

void Thread::arrive(const BarrierUse &use, bool vote) {
  unsigned warpSize = machine->chip.warpSize;
  if (use.id >= Barrier::kCount)
    fail("there is no barrier number " + Twine(use.id));
  if (use.threads % warpSize != 0)
    fail("a barrier's thread count must be a multiple of the warp size");
  barrier = &block->barriers[use.id];
  barrierGeneration = barrier->generation;
  if (barrier->threads == 0)
    barrier->site = site;
  if (use.aligned && use.threads == 0 && barrier->site != site) {
    Fault fault = faultAt(*this, "some threads never reach this barrier");
    fault.note = "they wait at this one";
    fault.noteAt = barrier->site->instruction;
    fail(std::move(fault));
  }

  if (machine->races)
    machine->races->arrive(*this, use.id, use.waits);

  // A partial warp counts as a whole one.
  barrier->weight += lane ? 1 : 1 + warpSize - llvm::popcount(warp->existing);
  barrier->threads += 1;
  barrier->votes += vote;
  if (barrier->weight <
      (use.threads ? use.threads : block->warps.size() * warpSize))
    return;

  if (machine->races)
    machine->races->complete(*block, use.id);
  barrier->waiting.push_back(this);
  for (Thread *thread : barrier->waiting) {
    thread->out[0] = barrier->votes;
    thread->out[1] = barrier->threads;
    thread->warp->ready |= thread->laneBit();
  }
  barrier->waiting.clear();
  barrier->weight = barrier->threads = barrier->votes = 0;
  ++barrier->generation;
}

void Thread::awaitBarrier() {
  if (!barrier)
    fail("waits for a barrier that it has not signalled");
  if (barrier->generation == barrierGeneration) {
    barrier->waiting.push_back(this);
    suspend();
  }
  barrier = nullptr;
}

void Thread::arriveInCluster(bool releases) {
  if (clusterGeneration)
    fail("arrives at the cluster's barrier again before it has waited for it");
  Cluster &cluster = *block->cluster;
  clusterGeneration = cluster.barrier.generation;
  if (machine->races)
    machine->races->arriveInCluster(*this, releases);
  if (++cluster.barrier.threads < cluster.blocks.size() * block->threads.size())
    return;

  if (machine->races)
    machine->races->complete(cluster);
  for (Thread *thread : std::exchange(cluster.barrier.waiting, {}))
    thread->warp->ready |= thread->laneBit();
  cluster.barrier.threads = 0;
  ++cluster.barrier.generation;
}

void Thread::awaitCluster() {
  if (!clusterGeneration)
    fail("waits for a barrier that it has not signalled");
  Barrier &shared = block->cluster->barrier;
  if (shared.generation == clusterGeneration) {
    shared.waiting.push_back(this);
    suspend();
  }
  clusterGeneration.reset();
  if (machine->races)
    machine->races->leaveClusterBarrier(*this);
}

//===----------------------------------------------------------------------===//
// Waits that never end
//===----------------------------------------------------------------------===//

void Thread::repeat(bool changed) {
  if (changed)
    return;
  // An iteration that saw no write and changed no value will happen again.
  idleLoop = idleVersion == machine->version ? site : nullptr;
  idleVersion = machine->version;
  idleRound = machine->round;
}

bool Thread::isSpinning() const {
  // Another lane's vote can end the loop with no write, so the mark expires.
  constexpr uint64_t kRoundsPerIteration = 64;
  return idleLoop && idleVersion == machine->version &&
         machine->round - idleRound < kRoundsPerIteration;
}

static bool isLive(const Thread &thread) {
  return thread.warp->live & thread.laneBit();
}

static bool isMeeting(const Thread &thread) {
  return thread.warp->meeting & thread.laneBit();
}

/// Blames `stuck`'s wait on `missing`.
static Fault blame(const Thread &stuck, const Thread &missing,
                   const Twine &message) {
  Fault fault = faultAt(stuck, message);
  fault.note = describe(missing);
  if (!isLive(missing)) {
    fault.note += " has returned";
    return fault;
  }
  fault.note += " waits here";
  if (isMeeting(missing))
    fault.note += " with mask 0x" + llvm::utohexstr(missing.meetingMask, true);
  fault.noteAt = missing.site->instruction;
  return fault;
}

Fault Block::diagnoseDeadlock() const {
  if (auto stuck = llvm::find_if(threads, isMeeting); stuck != threads.end()) {
    uint64_t mask = stuck->meetingMask;
    uint64_t missing =
        Lanes(*stuck->warp, mask).where([&](const Thread &other) {
          return !isMeeting(other) || other.meetingMask != mask ||
                 other.meetingOpcode != stuck->meetingOpcode;
        });
    const Thread &other = Lanes(*stuck->warp, missing).first();
    return blame(*stuck, other,
                 "mask 0x" + Twine::utohexstr(mask) + " names lane " +
                     Twine(other.lane) + ", which never reaches this op");
  }

  const Thread &stuck = *llvm::find_if(threads, isLive);
  auto missing = llvm::find_if(threads, [&](const Thread &other) {
    return !isLive(other) || other.barrier != stuck.barrier;
  });
  if (missing == threads.end())
    return faultAt(stuck,
                   "this barrier counts more threads than the block has");
  return blame(stuck, *missing,
               "some threads never reach this barrier: " +
                   Twine(stuck.barrier->threads) + " of " +
                   Twine(threads.size()) + " wait");
}

Fault Cluster::diagnoseDeadlock() const {
  if (barrier.waiting.empty())
    return (*llvm::find_if(blocks, [](Block *block) { return block->live; }))
        ->diagnoseDeadlock();
  for (const Block *block : blocks)
    for (const Thread &thread : block->threads)
      if (thread.clusterGeneration != barrier.generation)
        return blame(*barrier.waiting.front(), thread,
                     "some threads of the cluster never reach this barrier: " +
                         Twine(barrier.threads) + " of " +
                         Twine(blocks.size() * block->threads.size()) +
                         " have arrived");
  llvm_unreachable("all threads have arrived, but some still wait");
}
