//===- Uniformity.cpp - Which threads agree on a value or a branch --------===//

#include "tile/Analysis/Uniformity.h"

#include "UniformityRules.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "tile/Analysis/MemoryEffects.h"
#include "tile/Analysis/Provenance.h"
#include "tile/IR/TileOps.h"
#include "tile/Utils/Inlining.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t kNarrowestWarp = 32, kWidestWarp = 64;

UniformityAnalysis::UniformityAnalysis(Operation *body,
                                       std::optional<int64_t> warpSize)
    : body(body),
      shape{getKnownBlockSize(body), getKnownThreadCount(body),
            warpSize.value_or(kNarrowestWarp), warpSize.value_or(kWidestWarp)},
      callSummaries(std::make_shared<CallSummaries>()) {
  if (auto launch = dyn_cast<gpu::LaunchOp>(body)) {
    raise(launch.getBody().getArguments(), Uniformity::Block);
    auto [x, y, z] = launch.getThreadIds();
    raise({x, y, z}, Uniformity::Thread);
  } else if (!isKernel(body)) {
    raise(body->getRegion(0).getArguments(), Uniformity::Unknown);
  }
  solve();
}

UniformityAnalysis::UniformityAnalysis(FunctionOpInterface callee,
                                       const Levels &arguments,
                                       const UniformityAnalysis &caller)
    : body(callee), shape(caller.shape), callSummaries(caller.callSummaries) {
  for (auto [argument, level] : llvm::zip(callee.getArguments(), arguments))
    raise(argument, level);
  solve();
}

UniformityAnalysis
UniformityAnalysis::analyzeCallee(CallOpInterface call) const {
  return {getVisibleCallee(call), getArguments(call), *this};
}

Uniformity UniformityAnalysis::get(Value value) const {
  return levels.lookup_or(value, Uniformity::Grid);
}

std::vector<Uniformity>
UniformityAnalysis::getArguments(CallOpInterface call) const {
  Levels arguments;
  for (Value argument : call.getArgOperands())
    arguments.push_back(get(argument));
  return arguments;
}

Uniformity UniformityAnalysis::getWorst(ValueRange values) const {
  Uniformity worst = Uniformity::Grid;
  for (Value value : values)
    worst = std::max(worst, get(value));
  return worst;
}

UniformityAnalysis::Control
UniformityAnalysis::getControl(Operation *op) const {
  Control worst;
  for (; op != body; op = op->getParentOp())
    if (Control own = controls.lookup(op->getBlock()); own.level > worst.level)
      worst = own;
  return worst;
}

Uniformity UniformityAnalysis::getBranching(Operation *op) const {
  Uniformity worst = Uniformity::Grid;
  for (Region &region : op->getRegions())
    for (Block &block : region)
      worst = std::max(worst, controls.lookup(&block).level);
  return worst;
}

using Writes = SmallVector<std::pair<Operation *, Value>>;

/// Each op in `body` that writes memory, with each buffer that it may write.
static Writes findWrites(Operation *body) {
  Writes found;
  UserEffectsAnalysis effects;
  body->getRegion(0).walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<gpu::LaunchOp>(op))
      return WalkResult::skip();
    for (auto [memory, writes] : effects.get(op).accesses)
      if (memory && writes)
        for (Value root : Provenance(memory).roots)
          found.emplace_back(op, root);
    return WalkResult::advance();
  });
  return found;
}

/// The constant indices at which `op` loads or stores an element of `buffer`.
static std::optional<SmallVector<int64_t>> getElement(Operation *op,
                                                      Value buffer) {
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return getConstantIntValues(getAsOpFoldResult(load.getIndices()));
  if (auto store = dyn_cast<memref::StoreOp>(op);
      store && store.getValue() != buffer)
    return getConstantIntValues(getAsOpFoldResult(store.getIndices()));
  return std::nullopt;
}

namespace {
/// A write to a thread's own memory.
struct PrivateWrite {
  Operation *op;
  Value root;
  /// The loads that may read it. Where the elements cannot be told apart, this
  /// is the buffer's address, which passes its level on to every load.
  SmallVector<Value> readers;
};
} // namespace

