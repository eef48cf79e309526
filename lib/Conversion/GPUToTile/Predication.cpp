//===- Predication.cpp - Reductions that only some threads reach ----------===//
//
// A reduction without `uniform` combines the threads that execute it. Neither
// vendor can do that for a block, and NVIDIA does not promise that the lanes on
// one path run together. So all threads walk the control flow around such an
// op, each with a flag that says whether it would have been there. The flag
// guards every other op, and keeps the thread's value out of the reduction.
//
//===----------------------------------------------------------------------===//

#include "GPUToTile/GPUToTile.h"
#include "GPUToTile/Structure.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "tile/Analysis/Uniformity.h"
#include "tile/Utils/Inlining.h"
#include "tile/Utils/Kernels.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tile;

using Ops = SmallVector<Operation *>;

static Ops getOps(Block *block) {
  if (!block)
    return {};
  return llvm::to_vector(llvm::make_pointer_range(block->without_terminator()));
}

static Value makeFlag(ImplicitLocOpBuilder &b, bool value) {
  return arith::ConstantIntOp::create(b, value, 1);
}

/// `condition` is poison where `active` is false, so this cannot be an `and`.
static Value both(ImplicitLocOpBuilder &b, Value active, Value condition) {
  return active
             ? arith::SelectOp::create(b, active, condition, makeFlag(b, false))
             : condition;
}

/// Runs consecutive `ops` only where `active`. Elsewhere they give poison.
static void guard(Ops ops, Value active) {
  if (!active || ops.empty())
    return;
  Operation *end = ops.back()->getNextNode();
  auto body = std::make_unique<Block>();
  // Constants stay outside, where their users can still see what they are.
  for (Operation *op : ops)
    if (!op->hasTrait<OpTrait::ConstantLike>())
      op->moveBefore(body.get(), body->end());
  if (body->empty())
    return;
  auto isOutside = [block = body.get()](OpOperand &use) {
    return !block->findAncestorOpInBlock(*use.getOwner());
  };
  SmallVector<Value> escaping;
  for (Operation &op : *body)
    for (Value result : op.getResults())
      if (llvm::any_of(result.getUses(), isOutside))
        escaping.push_back(result);

  ImplicitLocOpBuilder b(body->front().getLoc(), end);
  auto branch =
      scf::IfOp::create(b, ValueRange(escaping).getTypes(), active,
                        /*addThenBlock=*/false, /*addElseBlock=*/false);
  for (auto [inner, outer] : llvm::zip_equal(escaping, branch.getResults()))
    inner.replaceUsesWithIf(outer, isOutside);
  branch.getThenRegion().push_back(body.release());
  b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(b, escaping);
  if (escaping.empty())
    return;
  b.createBlock(&branch.getElseRegion());
  scf::YieldOp::create(b, llvm::map_to_vector(escaping, [&](Value v) -> Value {
                         return ub::PoisonOp::create(b, v.getType());
                       }));
}

namespace {
class Predication {
public:
  explicit Predication(std::optional<int64_t> warpSize) : warpSize(warpSize) {}

  LogicalResult run(Operation *root);

private:
  /// The threads that the reductions in `op`, or in what it calls, span.
  std::optional<Level> findLevel(Operation *op);
  void findReducingFunctions(Operation *root);
  LogicalResult visitEntry(Operation *entry);

  /// All threads reach `ops`, which must take effect only where `active`, or
  /// everywhere if that is null.
  LogicalResult visit(const Ops &ops, Value active);
  LogicalResult visit(Operation *op, Level level, Value active);
  LogicalResult visitIf(scf::IfOp op, Value active);
  LogicalResult visitWhile(scf::WhileOp op, Level level, Value active);
  LogicalResult visitRegion(scf::ExecuteRegionOp op, Value active);
  LogicalResult visitCall(CallOpInterface call, Value active);

  std::optional<int64_t> warpSize;
  SymbolTableCollection symbols;
  /// The control flow ops that all threads take one path through. They are
  /// found before any rewriting, and removed as they are visited.
  DenseSet<Operation *> uniformOps;
  DenseMap<Operation *, Level> reducingFunctions;
  /// Copies from before any rewriting, to inline.
  DenseMap<Operation *, OwningOpRef<Operation *>> originals;
  llvm::SetVector<Operation *> beingInlined;
  int64_t inlinedOps = 0;
};
} // namespace

