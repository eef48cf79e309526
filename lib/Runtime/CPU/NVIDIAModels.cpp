//===- NVIDIAModels.cpp - NVVM's intrinsics, after the PTX ISA ------------===//

#include "Models.h"

#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::StringRef;

namespace {

using Reader = uint64_t (*)(const Thread &);
using Fold = uint32_t (*)(uint32_t, uint32_t);

/// Where a `.sync` intrinsic has its member mask, and which one it is.
struct Members {
  unsigned operand;
  unsigned opcode;

  template <typename Group>
  Model run(Group group) const {
    return [*this, group](Thread &thread) {
      thread.meet(thread.in[operand], opcode, group);
    };
  }
};

} // namespace

static uint64_t indexInCluster(const Thread &thread, size_t axis) {
  return thread.block->index[axis] % thread.machine->clusterSize[axis];
}

static uint64_t rankInCluster(const Thread &thread) {
  uint64_t rank = 0;
  for (size_t axis : {2, 1, 0})
    rank = (rank * thread.machine->clusterSize[axis]) +
           indexInCluster(thread, axis);
  return rank;
}

/// A register with an x, a y and a z.
static Model vectorRegister(StringRef name, size_t axis) {
  using T = const Thread &;
  using U = uint64_t;
  auto read =
      llvm::StringSwitch<U (*)(T, size_t)>(name)
          .Case("tid", [](T t, size_t i) -> U { return t.index[i]; })
          .Case("ntid",
                [](T t, size_t i) -> U { return t.machine->launch.block[i]; })
          .Case("ctaid", [](T t, size_t i) -> U { return t.block->index[i]; })
          .Case("nctaid",
                [](T t, size_t i) -> U { return t.machine->launch.grid[i]; })
          .Case("cluster.ctaid", indexInCluster)
          .Case("cluster.nctaid",
                [](T t, size_t i) -> U { return t.machine->clusterSize[i]; })
          .Case("clusterid",
                [](T t, size_t i) -> U {
                  return t.block->index[i] / t.machine->clusterSize[i];
                })
          .Case("nclusterid",
                [](T t, size_t i) -> U {
                  return t.machine->launch.grid[i] / t.machine->clusterSize[i];
                })
          .Default(nullptr);
  if (!read)
    return nullptr;
  return reading([=](T thread) { return read(thread, axis); });
}

static Model specialRegister(StringRef name) {
  auto [base, suffix] = name.rsplit('.');
  if (suffix == "x" || suffix == "y" || suffix == "z")
    return vectorRegister(base, suffix.front() - 'x');
  using T = const Thread &;
  Reader read =
      llvm::StringSwitch<Reader>(name)
          .Case("laneid", [](T t) -> uint64_t { return t.lane; })
          .Case("warpsize", [](T) -> uint64_t { return 32; })
          .Case("warpid",
                [](T t) -> uint64_t { return t.warp - t.block->warps.data(); })
          .Case("lanemask.eq", [](T t) { return t.laneBit(); })
          .Case("lanemask.lt", [](T t) { return t.laneBit() - 1; })
          .Case("lanemask.le", [](T t) { return (2 * t.laneBit()) - 1; })
          .Case("lanemask.ge", [](T t) { return -t.laneBit(); })
          .Case("lanemask.gt", [](T t) { return -(2 * t.laneBit()); })
          .Case("cluster.ctarank", rankInCluster)
          .Case("cluster.nctarank",
                [](T t) -> uint64_t { return volume(t.machine->clusterSize); })
          .Case("dynamic_smem_size",
                [](T t) { return t.machine->launch.dynamicWorkgroupBytes; })
          .Default(nullptr);
  return read ? reading(read) : nullptr;
}

