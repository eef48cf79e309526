//===- Divergence.cpp - What visibly depends on the thread ----------------===//

#include "Support/Divergence.h"

#include "Support/Threads.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Dominance.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<Value> tile::getReceivers(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto branch = dyn_cast<BranchOpInterface>(user))
    if (auto argument =
            branch.getSuccessorBlockArgument(use.getOperandNumber()))
      return {*argument};
  auto branch = dyn_cast<RegionBranchOpInterface>(
      isa<RegionBranchTerminatorOpInterface>(user) ? user->getParentOp()
                                                   : user);
  if (!branch)
    return {};
  RegionBranchSuccessorMapping forwarded;
  branch.getSuccessorOperandInputMapping(forwarded);
  return forwarded.lookup(&use);
}

static bool isSource(Operation *op, int64_t warpSize) {
  if (isa<gpu::SubgroupIdOp>(op))
    return getKnownThreadCount(op) > warpSize;
  if (auto id = dyn_cast<gpu::ThreadIdOp>(op))
    return getKnownBlockExtent(op, id.getDimension()) != 1;
  if (auto id = dyn_cast<gpu::GlobalIdOp>(op))
    return getKnownBlockExtent(op, id.getDimension()) != 1;
  StringRef name = op->getName().getStringRef();
  if (name.consume_front("nvvm.read.ptx.sreg.tid.") ||
      name.consume_front("rocdl.workitem.id."))
    return getKnownBlockExtent(op, *gpu::symbolizeDimension(name)) != 1;
  if (name == "nvvm.read.ptx.sreg.laneid")
    return true;
  return isa<gpu::LaneIdOp, ElectOp, GroupScanOp>(op) ||
         (isa<AtomicRMWOp, AtomicCASOp>(op) && !isTileLevel(op));
}

/// Whether `op` gives threads different elements of a tile, as a load could.
static bool splitsTile(Operation *op) {
  auto split = dyn_cast<ToFragmentOp>(op);
  return split && getLayout(split.getTile().getType()).getNumThreads() > 1;
}

/// Whether `op` can make one value of many.
static bool mayUnite(Operation *op) {
  return isa<GroupReduceOp, VoteOp, BallotOp, MatchOp, ShuffleOp, SyncCountOp,
             SyncVoteOp, FromFragmentOp, CallOpInterface, gpu::AllReduceOp,
             gpu::SubgroupReduceOp, gpu::SubgroupBroadcastOp, gpu::ShuffleOp>(
             op) ||
         llvm::is_contained({"nvvm", "rocdl", "amdgpu"},
                            op->getName().getDialectNamespace());
}

Divergence::Divergence(FunctionOpInterface function, int64_t warpSize,
                       bool followsLoads)
    : followsLoads(followsLoads) {
  if (getKnownThreadCount(function) == 1)
    return;
  function.walk([&](Operation *op) {
    auto scan = dyn_cast<GroupScanOp>(op);
    if (isSource(op, warpSize) || (followsLoads && splitsTile(op)))
      mark(scan ? op->getResults().take_front(scan.getValues().size())
                : op->getResults());
  });
  while (!pending.empty())
    for (OpOperand &use : pending.pop_back_val().getUses())
      visit(use);
}

void Divergence::mark(ValueRange values) {
  for (Value value : values)
    if (!isa<TensorType>(value.getType()) && varying.insert(value).second)
      pending.push_back(value);
}

void Divergence::visit(OpOperand &use) {
  Operation *user = use.getOwner();
  if (SmallVector<Value> receivers = getReceivers(use); !receivers.empty())
    mark(receivers);
  else if (isa<BranchOpInterface>(user))
    divideBlocks(user);
  else if (isa<RegionBranchOpInterface>(user))
    divideRegions(user);
  else if (isa<RegionBranchTerminatorOpInterface>(user) &&
           !user->hasTrait<OpTrait::ReturnLike>())
    divideRegions(user->getParentOp());
  else if (!mayUnite(user) && (followsLoads || isMemoryEffectFree(user)))
    mark(user->getResults());
}

void Divergence::divideRegions(Operation *op) {
  mark(op->getResults());
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      dividers.try_emplace(&block, op);
      mark(block.getArguments());
    }
}

void Divergence::divideBlocks(Operation *branch) {
  PostDominanceInfo dominance;
  Block *start = branch->getBlock();
  SmallVector<Block *> open(branch->getSuccessors());
  // An argument varies if the paths that meet in its block bring different
  // values.
  DenseMap<Value, Value> brought;
  auto follow = [&](Operation *jump) {
    for (OpOperand &use : jump->getOpOperands())
      for (Value argument : getReceivers(use))
        if (brought.try_emplace(argument, use.get()).first->second != use.get())
          mark(argument);
  };
  follow(branch);
  while (!open.empty()) {
    Block *block = open.pop_back_val();
    if (dominance.properlyPostDominates(block, start) ||
        !dividers.try_emplace(block, branch).second)
      continue;
    follow(block->getTerminator());
    llvm::append_range(open, block->getSuccessors());
  }
}

Operation *Divergence::findDivider(Operation *op) const {
  for (; op; op = op->getParentOp())
    if (Operation *divider = dividers.lookup(op->getBlock()))
      return divider;
  return nullptr;
}
