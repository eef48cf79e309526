//===- Machine.h - Threads, warps and blocks of one launch ------*- C++ -*-===//
//
// Each GPU thread is a fiber, and one runs at a time. Compiled code does its
// own arithmetic and branching; for all else it calls the model of a `Site`.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_CPU_MACHINE_H
#define TILE_LIB_RUNTIME_CPU_MACHINE_H

#include "Memory.h"
#include "Ordering.h"
#include "tile/Runtime/Device.h"

#include <chrono>
#include <deque>
#include <random>

namespace llvm {
class GlobalVariable;
class Instruction;
} // namespace llvm

namespace mlir::tile::cpu {

struct Block;
struct Cluster;
class Lanes;
class Machine;
class RaceChecker;
struct Warp;

/// Computes a thread's `out` from its `in`.
using Model = std::function<void(Thread &)>;
/// The same for all the lanes that execute one instruction together.
using GroupModel = function_ref<void(Lanes)>;

/// A place where compiled code calls a model.
struct Site {
  const llvm::Instruction *instruction;
  /// Rises along every path of a function but for a loop's back edge, and is
  /// higher after a loop than anywhere in it.
  unsigned order;
  Model model;
  /// Which of `Machine::origins` its address comes from, if that is known.
  std::optional<unsigned> origin = std::nullopt;
  /// If it accesses a word for the sake of a narrower element, that element's
  /// size. `Thread::byteInWord` then says where the element starts.
  unsigned partBytes = 0;
};

/// A kernel compiled for the host.
struct KernelCode {
  void (*entry)(Thread *, const uint64_t *arguments) = nullptr;
  std::deque<Site> sites;
  /// Variable `dynamicBuffer`, if there is one, gets its size from the launch.
  Variables workgroup;
  std::optional<size_t> dynamicBuffer;
  /// The source of each variable in `workgroup`.
  std::vector<const llvm::GlobalVariable *> workgroupGlobals;
  std::vector<GlobalRange> globals;
  Capabilities capabilities;
  /// At least the sum of its functions' stack frames.
  size_t frameBytes = 0;
};

/// Why a launch stopped.
struct Fault {
  std::string message;
  /// The instruction, then the calls that led to it.
  SmallVector<const llvm::Instruction *> stack;
  std::string note;
  const llvm::Instruction *noteAt = nullptr;
};

struct Barrier {
  static constexpr unsigned kCount = 16;
  /// Where the first thread arrived.
  const Site *site = nullptr;
  /// Absent lanes add to `weight`, but not to `threads`.
  unsigned weight = 0, threads = 0, votes = 0;
  uint64_t generation = 0;
  std::vector<Thread *> waiting;
};

struct BarrierUse {
  uint64_t id = 0;
  /// A multiple of the warp size, or 0 for the whole block.
  uint64_t threads = 0;
  /// Whether the whole block must arrive at the same instruction.
  bool aligned = true;
  /// False if the thread only signals the barrier.
  bool waits = true;
};

struct Thread {
  static constexpr unsigned kMaxValues = 12;
  /// A model's operands and results, zero-extended. Compiled code knows that
  /// they come first.
  std::array<uint64_t, kMaxValues> in, out;
  /// Counts calls and the iterations of loops that call no other model. Each
  /// time it wraps, the thread yields, so that a launch can always be stopped.
  uint8_t trips;
  static constexpr size_t kTripsOffset = sizeof(in) + sizeof(out);
  /// Where the thread is.
  const Site *site;
  unsigned byteInWord;

  Machine *machine;
  Block *block;
  Warp *warp;
  unsigned lane;
  Dim3 index;
  Variables memory;

  struct Call {
    const Site *site;
    size_t variables;
  };
  SmallVector<Call, 2> calls;

  /// The fiber's saved state while it is suspended, and the end of its stack.
  void *context;
  char *stackLimit;

