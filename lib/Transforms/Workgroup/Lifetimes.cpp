//===- Lifetimes.cpp - Which workgroup buffers may share bytes ------------===//

#include "Workgroup/Lifetimes.h"

#include "Support/PassDialects.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/Analysis/Uniformity.h"
#include "tile/Utils/Inlining.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::BitVector;

/// Deeper calls are not expanded, which bounds the recursion here.
constexpr size_t kMaxCallDepth = 16;

Lifetimes::Lifetimes(const Inventory &inventory)
    : inventory(inventory), accesses(inventory) {
  collectPlaces();
  nodes.emplace_back().isBarrier = true;
  appendRegion(0, inventory.root->getRegion(0));
}

/// A barrier helps most just before a buffer's first access. That may lie in
/// code that only some threads run, so each enclosing op is a place as well.
void Lifetimes::collectPlaces() {
  DenseSet<std::pair<Block *, unsigned>> seen;
  inventory.root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<HwScratchOp>(op) || getVisibleCallee(op))
      places.insert(op);
    for (unsigned buffer : accesses.byOp.lookup(op))
      for (Operation *place = op;
           place != inventory.root &&
           seen.insert({place->getBlock(), buffer}).second;
           place = place->getParentOp())
        places.insert(place);
  });
}

SmallVector<Operation *> Lifetimes::findBarrierPlaces() const {
  UniformityAnalysis uniformity(inventory.root, /*warpSize=*/std::nullopt);
  return llvm::filter_to_vector(places, [&](Operation *op) {
    Operation *parent = op->getParentOp();
    bool takesAnyOp = isa<FunctionOpInterface, LoopLikeOpInterface>(parent) ||
                      runsOneRegionOnce(parent);
    return isa<HwScratchOp>(op) ||
           (takesAnyOp &&
            isProvedUniformInBlock(uniformity.getControl(op).level));
  });
}

//===----------------------------------------------------------------------===//
// Building the graph
//===----------------------------------------------------------------------===//

unsigned Lifetimes::append(unsigned from, Node node) {
  node.predecessors.push_back(from);
  nodes.push_back(std::move(node));
  return nodes.size() - 1;
}

unsigned Lifetimes::appendAccess(unsigned from, Operation *op) {
  Node node;
  node.accessed = accesses.byOp.lookup(op);
  return node.accessed.empty() ? from : append(from, node);
}

unsigned Lifetimes::appendOp(unsigned from, Operation *op) {
  expandedOps += !callStack.empty();
  if (places.contains(op) || isa<HwScratchOp>(op)) {
    from = append(from, {});
    nodes[from].place = op;
  }
  if (isa<gpu::BarrierOp, HwBarrierOp, SyncClusterOp, SyncCountOp, SyncVoteOp>(
          op)) {
    from = append(from, {});
    nodes[from].isBarrier = true;
    return from;
  }
  if (isa<HwAllocOp, HwScratchOp>(op)) {
    from = append(from, {});
    nodes[from].allocated = accesses.named.at(op->getResult(0));
    return from;
  }
  unsigned start = appendAccess(from, op), end = start;
  if (FunctionOpInterface callee = getVisibleCallee(op))
    end = appendCall(start, callee);
  else if (runsOneRegionOnce(op))
    end = appendBranches(start, op);
  else if (op->getNumRegions() != 0)
    end = appendLoop(start, op);
  // What an op is given stays in use across the barriers inside it.
  return end == start ? end : appendAccess(end, op);
}

unsigned Lifetimes::appendCall(unsigned from, FunctionOpInterface callee) {
  if (expandedOps < kMaxInlinedOps && callStack.size() < kMaxCallDepth &&
      !llvm::is_contained(callStack, callee)) {
    callStack.push_back(callee);
    unsigned end = appendRegion(from, callee.getFunctionBody());
    callStack.pop_back();
    return end;
  }
  // The worst case: it passes no barrier, and accesses all that callees name.
  Node node;
  for (auto [value, buffer] : accesses.named)
    if (!inventory.root->isAncestor(value.getParentBlock()->getParentOp()))
      node.accessed.push_back(buffer);
  return append(from, node);
}

unsigned Lifetimes::appendBranches(unsigned from, Operation *op) {
  Node join;
  for (Region &region : op->getRegions())
    join.predecessors.push_back(appendRegion(from, region));
  if (llvm::all_equal(join.predecessors))
    return join.predecessors[0];
  nodes.push_back(join);
  return nodes.size() - 1;
}

