//===- MemoryPlan.cpp - Where a kernel's workgroup buffers go -------------===//
//
// The first of these that fits is chosen:
//
//   1. static memory, which a host can launch without asking for its size;
//   2. dynamic memory;
//   3. either, with barriers added so that more buffers share.
//
// Within each, scratch of two halves comes first, since it saves a barrier in
// every exchange.
//
//===----------------------------------------------------------------------===//

#include "Workgroup/MemoryPlan.h"

#include "Workgroup/Lifetimes.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/IR/TileOps.h"
#include "tile/Utils/DynamicMemory.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

/// A multiprocessor has 64 KiB or more, so it holds 8 blocks of this size. Up
/// to here, sharing is not worth the analysis.
constexpr int64_t kMostBytesWithoutSharing = 8 << 10;
/// LLVM orders the accesses within an arena more cautiously, so a kernel that
/// fits anyway gets one only if it saves this much.
constexpr int64_t kLeastSavedBytes = 1 << 10;

/// Outside a kernel, nothing tells which half the previous call ended on.
static const Buffer *findScratchToHalve(const Inventory &inventory) {
  for (const Buffer &buffer : inventory.buffers)
    if (buffer.isReusedScratch() && isKernel(inventory.root) &&
        inventory.root->isAncestor(buffer.values[0].getDefiningOp()))
      return &buffer;
  return nullptr;
}

/// The size of the buffers outside the arena, with the padding between them.
static int64_t countBytesOutsideArena(const Inventory &inventory,
                                      const MemoryPlan &plan) {
  SmallVector<const Buffer *> outside;
  for (const Buffer &buffer : inventory.buffers)
    if (!plan.offsets.contains(&buffer))
      outside.push_back(&buffer);
  llvm::sort(outside, [](const Buffer *a, const Buffer *b) {
    return std::pair(a->alignment, a) > std::pair(b->alignment, b);
  });
  int64_t end = 0;
  for (const Buffer *buffer : outside)
    end = llvm::alignTo(end, buffer->alignment) + plan.getBytes(*buffer);
  return end;
}

static MemoryPlan planUnshared(const Inventory &inventory,
                               const Buffer *halved) {
  MemoryPlan plan;
  plan.halved = halved;
  plan.staticBytes = countBytesOutsideArena(inventory, plan);
  return plan;
}

namespace {
class Planner {
public:
  Planner(const Inventory &inventory, const Chip &chip)
      : inventory(inventory), chip(chip), lifetimes(inventory) {}

  /// Puts the buffers that gain from it in a static arena, or all that can move
  /// in a dynamic one.
  MemoryPlan pack(const Buffer *halved, ArrayRef<Operation *> barriers,
                  bool isDynamic) const;
  /// Static if that fits, and otherwise dynamic if the chip has more of that.
  MemoryPlan pack(const Buffer *halved, ArrayRef<Operation *> barriers) const;
  /// Adds barriers, none of which can be left out. May not fit.
  MemoryPlan packWithBarriers(const Buffer *halved) const;

  bool fits(const MemoryPlan &plan) const {
    return plan.staticBytes <= chip.workgroupBytes &&
           countTotalBytes(plan) <= chip.totalWorkgroupBytes;
  }
  LogicalResult refuse(const MemoryPlan &smallest) const;

private:
  int64_t countTotalBytes(const MemoryPlan &plan) const;
  /// Gives each buffer of `order` the lowest offset that is free.
  MemoryPlan fitInOrder(MemoryPlan plan, ArrayRef<unsigned> order,
                        const Conflicts &conflicts) const;
  void dropNeedlessBarriers(MemoryPlan &plan,
                            ArrayRef<Operation *> suspects) const;

  const Inventory &inventory;
  const Chip &chip;
  Lifetimes lifetimes;
};
} // namespace

int64_t Planner::countTotalBytes(const MemoryPlan &plan) const {
  int64_t dynamicBytes = getReservedBytes(inventory.root) +
                         (plan.isArenaDynamic ? plan.arenaBytes : 0);
  if (dynamicBytes == 0)
    return plan.staticBytes;
  return llvm::alignTo(plan.staticBytes, getDynamicAlignment(chip)) +
         dynamicBytes;
}