std::optional<Level> Predication::findLevel(Operation *op) {
  std::optional<Level> level;
  op->walk<WalkOrder::PreOrder>([&](Operation *inner) {
    if (inner != op && isa<gpu::LaunchOp>(inner))
      return WalkResult::skip();
    std::optional<Level> own;
    if (isa<gpu::AllReduceOp, gpu::SubgroupReduceOp>(inner))
      own = isa<gpu::AllReduceOp>(inner) ? Level::Block : Level::Warp;
    else if (auto call = dyn_cast<CallOpInterface>(inner))
      if (auto callee =
              reducingFunctions.find(call.resolveCallableInTable(&symbols));
          callee != reducingFunctions.end())
        own = callee->second;
    level = std::max(level, own);
    return WalkResult::advance();
  });
  return level;
}

void Predication::findReducingFunctions(Operation *root) {
  for (bool changed = true; std::exchange(changed, false);)
    root->walk([&](FunctionOpInterface function) {
      std::optional<Level> level = findLevel(function);
      if (!level)
        return;
      auto [entry, isNew] = reducingFunctions.try_emplace(function, *level);
      changed |= isNew || entry->second != *level;
      entry->second = *level;
    });
}

LogicalResult Predication::visit(const Ops &ops, Value active) {
  Ops others;
  for (Operation *op : ops) {
    std::optional<Level> level = findLevel(op);
    if (!level || isa<gpu::LaunchOp>(op)) {
      others.push_back(op);
      continue;
    }
    guard(std::exchange(others, {}), active);
    if (failed(visit(op, *level, active)))
      return failure();
  }
  guard(others, active);
  return success();
}

LogicalResult Predication::visit(Operation *op, Level level, Value active) {
  if (isa<gpu::AllReduceOp, gpu::SubgroupReduceOp>(op))
    return convertReduction(op, active);
  if (auto call = dyn_cast<CallOpInterface>(op))
    return active ? visitCall(call, active) : success();
  if (uniformOps.erase(op) && !active)
    return success(llvm::all_of(op->getRegions(), [&](Region &region) {
      return region.empty() || succeeded(visit(getOps(&region.front()), {}));
    }));
  if (auto scope = dyn_cast<memref::AllocaScopeOp>(op))
    return visit(getOps(&scope.getBodyRegion().front()), active);
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return visitIf(branch, active);
  if (auto choice = dyn_cast<scf::IndexSwitchOp>(op))
    return visitRegion(rewriteAsIfs(choice), active);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return visitWhile(rewriteAsWhile(loop), level, active);
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return visitWhile(loop, level, active);
  if (auto region = dyn_cast<scf::ExecuteRegionOp>(op))
    return visitRegion(region, active);
  return op->emitOpError(
      "holds a reduction that some threads may not reach, which only scf.if, "
      "scf.for, scf.while and the like can; mark the reduction `uniform` if "
      "all threads do");
}

LogicalResult Predication::visitIf(scf::IfOp op, Value active) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value takesThen = both(b, active, op.getCondition());
  Value takesElse =
      arith::XOrIOp::create(b, takesThen, active ? active : makeFlag(b, true));
  Ops thenOps = getOps(op.thenBlock()), elseOps = getOps(op.elseBlock());
  for (Operation *inner : llvm::concat<Operation *>(thenOps, elseOps))
    inner->moveBefore(op);
  for (auto [i, result] : llvm::enumerate(op.getResults()))
    result.replaceAllUsesWith(
        arith::SelectOp::create(b, takesThen, op.thenYield().getOperand(i),
                                op.elseYield().getOperand(i)));
  op.erase();
  return failure(failed(visit(thenOps, takesThen)) ||
                 failed(visit(elseOps, takesElse)));
}