unsigned Lifetimes::appendLoop(unsigned from, Operation *op) {
  unsigned header = append(from, {});
  auto appendBody = [&](unsigned start, Region &region) {
    unsigned end = appendRegion(start, region);
    nodes[header].predecessors.push_back(end);
    return end;
  };
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    unsigned condition = appendRegion(header, loop.getBefore());
    appendBody(condition, loop.getAfter());
    return condition;
  }
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    unsigned end = appendBody(header, loop.getRegion());
    std::optional<APInt> trips = loop.getStaticTripCount();
    return trips && !trips->isZero() ? end : header;
  }
  // Any other op may run its regions in any order, or not at all.
  for (Region &region : op->getRegions())
    appendBody(header, region);
  return header;
}

unsigned Lifetimes::appendRegion(unsigned from, Region &region) {
  auto appendBlock = [&](unsigned end, Block &block) {
    for (Operation &op : block)
      end = appendOp(end, &op);
    return end;
  };
  if (region.empty())
    return from;
  if (region.hasOneBlock())
    return appendBlock(from, region.front());

  DenseMap<Block *, unsigned> starts;
  for (Block &block : region) {
    starts[&block] = nodes.size();
    nodes.emplace_back();
  }
  nodes[starts[&region.front()]].predecessors.push_back(from);
  Node exit;
  for (Block &block : region) {
    unsigned end = appendBlock(starts[&block], block);
    for (Block *next : block.getSuccessors())
      nodes[starts[next]].predecessors.push_back(end);
    if (block.hasNoSuccessors())
      exit.predecessors.push_back(end);
  }
  nodes.push_back(exit);
  return nodes.size() - 1;
}

//===----------------------------------------------------------------------===//
// Solving it
//===----------------------------------------------------------------------===//

SmallVector<BitVector>
Lifetimes::propagate(Direction direction,
                     function_ref<void(const Node &, BitVector &)> stop) const {
  SmallVector<SmallVector<unsigned, 2>> next(nodes.size());
  for (auto [position, node] : llvm::enumerate(nodes))
    for (unsigned predecessor : node.predecessors) {
      if (direction == Direction::Forward)
        next[predecessor].push_back(position);
      else
        next[position].push_back(predecessor);
    }

  SmallVector<BitVector> arriving(nodes.size(),
                                  BitVector(inventory.buffers.size()));
  // The last is taken first, so this starts in the order of the flow.
  llvm::SetVector<unsigned> worklist;
  for (unsigned i : llvm::seq<unsigned>(nodes.size()))
    worklist.insert(direction == Direction::Forward ? nodes.size() - 1 - i : i);
  while (!worklist.empty()) {
    unsigned position = worklist.pop_back_val();
    BitVector leaving = arriving[position];
    stop(nodes[position], leaving);
    for (unsigned buffer : nodes[position].accessed)
      leaving.set(buffer);
    for (unsigned neighbour : next[position])
      if (leaving.test(arriving[neighbour])) {
        arriving[neighbour] |= leaving;
        worklist.insert(neighbour);
      }
  }
  return arriving;
}

Conflicts
Lifetimes::findConflicts(const DenseSet<Operation *> &barriers) const {
  auto startsPhase = [&](const Node &node) {
    return node.isBarrier || (node.place && barriers.contains(node.place));
  };
  auto stopAtBarrier = [&](const Node &node, BitVector &buffers) {
    if (startsPhase(node))
      buffers.reset();
  };
  auto stopAtAllocation = [](const Node &node, BitVector &buffers) {
    if (node.allocated)
      buffers.reset(*node.allocated);
  };
  auto inPhase = propagate(Direction::Backward, stopAtBarrier);
  auto usedLater = propagate(Direction::Backward, stopAtAllocation);
  auto usedEarlier = propagate(Direction::Forward, stopAtAllocation);

  size_t count = inventory.buffers.size();
  BitVector escaped(count);
  for (unsigned buffer : llvm::seq<unsigned>(count))
    escaped[buffer] = getEscape(buffer) != nullptr;
  Conflicts conflicts(count, escaped);
  for (unsigned buffer : llvm::seq<unsigned>(count)) {
    conflicts[buffer].set(buffer);
    if (escaped[buffer])
      conflicts[buffer].set();
  }
  for (auto [position, node] : llvm::enumerate(nodes)) {
    if (!startsPhase(node))
      continue;
    BitVector occupied = usedEarlier[position];
    occupied &= usedLater[position];
    occupied |= inPhase[position];
    for (unsigned buffer : occupied.set_bits())
      conflicts[buffer] |= occupied;
  }
  return conflicts;
}