MemoryPlan Planner::fitInOrder(MemoryPlan plan, ArrayRef<unsigned> order,
                               const Conflicts &conflicts) const {
  struct Range {
    int64_t begin, end;
    unsigned buffer;
  };
  // Sorted by `begin`.
  SmallVector<Range> placed;
  for (unsigned position : order) {
    const Buffer &buffer = inventory.buffers[position];
    int64_t offset = 0, bytes = plan.getBytes(buffer);
    for (const Range &other : placed)
      if (conflicts[position][other.buffer] && other.begin < offset + bytes)
        offset = llvm::alignTo(std::max(offset, other.end), buffer.alignment);
    placed.insert(
        llvm::partition_point(
            placed, [&](const Range &other) { return other.begin <= offset; }),
        {offset, offset + bytes, position});
    plan.offsets[&buffer] = offset;
    plan.arenaBytes = std::max(plan.arenaBytes, offset + bytes);
    plan.arenaAlignment = std::max(plan.arenaAlignment, buffer.alignment);
  }
  return plan;
}

MemoryPlan Planner::pack(const Buffer *halved, ArrayRef<Operation *> barriers,
                         bool isDynamic) const {
  MemoryPlan plan;
  plan.halved = halved;
  plan.barriers.assign(barriers);
  plan.isArenaDynamic = isDynamic;

  DenseSet<Operation *> allBarriers(llvm::from_range, barriers);
  llvm::BitVector movable(inventory.buffers.size());
  for (auto [position, buffer] : llvm::enumerate(inventory.buffers)) {
    movable[position] =
        buffer.isMovable &&
        (!isDynamic || buffer.alignment <= getDynamicAlignment(chip));
    if (buffer.isReusedScratch() && !plan.hasHalves(buffer))
      for (Value exchange : buffer.values)
        allBarriers.insert(exchange.getDefiningOp());
  }
  Conflicts conflicts = lifetimes.findConflicts(allBarriers);

  SmallVector<unsigned> order;
  for (unsigned position : movable.set_bits())
    if (isDynamic || /*canShare=*/movable.test(conflicts[position]))
      order.push_back(position);
  // The best packing is NP-hard to find. Largest first is usually close, and
  // program order suits buffers whose lifetimes nest.
  MemoryPlan inProgramOrder = fitInOrder(plan, order, conflicts);
  llvm::sort(order, [&](unsigned a, unsigned b) {
    return std::pair(-plan.getBytes(inventory.buffers[a]), a) <
           std::pair(-plan.getBytes(inventory.buffers[b]), b);
  });
  plan = fitInOrder(plan, order, conflicts);
  if (inProgramOrder.arenaBytes < plan.arenaBytes)
    plan = std::move(inProgramOrder);

  if (isDynamic && !inventory.dynamicValues.empty())
    plan.arenaBytes = llvm::alignTo(plan.arenaBytes, getDynamicAlignment(chip));
  plan.staticBytes = countBytesOutsideArena(inventory, plan);
  if (!isDynamic)
    plan.staticBytes =
        llvm::alignTo(plan.staticBytes, plan.arenaAlignment) + plan.arenaBytes;
  return plan;
}

MemoryPlan Planner::pack(const Buffer *halved,
                         ArrayRef<Operation *> barriers) const {
  MemoryPlan plan = pack(halved, barriers, /*isDynamic=*/false);
  if (fits(plan) || chip.totalWorkgroupBytes == chip.workgroupBytes)
    return plan;
  return pack(halved, barriers, /*isDynamic=*/true);
}

/// Few barriers are needed, so this tries to drop many at once.
void Planner::dropNeedlessBarriers(MemoryPlan &plan,
                                   ArrayRef<Operation *> suspects) const {
  DenseSet<Operation *> dropped(llvm::from_range, suspects);
  MemoryPlan without = pack(
      plan.halved, llvm::filter_to_vector(plan.barriers, [&](Operation *op) {
        return !dropped.contains(op);
      }));
  if (fits(without)) {
    plan = std::move(without);
  } else if (suspects.size() > 1) {
    dropNeedlessBarriers(plan, suspects.take_front(suspects.size() / 2));
    dropNeedlessBarriers(plan, suspects.drop_front(suspects.size() / 2));
  }
}

