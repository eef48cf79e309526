//===- RingReduce.cpp - Block reductions that repeat in a loop ------------===//
//
// Every thread updates its lane's slot atomically, and after the barrier each
// warp reads the slots and reduces them in one instruction. That moves far less
// through workgroup memory than every thread reading every warp's total. Slots
// must start as the identity, so they form a ring that is cleared two turns
// ahead; setting it up takes a barrier, which only a loop repays.
//
//===----------------------------------------------------------------------===//

#include "Legalize/Accumulator.h"
#include "Legalize/Legalize.h"
#include "Support/Addressing.h"
#include "Support/PassDialects.h"
#include "Support/WorkgroupMemory.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

/// A turn is cleared while the next may already be written, which takes three.
/// Four makes the wrap-around a mask.
constexpr int64_t kTurns = 4;
constexpr int64_t kSlotBytes = 4;
/// One 16-byte load reads the totals of this many warps, so a ring gains
/// nothing.
constexpr int64_t kMostWarpsWithoutRing = 4;
/// Each ring takes workgroup memory, and a register for its turn.
constexpr int64_t kMostRings = 8;

static Accumulator getAccumulator(Emitter &b, GroupReduceOp op,
                                  const Chip &chip) {
  return {b,
          chip,
          {*op.getKind(), op.getNan()},
          op.getResult(0).getType(),
          /*wholeWarp=*/true};
}

/// Only integers and order keys give the same bits in any order.
static bool suitsRing(GroupReduceOp op, const Chip &chip) {
  int64_t threads = getKnownThreadCount(op).value_or(0);
  if (op.getOver() != Level::Block || !op.getKind() ||
      op.getKind() == Kind::Mul || op.getScratch() ||
      op.getStride().value_or(1) != 1 ||
      static_cast<int64_t>(op.getSize().value_or(threads)) < threads ||
      threads % chip.warpSize != 0 ||
      threads / chip.warpSize <= kMostWarpsWithoutRing || !canRunAgain(op))
    return false;
  Emitter b(op);
  SmallVector<Type> parts = getAccumulator(b, op, chip).getPartTypes();
  return parts.size() == 1 && parts[0].isInteger() && b.widthOf(parts[0]) > 1 &&
         b.widthOf(parts[0]) <= 32;
}

/// `entry` builds at the kernel's start, and `slots` points to the caller's
/// slot in the ring's first turn.
static void reduceInRing(GroupReduceOp op, Emitter &entry,
                         const Threads &threads, Value slots) {
  Emitter b(op);
  Accumulator accumulator = getAccumulator(b, op, threads.chip);
  Combining how = *accumulator.getPartCombining();
  int64_t turnBytes = threads.warpSize * kSlotBytes;
  Value identity = entry.constant(getIdentity(how, b.getI32Type()));
  entry.ifThen(entry.lt(threads.warp, kTurns), [&] {
    entry.store(identity,
                entry.offsetBytes(slots, entry.mul(threads.warp, turnBytes)),
                kSlotBytes);
  });
  // LLVM keeps the turn in a register.
  Value turn =
      memref::AllocaOp::create(entry, MemRefType::get({}, b.getI32Type()));
  memref::StoreOp::create(entry, entry.i32(0), turn);

  Value offset = memref::LoadOp::create(b, turn);
  auto ahead = [&](int64_t turns) {
    return b.rem(b.add(offset, turns * turnBytes), kTurns * turnBytes);
  };
  memref::StoreOp::create(b, ahead(1), turn);
  Value slot = b.offsetBytes(slots, offset);
  Value part = accumulator.enter(op.getValues())[0];
  HwRMWOp::create(b, how.kind, convertTerm(b, how.kind, part, b.getI32Type()),
                  slot, Order::Relaxed, Scope::Block, /*coarse_grained=*/false,
                  /*update_only=*/true);
  HwBarrierOp::create(b);
  Value total = b.load(b.getI32Type(), slot, kSlotBytes);
  b.ifThen(b.eq(threads.warp, 0), [&] {
    b.store(identity, b.offsetBytes(slots, ahead(2)), kSlotBytes);
  });
  total = HwReduxOp::create(b, how.kind, total, nullptr, Value());
  op->replaceAllUsesWith(accumulator.leave({b.zext(total, part.getType())}));
  op.erase();
}

void tile::reduceInRings(FunctionOpInterface function, const Chip &chip) {
  if (!chip.has(IntegerRedux) || !isKernel(function))
    return;
  SmallVector<GroupReduceOp> ops;
  function.walk([&](GroupReduceOp op) {
    if (ops.size() < kMostRings && suitsRing(op, chip))
      ops.push_back(op);
  });
  int64_t ringBytes = kTurns * chip.warpSize * kSlotBytes;
  int64_t bytes = ringBytes * static_cast<int64_t>(ops.size());
  if (ops.empty() || bytes > countSpareWorkgroupBytes(function, chip))
    return;

  // The entry block has no loop, so its first op is none of `ops`.
  Emitter entry(&function.front().front());
  entry.setLoc(ops[0].getLoc());
  Threads threads(entry, function, chip);
  Value buffer =
      allocateWorkgroupBuffer(entry, MemRefType::get(bytes, entry.getI8Type()));
  Value slots = entry.offsetBytes(emitOrigin(entry, buffer),
                                  entry.mul(threads.lane, kSlotBytes));
  for (GroupReduceOp op : ops) {
    reduceInRing(op, entry, threads, slots);
    slots = entry.offsetBytes(slots, ringBytes);
  }
  HwBarrierOp::create(entry);
}