  /// What it waits for in `meet`.
  uint64_t meetingMask;
  unsigned meetingOpcode;
  /// The barrier that it has arrived at and not yet left.
  Barrier *barrier;
  uint64_t barrierGeneration;
  /// The same for the cluster's barrier.
  std::optional<uint64_t> clusterGeneration;
  /// Its last loop iteration that changed no value; see `repeat`.
  const Site *idleLoop;
  uint64_t idleVersion, idleRound;

  unsigned rank() const;
  uint64_t laneBit() const { return uint64_t{1} << lane; }
  /// Ends the launch. Nothing on any fiber's stack is destroyed.
  [[noreturn]] void fail(const Twine &message);
  [[noreturn]] void fail(Fault &&fault);

  /// Lets others run, and stays ready.
  void yield();
  /// Lets others run until one of them makes this thread ready.
  void suspend();

  /// Comes before each atomic, so that other threads get between two of them.
  void interleave();
  /// Waits for the lanes that a warp in lockstep would have active here, and
  /// runs `model` on them.
  void converge(GroupModel model = nullptr);
  /// Waits until the lanes of `mask` all meet with it and with `opcode`, and
  /// runs `model` on them.
  void meet(uint64_t mask, unsigned opcode, GroupModel model);

  void fence(const Ordering &ordering) const;
  void arrive(const BarrierUse &use, bool vote = false);
  /// Waits for the barrier arrived at. If nothing came between the two, `out`
  /// then holds how many threads voted true and how many took part.
  void awaitBarrier();
  void arriveInCluster(bool releases);
  void awaitCluster();

  /// Comes at the back edge of a loop that may wait for memory to change.
  /// `changed` says whether the next iteration starts from other values.
  void repeat(bool changed);
  /// Whether it goes round a loop that only a write by another thread can end.
  bool isSpinning() const;
};

/// The masks have a bit for each lane.
struct Warp {
  Thread *threads;
  uint64_t existing;
  uint64_t live, ready, converging, meeting;
  /// Lanes just let out of `converge`, whose model has yet to run.
  uint64_t released;
  /// How long converging lanes have been kept waiting.
  unsigned waited;

  /// Makes ready the converging lanes that execute next, if it is their turn.
  void reconverge(Machine &machine);
};

/// Some lanes of a warp, as a range of threads.
class Lanes {
public:
  Lanes(Warp &warp, uint64_t mask) : threads(warp.threads), bits(mask) {}

  uint64_t mask() const { return bits; }
  bool has(int64_t lane) const {
    return lane >= 0 && lane < 64 && (bits >> lane & 1);
  }
  Thread &operator[](int64_t lane) const { return threads[lane]; }
  Thread &first() const { return threads[llvm::countr_zero(bits)]; }

  /// The mask of the lanes that satisfy `predicate`.
  template <typename Predicate>
  uint64_t where(Predicate predicate) const {
    uint64_t result = 0;
    for (Thread &thread : *this)
      result |= predicate(thread) ? thread.laneBit() : 0;
    return result;
  }
  void broadcast(uint64_t result) const {
    for (Thread &thread : *this)
      thread.out[0] = result;
  }

  /// Orders their memory accesses as the chip's warp barrier does.
  void orderMemory() const;

  struct Iterator {
    Thread *threads;
    uint64_t left;
    Thread &operator*() const { return threads[llvm::countr_zero(left)]; }
    void operator++() { left &= left - 1; }
    bool operator!=(const Iterator &other) const { return left != other.left; }
  };
  Iterator begin() const { return {threads, bits}; }
  Iterator end() const { return {threads, 0}; }

private:
  Thread *threads;
  uint64_t bits;
};

struct Block {
  Dim3 index;
  /// Tells the blocks in flight apart. A later block reuses it.
  unsigned slot;
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  std::array<Barrier, Barrier::kCount> barriers;
  Variables memory;
  unsigned live;
  /// Whether any of its threads has run yet.
  bool hasStarted;
  std::shared_ptr<Cluster> cluster;
  DeviceBuffer stacks;