static SmallVector<PrivateWrite> findPrivateWrites(Operation *body) {
  SmallVector<PrivateWrite> found;
  using Loads = std::map<SmallVector<int64_t>, SmallVector<Value>>;
  auto groupLoads = [](Value buffer) -> std::optional<Loads> {
    if (!cast<MemRefType>(buffer.getType()).getLayout().isIdentity())
      return std::nullopt;
    Loads loads;
    for (Operation *user : buffer.getUsers()) {
      std::optional<SmallVector<int64_t>> element = getElement(user, buffer);
      if (!element)
        return std::nullopt;
      llvm::append_range(loads[*element], user->getResults());
    }
    return loads;
  };
  DenseMap<Value, std::optional<Loads>> buffers;
  for (auto [op, root] : findWrites(body)) {
    if (!isThreadPrivate(root))
      continue;
    auto [known, isNew] = buffers.try_emplace(root);
    if (isNew && isa<MemRefType>(root.getType()) &&
        classifyRoot(root) == RootKind::Local)
      known->second = groupLoads(root);
    found.push_back({op, root,
                     known->second ? (*known->second)[*getElement(op, root)]
                                   : SmallVector<Value>{root}});
  }
  return found;
}

void UniformityAnalysis::solve() {
  bool hasPrivateMemory =
      llvm::any_of(body->getRegion(0).getArguments(), [](Value value) {
        return isMemory(value) && isThreadPrivate(value);
      });
  worklist.clear();
  queued.clear();
  body->getRegion(0).walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<gpu::LaunchOp>(op))
      return WalkResult::skip();
    enqueue(op);
    hasPrivateMemory |= op->getNumResults() == 1 &&
                        isMemory(op->getResult(0)) &&
                        isThreadPrivate(op->getResult(0));
    return WalkResult::advance();
  });

  SmallVector<PrivateWrite> privateWrites;
  if (hasPrivateMemory)
    privateWrites = findPrivateWrites(body);

  while (!worklist.empty()) {
    for (; !worklist.empty(); worklist.pop_front()) {
      queued.erase(worklist.front());
      visit(worklist.front());
    }
    for (const PrivateWrite &write : privateWrites)
      raise(write.readers, getWritten(write.op, write.root));
  }
}

void UniformityAnalysis::enqueue(Operation *op) {
  if (queued.insert(op).second)
    worklist.push_back(op);
}

void UniformityAnalysis::visit(Operation *op) {
  bool combines = isa<GroupReduceOp, GroupScanOp, GridReduceOp, GridScanOp,
                      gpu::AllReduceOp, memref::GenericAtomicRMWOp>(op);
  if (op->hasTrait<OpTrait::IsTerminator>() ||
      (op->getNumRegions() != 0 && !combines))
    return visitControlFlow(op);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      raise(&block, {Uniformity::Unknown, op});
  if (op->getNumResults() == 0)
    return;
  if (getVisibleCallee(op)) {
    const CallSummary &summary = summarizeCall(cast<CallOpInterface>(op));
    for (auto [result, level] : llvm::zip(op->getResults(), summary.results))
      raise(result, level);
    return;
  }
  Uniformity operands = getWorst(op->getOperands());
  for (OpResult result : op->getResults())
    raise(result, inferUniformity(result, operands, *this, shape));
}

const UniformityAnalysis::CallSummary &
UniformityAnalysis::summarizeCall(CallOpInterface call) {
  FunctionOpInterface callee = getVisibleCallee(call);
  OperandRange passed = call.getArgOperands();
  auto fill = [&](Uniformity level) {
    return CallSummary{Levels(call->getNumResults(), level),
                       Levels(passed.size(), level)};
  };
  // A recursive call finds this first guess.
  auto [known, isNew] = callSummaries->try_emplace(
      {callee, getArguments(call)},
      fill(std::max(getWorst(passed), Uniformity::Unknown)));
  if (!isNew)
    return known->second;

  UniformityAnalysis inside = analyzeCallee(call);
  CallSummary summary = fill(Uniformity::Grid);
  SmallVector<Operation *> exits;
  for (Block &block : callee.getFunctionBody())
    if (Operation *exit = block.getTerminator();
        !exit->hasSuccessors() &&
        exit->getNumOperands() == call->getNumResults())
      exits.push_back(exit);
  for (Operation *exit : exits)
    for (auto [position, level] : llvm::enumerate(summary.results)) {
      Value value = exit->getOperand(position);
      level = std::max(level, inside.get(value));
      // The path to an exit matters only if the exits return different values.
      if (value != exits.front()->getOperand(position))
        level = std::max({level, inside.getControl(exit).level,
                          inside.getControl(exits.front()).level});
    }
  if (llvm::any_of(passed, isMemory))
    for (auto [op, root] : findWrites(callee))
      for (auto [level, argument] :
           llvm::zip(summary.written, callee.getArguments()))
        if (argument == root)
          level = std::max(level, inside.getWritten(op, root));
  return known->second = summary;
}