/// Operands: mask, value, lane or offset, and clamp with segment mask.
static Model shuffle(StringRef mode, Members members) {
  return members.run([mode = mode.front()](Lanes lanes) {
    for (Thread &thread : lanes) {
      int lane = int(thread.lane);
      int b = int(thread.in[2] & 31);
      int clamp = int(thread.in[3] & 31);
      int segment = int(thread.in[3] >> 8 & 31);
      int bound = (lane & segment) | (clamp & ~segment);
      int source = (lane & segment) | (b & ~segment);
      if (mode == 'u')
        source = lane - b;
      else if (mode == 'd')
        source = lane + b;
      else if (mode == 'b')
        source = lane ^ b;
      bool inRange = mode == 'u' ? source >= bound : source <= bound;
      if (!inRange)
        source = lane;
      thread.out[0] =
          lanes.has(source) ? lanes[source].in[1] : thread.machine->junk();
      thread.out[1] = inRange;
    }
  });
}

static Model vote(StringRef mode, Members members) {
  return members.run([mode](Lanes lanes) {
    uint64_t ballot = lanes.where([](Thread &thread) { return thread.in[1]; });
    bool all = ballot == lanes.mask();
    if (mode == "ballot")
      lanes.broadcast(ballot);
    else if (mode == "any")
      lanes.broadcast(ballot != 0);
    else
      lanes.broadcast(all || (mode == "uni" && ballot == 0));
  });
}

static Model match(bool needsAll, Members members) {
  return members.run([needsAll](Lanes lanes) {
    for (Thread &thread : lanes) {
      uint64_t same = lanes.where(
          [&](const Thread &other) { return other.in[1] == thread.in[1]; });
      thread.out[1] = same == lanes.mask();
      thread.out[0] = needsAll && !thread.out[1] ? 0 : same;
    }
  });
}

static Model integerRedux(StringRef operation, Members members) {
  using U = uint32_t;
  Fold fold =
      llvm::StringSwitch<Fold>(operation)
          .Case("add", [](U a, U b) { return a + b; })
          .Case("and", [](U a, U b) { return a & b; })
          .Case("or", [](U a, U b) { return a | b; })
          .Case("xor", [](U a, U b) { return a ^ b; })
          .Case("umin", [](U a, U b) { return std::min(a, b); })
          .Case("umax", [](U a, U b) { return std::max(a, b); })
          .Case("min", [](U a, U b) { return int32_t(a) < int32_t(b) ? a : b; })
          .Case("max", [](U a, U b) { return int32_t(a) < int32_t(b) ? b : a; })
          .Default(nullptr);
  return members.run([fold](Lanes lanes) {
    uint32_t result = lanes.first().in[0];
    for (Thread &thread : lanes)
      if (&thread != &lanes.first())
        result = fold(result, thread.in[0]);
    lanes.broadcast(result);
  });
}

static Model floatRedux(StringRef operation, Members members) {
  bool propagates = operation.contains("NaN");
  auto *fold = propagates ? minimum : minimumNumber;
  if (operation.starts_with("fmax"))
    fold = propagates ? maximum : maximumNumber;
  return members.run([fold, absolute = operation.contains("abs")](Lanes lanes) {
    auto valueOf = [&](const Thread &thread) {
      double value = kF32.decode(thread.in[0]);
      return absolute ? std::fabs(value) : value;
    };
    double result = valueOf(lanes.first());
    for (Thread &thread : lanes)
      result = fold(result, valueOf(thread));
    lanes.broadcast(std::isnan(result) ? kF32.canonicalNaN()
                                       : kF32.encode(result));
  });
}