  /// Explains why no thread of the block can go on.
  Fault diagnoseDeadlock() const;
};

/// Its blocks are admitted together, and retire together.
struct Cluster {
  /// By rank.
  SmallVector<Block *, 8> blocks;
  Barrier barrier;

  /// Explains why no thread of the cluster can go on.
  Fault diagnoseDeadlock() const;
};

inline unsigned Thread::rank() const { return this - block->threads.data(); }

/// Runs one launch.
class Machine {
public:
  Machine(const Kernel &kernel, const KernelCode &code, const Launch &launch,
          const PackedArguments &arguments, const CPUOptions &options);

  ~Machine();

  std::optional<Fault> run();

  /// The block that starts as number `rank`. The seed picks the order.
  Dim3 blockIndexOf(uint64_t rank) const;

  /// Whether a warp's lanes share one program counter.
  bool inLockstep() const { return chip.vendor == Vendor::AMD; }
  uint64_t random() { return generator(); }
  bool oneIn(unsigned powerOfTwo) { return random() % powerOfTwo == 0; }
  /// Bits that no kernel can rely on. No byte is zero.
  uint64_t junk() { return random() | 0x1010'1010'1010'1010; }
  void fillWithJunk(MutableArrayRef<char> bytes);

  /// Switches from the running thread to the scheduler.
  void leave();
  /// Whether the running thread has stack for one more call.
  bool hasStackForCall(const Thread &thread) const;

  const KernelCode &code;
  const Chip &chip;
  const CallingConvention &convention;
  const PackedArguments &arguments;
  const Launch &launch;
  /// Without a known size, each block is a cluster.
  const Dim3 clusterSize;
  std::vector<GlobalRange> ranges;
  /// The range that each lowered parameter points into, or null, and then the
  /// range of each global variable.
  std::vector<const GlobalRange *> origins;
  /// What an AMD kernel reads its launch sizes from.
  alignas(64) std::array<char, 64> dispatchPacket;
  std::array<char, 256> hiddenArguments;

  /// Rises with everything that could end another thread's wait.
  uint64_t version = 1;
  /// In a round, each warp in flight gets one turn.
  uint64_t round = 0;
  std::optional<Fault> fault;
  /// Null unless races are checked.
  std::unique_ptr<RaceChecker> races;

private:
  void chooseOrderOfClusters(uint64_t seed);
  void describeMemory();
  void startCheckingRaces();
  void describeLaunchToAMD();
  std::unique_ptr<Block> makeBlock();
  /// Starts the grid's next cluster. False if there is none, or no room.
  bool admit();
  void start(Block &block);
  void start(Thread &thread);
  void resume(Thread &thread);
  /// These return whether a thread did more than spin.
  bool step(Warp &warp);
  bool runRound();
  void pollForStop();
  /// Returns whether any block has ended.
  bool retire();
  Fault diagnoseEndlessWait() const;

  std::mt19937_64 generator;
  std::chrono::steady_clock::time_point lastPoll;
  unsigned blockThreads;
  size_t stackBytes;
  uint64_t blockCount, nextBlock = 0;
  /// The grid's clusters start in steps of `clusterStep`, modulo their number.
  uint64_t firstCluster = 0, clusterStep = 1;
  /// How many blocks are in flight while none waits for another.
  size_t usualInFlight;
  std::vector<std::unique_ptr<Block>> inFlight, spare;
  std::vector<Warp *> turns;
  void *schedulerContext = nullptr;
};

uint64_t volume(const Dim3 &size);
/// The position of `rank` in a block or a grid, with x fastest.
Dim3 coordinates(uint64_t rank, const Dim3 &size);
std::string describeThread(const Dim3 &thread, const Dim3 &block);

/// A fault at the thread's place, whose message ends by naming the thread.
Fault faultAt(const Thread &thread, const Twine &message);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_RUNTIME_CPU_MACHINE_H