void UniformityAnalysis::visitControlFlow(Operation *op) {
  if (isa<PrivatizeOp>(op))
    return;
  // An operand is either passed on, or takes part in choosing the path.
  Uniformity choice = Uniformity::Grid;
  for (OpOperand &use : op->getOpOperands()) {
    SmallVector<Value> receivers = getReceivers(use);
    raise(receivers, get(use.get()));
    if (receivers.empty())
      choice = std::max(choice, get(use.get()));
  }
  if (op->getNumRegions() != 0) {
    bool isUnderstood = runsOneRegionOnce(op) ||
                        isa<scf::ForOp, scf::WhileOp, affine::AffineForOp>(op);
    branchRegions(op, isUnderstood ? choice
                                   : std::max(choice, Uniformity::Unknown));
  }
  if (op->getNumSuccessors() > 1)
    branchBlocks(op, choice);
  else if (isa<scf::ConditionOp>(op))
    branchRegions(op->getParentOp(), choice);
  else if (op->hasTrait<OpTrait::IsTerminator>() && !op->hasSuccessors() &&
           op->getParentOp() != body)
    raise(op->getParentOp()->getResults(),
          std::max(choice, controls.lookup(op->getBlock()).level));
}

Uniformity UniformityAnalysis::getWritten(Operation *op, Value root) {
  Uniformity worst = getControl(op).level;
  if (!getVisibleCallee(op))
    return std::max(worst, getWorst(op->getOperands()));
  auto call = cast<CallOpInterface>(op);
  for (auto [passed, level] :
       llvm::zip(call.getArgOperands(), summarizeCall(call).written))
    if (isMemory(passed) && llvm::is_contained(Provenance(passed).roots, root))
      worst = std::max(worst, level);
  return worst;
}

void UniformityAnalysis::raise(ValueRange values, Uniformity level) {
  for (Value value : values) {
    // A tile is one value for the block. The passes refuse what breaks that.
    Uniformity own = isa<TensorType>(value.getType()) || shape.threads == 1
                         ? std::min(level, Uniformity::Block)
                         : level;
    if (own <= get(value))
      continue;
    levels[value] = own;
    for (Operation *user : value.getUsers())
      if (getEnclosingBody(user) == body)
        enqueue(user);
  }
}

void UniformityAnalysis::raise(Block *block, Control control) {
  if (control.level <= controls.lookup(block).level)
    return;
  controls[block] = control;
  // Threads may leave a loop after different numbers of iterations.
  raise(block->getArguments(), control.level);
  if (block->mightHaveTerminator())
    enqueue(&block->back());
}

void UniformityAnalysis::branchRegions(Operation *op, Uniformity level) {
  raise(op->getResults(), level);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      raise(&block, {level, op});
}

void UniformityAnalysis::branchBlocks(Operation *branch, Uniformity level) {
  if (level == Uniformity::Grid)
    return;
  if (!postDominance)
    postDominance = std::make_unique<PostDominanceInfo>();
  // Where the paths meet again, an argument depends on the branch if they bring
  // different values.
  DenseMap<Value, Value> brought;
  SmallVector<Operation *> jumps = {branch};
  DenseSet<Block *> seen;
  while (!jumps.empty()) {
    Operation *jump = jumps.pop_back_val();
    for (OpOperand &use : jump->getOpOperands())
      for (Value argument : getReceivers(use))
        if (brought.try_emplace(argument, use.get()).first->second != use.get())
          raise(argument, level);
    for (Block *block : jump->getSuccessors())
      if (!postDominance->properlyPostDominates(block, branch->getBlock()) &&
          seen.insert(block).second) {
        raise(block, {level, branch});
        jumps.push_back(block->getTerminator());
      }
  }
}