/// Operands: the barrier's number, a thread count in the `count` forms, and a
/// predicate in the `red` forms.
static Model barrier(StringRef form) {
  enum Kind : uint8_t { Arrive, Sync, Count, All, Any };
  Kind kind = llvm::StringSwitch<Kind>(form)
                  .StartsWith("arrive", Arrive)
                  .StartsWith("red.popc", Count)
                  .StartsWith("red.and", All)
                  .StartsWith("red.or", Any)
                  .Default(Sync);
  bool counted = form.ends_with("count");
  return [=, aligned = form.contains("aligned")](Thread &thread) {
    thread.arrive(
        {thread.in[0], counted ? thread.in[1] : 0, aligned, kind != Arrive},
        kind >= Count && thread.in[1 + counted]);
    if (kind == Arrive)
      return;
    thread.awaitBarrier();
    if (kind == All)
      thread.out[0] = thread.out[0] == thread.out[1];
    else if (kind == Any)
      thread.out[0] = thread.out[0] != 0;
  };
}

static Model clusterBarrier(StringRef form) {
  if (form.starts_with("wait"))
    return [](Thread &thread) { thread.awaitCluster(); };
  return [releases = !form.contains("relaxed")](Thread &thread) {
    thread.arriveInCluster(releases);
  };
}

/// `prmt.b32` in its default mode.
static uint64_t permuteBytes(const Thread &thread) {
  uint64_t bytes = thread.in[0] | thread.in[1] << 32;
  uint64_t result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    unsigned selector = thread.in[2] >> (4 * i);
    uint64_t byte = bytes >> (8 * (selector & 7)) & 0xFF;
    if (selector & 8)
      byte = byte & 0x80 ? 0xFF : 0;
    result |= byte << (8 * i);
  }
  return result;
}

Model cpu::findPeerAddressModel(const Chip &chip) {
  if (!chip.has(Clusters))
    return nullptr;
  return reading([](const Thread &thread) {
    return mapToPeer(thread.in[0], thread.in[1]);
  });
}

Model cpu::findNVIDIAModel(const llvm::CallInst &call, const Chip &chip) {
  StringRef name = call.getCalledOperand()->getName();
  if (!call.getIntrinsicID() || !name.consume_front("llvm.nvvm."))
    return nullptr;
  Members members = {0, call.getIntrinsicID()};

  if (name.consume_front("read.ptx.sreg."))
    return specialRegister(name);
  if (name.consume_front("shfl.sync."))
    return shuffle(name, members);
  if (name.starts_with("vote.") && name.consume_back(".sync"))
    return vote(name.split('.').second, members);
  if (name.consume_front("match."))
    return match(name.starts_with("all"), members);
  if (name.consume_front("redux.sync.")) {
    members.operand = 1;
    if (name.starts_with("f"))
      return chip.has(FloatRedux) ? floatRedux(name, members) : nullptr;
    return chip.has(IntegerRedux) ? integerRedux(name, members) : nullptr;
  }
  if (name.consume_front("barrier.cta."))
    return barrier(name);
  if (name.consume_front("barrier.cluster."))
    return chip.has(Clusters) ? clusterBarrier(name) : nullptr;
  if (name.starts_with("mapa"))
    return findPeerAddressModel(chip);
  if (name == "bar.warp.sync")
    return members.run([](Lanes lanes) { lanes.orderMemory(); });
  if (name == "elect.sync" && chip.family == Hopper)
    return members.run([](Lanes lanes) {
      for (Thread &thread : lanes) {
        thread.out[0] = lanes.first().lane;
        thread.out[1] = &thread == &lanes.first();
      }
    });
  if (name == "activemask")
    return [](Thread &thread) {
      thread.converge([](Lanes lanes) { lanes.broadcast(lanes.mask()); });
    };
  if (name == "isspacep.global" || name == "isspacep.shared")
    return reading([space = name.ends_with("global")
                                ? Space::Global
                                : Space::Workgroup](Thread &thread) {
      return resolve(Space::Generic, thread.in[0]) == space;
    });
  if (name == "prmt")
    return reading(permuteBytes);
  if (name == "pm.event.mask")
    return [](Thread &) {};
  if (name == "nanosleep" || name.starts_with("prefetch."))
    return [](Thread &thread) { thread.interleave(); };
  return nullptr;
}