MemoryPlan Planner::packWithBarriers(const Buffer *halved) const {
  // Barriers in loops cost most, so they are the first to be dropped.
  SmallVector<Operation *> places, outsideLoops;
  for (Operation *op : lifetimes.findBarrierPlaces())
    (isInLoop(op) ? places : outsideLoops).push_back(op);
  places.append(outsideLoops);
  MemoryPlan plan = pack(halved, places);
  if (fits(plan))
    dropNeedlessBarriers(plan, places);
  return plan;
}

static InFlightDiagnostic refuseStaticBytes(const Inventory &inventory,
                                            int64_t bytes, const Chip &chip) {
  return inventory.root->emitOpError("needs ")
         << bytes << " bytes of static workgroup memory, but " << chip.name
         << " has " << chip.workgroupBytes;
}

LogicalResult Planner::refuse(const MemoryPlan &smallest) const {
  int64_t total = countTotalBytes(smallest), limit = chip.totalWorkgroupBytes;
  if (total <= limit) {
    InFlightDiagnostic error =
        refuseStaticBytes(inventory, smallest.staticBytes, chip);
    for (const Buffer &buffer : inventory.buffers)
      if (!smallest.offsets.contains(&buffer))
        error.attachNote(buffer.values[0].getLoc())
            << "this buffer cannot move to dynamic memory";
    return error;
  }

  // Blame an exchange if the user's own buffers would fit.
  const Buffer &last = inventory.buffers.back();
  if (last.kind == Buffer::Kind::Scratch && total - last.bytes <= limit) {
    Value largest = *llvm::max_element(last.values, [](Value a, Value b) {
      return a.getDefiningOp<HwScratchOp>().getBytes() <
             b.getDefiningOp<HwScratchOp>().getBytes();
    });
    return emitError(largest.getLoc())
           << "this op needs " << last.bytes
           << " bytes of scratch in workgroup memory, but only "
           << limit - (total - last.bytes) << " of the " << limit << " on "
           << chip.name << " are free";
  }
  InFlightDiagnostic error = inventory.root->emitOpError("needs ")
                             << total << " bytes of workgroup memory, but "
                             << chip.name << " has " << limit;
  for (unsigned buffer : llvm::seq<unsigned>(inventory.buffers.size()))
    if (Operation *escape = lifetimes.getEscape(buffer))
      error.attachNote(escape->getLoc())
          << "this lets a buffer's address escape, so it shares no bytes";
  return error;
}

int64_t tile::countUnsharedBytes(const Inventory &inventory) {
  return planUnshared(inventory, findScratchToHalve(inventory)).staticBytes;
}

int64_t tile::countSharedBytes(const Inventory &inventory, const Chip &chip) {
  return Planner(inventory, chip)
      .pack(/*halved=*/nullptr, {}, /*isDynamic=*/false)
      .staticBytes;
}

FailureOr<MemoryPlan> tile::planMemory(const Inventory &inventory,
                                       const Chip &chip) {
  SmallVector<const Buffer *, 2> halvings = {findScratchToHalve(inventory)};
  if (halvings[0])
    halvings.push_back(nullptr);

  MemoryPlan simplest = planUnshared(inventory, halvings[0]);
  if (!isKernel(inventory.root)) {
    if (simplest.staticBytes > chip.workgroupBytes)
      return refuseStaticBytes(inventory, simplest.staticBytes, chip);
    return simplest;
  }
  bool canGainLittle = simplest.staticBytes <= kMostBytesWithoutSharing ||
                       inventory.buffers.size() == 1;
  if (canGainLittle && simplest.staticBytes <= chip.workgroupBytes)
    return simplest;

  Planner planner(inventory, chip);
  for (const Buffer *halved : halvings) {
    MemoryPlan unshared = planUnshared(inventory, halved);
    MemoryPlan shared = planner.pack(halved, {}, /*isDynamic=*/false);
    if (planner.fits(unshared) &&
        unshared.staticBytes - shared.staticBytes < kLeastSavedBytes)
      return unshared;
    if (planner.fits(shared))
      return shared;
  }
  for (const Buffer *halved : halvings)
    if (MemoryPlan plan = planner.pack(halved, {}); planner.fits(plan))
      return plan;
  MemoryPlan plan;
  for (const Buffer *halved : halvings) {
    plan = planner.packWithBarriers(halved);
    if (planner.fits(plan))
      return plan;
  }
  return planner.refuse(plan);
}