/// The loop runs until its last thread leaves. It also carries each thread's
/// flag, and the results of those that have left.
LogicalResult Predication::visitWhile(scf::WhileOp op, Level level,
                                      Value active) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<Value> first = {active ? active : makeFlag(b, true)};
  SmallVector<Type> types = {b.getI1Type()};
  llvm::append_range(first, op.getInits());
  for (Type type : op.getResultTypes()) {
    first.push_back(ub::PoisonOp::create(b, type));
    types.push_back(type);
  }
  auto loop = scf::WhileOp::create(b, types, first);
  loop.getBefore().takeBody(op.getBefore());
  loop.getAfter().takeBody(op.getAfter());
  op->replaceAllUsesWith(loop.getResults().drop_front());
  op.erase();

  Block *before = loop.getBeforeBody(), *after = loop.getAfterBody();
  Ops beforeOps = getOps(before), afterOps = getOps(after);
  Value entered = before->insertArgument(0U, b.getI1Type(), b.getLoc());
  scf::ConditionOp exit = loop.getConditionOp();
  b.setInsertionPoint(exit);
  Value goesOn = both(b, entered, exit.getCondition());
  Value anyGoesOn =
      level == Level::Block
          ? Value(SyncVoteOp::create(b, VoteKind::Any, goesOn))
          : Value(VoteOp::create(b, VoteKind::Any, goesOn, Value()));
  SmallVector<Value> state = {anyGoesOn, goesOn};
  for (Value result : exit.getArgs())
    state.push_back(arith::SelectOp::create(
        b, entered, result, before->addArgument(result.getType(), b.getLoc())));
  exit->setOperands(state);

  loop.getYieldOp().getResultsMutable().append(after->getArguments());
  Value stays = after->insertArgument(0U, b.getI1Type(), b.getLoc());
  loop.getYieldOp()->insertOperands(0, stays);
  return failure(failed(visit(beforeOps, entered)) ||
                 failed(visit(afterOps, stays)));
}

LogicalResult Predication::visitRegion(scf::ExecuteRegionOp op, Value active) {
  if (failed(liftBranches(op.getRegion())))
    return failure();
  Block *body = &op.getRegion().front();
  if (!isa<scf::YieldOp>(body->getTerminator()))
    return op.emitError("this never returns, so its reductions need `uniform`");
  Ops ops = getOps(body);
  for (Operation *inner : ops)
    inner->moveBefore(op);
  op->replaceAllUsesWith(body->getTerminator()->getOperands());
  op.erase();
  return visit(ops, active);
}

LogicalResult Predication::visitCall(CallOpInterface call, Value active) {
  Operation *callee = call.resolveCallableInTable(&symbols);
  if (!beingInlined.insert(callee))
    return call.emitOpError("recurses into a reduction that some threads may "
                            "not reach; mark it `uniform` if all threads do");
  auto original = cast<FunctionOpInterface>(originals[callee].get());
  original.walk([&](Operation *) { ++inlinedOps; });
  if (inlinedOps > kMaxInlinedOps)
    return call.emitOpError("would inline more than ")
           << kMaxInlinedOps
           << " ops to reach reductions that some threads may not; mark them "
              "`uniform` if all threads do";
  LogicalResult result = visitRegion(inlineAsRegion(call, original), active);
  beingInlined.pop_back();
  return result;
}

LogicalResult Predication::run(Operation *root) {
  findReducingFunctions(root);
  Ops entries;
  root->walk([&](Operation *op) {
    if (isa<gpu::LaunchOp>(op) ? findLevel(op).has_value()
                               : reducingFunctions.contains(op))
      entries.push_back(op);
  });
  // Guards would break the rules on what an affine index may be made from.
  for (Operation *entry : entries) {
    if (failed(lowerAffineOps(entry)))
      return failure();
    if (isa<FunctionOpInterface>(entry))
      originals[entry] = entry->clone();
  }
  return success(llvm::all_of(
      entries, [&](Operation *entry) { return succeeded(visitEntry(entry)); }));
}

LogicalResult Predication::visitEntry(Operation *entry) {
  Region &body = entry->getRegion(0);
  bool reducesPastBranch =
      llvm::any_of(llvm::drop_begin(body), [&](Block &block) {
        return llvm::any_of(
            block, [&](Operation &op) { return findLevel(&op).has_value(); });
      });
  if (reducesPastBranch && failed(liftBranches(body)))
    return failure();
  WalkResult lifted = body.walk([&](scf::ExecuteRegionOp op) -> WalkResult {
    return findLevel(op) ? liftBranches(op.getRegion()) : success();
  });
  if (lifted.wasInterrupted())
    return failure();

  UniformityAnalysis uniformity(entry, warpSize);
  uniformOps.clear();
  body.walk([&](Operation *op) {
    if (op->getNumRegions() != 0 && getEnclosingBody(op) == entry &&
        isProvedUniformInBlock(uniformity.getBranching(op)) && findLevel(op))
      uniformOps.insert(op);
  });
  return visit(getOps(&body.front()), /*active=*/{});
}

LogicalResult
tile::convertDivergentReductions(Operation *root,
                                 std::optional<int64_t> warpSize) {
  return Predication(warpSize).run(root);
}
