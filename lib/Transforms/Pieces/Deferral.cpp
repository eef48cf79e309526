//===- Deferral.cpp - Which ops run in their users' loops -----------------===//

#include "Pieces/Deferral.h"

#include "Pieces/Axes.h"
#include "Pieces/ProgramOrder.h"
#include "Support/PassDialects.h"
#include "Support/TileRules.h"
#include "tile/Analysis/Aliasing.h"
#include "tile/Analysis/MemoryEffects.h"
#include "tile/Analysis/Provenance.h"

using namespace mlir;
using namespace mlir::tile;

/// The longest chain of ops that several loops may each repeat. Without a
/// limit, the code would grow with the square of the kernel.
constexpr int kMaxRepeatedDepth = 12;
/// The longest chain of deferred ops, which are emitted by recursion.
constexpr int kMaxDeferredDepth = 128;

bool tile::isFoldOfPieces(Operation *op, const PieceShapes &shapes) {
  if (auto product = dyn_cast<MatmulOp>(op))
    return shapes.countPieces(product.getLhs(), 1) > 1;
  std::optional<unsigned> axis = getFoldedAxis(op);
  return axis && (shapes.countPieces(getDomain(op), *axis) > 1 ||
                  (op->getNumRegions() > 0 && !op->getRegion(0).empty()));
}

namespace {
/// The places at which memory may change.
class Writes {
public:
  explicit Writes(FunctionOpInterface function);

  /// Whether what `load` reads may change after `from`, and before `user` has
  /// taken its last piece.
  bool mayChange(LoadOp load, Operation *from, Operation *user) const;

private:
  struct Write {
    unsigned position;
    /// Null for all memory.
    Value memory;
  };

  ProgramOrder order;
  SmallVector<Write> writes;
};
} // namespace

/// Whether `op` may signal other blocks by means that we cannot see, as a
/// vendor's cluster barrier does.
static bool isOpaque(Operation *op, const UserEffects &effects) {
  if (isa_and_nonnull<TileDialect>(op->getDialect()) ||
      isa<gpu::BarrierOp, cf::AssertOp>(op) ||
      op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
    return false;
  return !isMemoryEffectFree(op) &&
         (effects.accesses.empty() || !isa<MemoryEffectOpInterface>(op));
}

Writes::Writes(FunctionOpInterface function) : order(function) {
  UserEffectsAnalysis analysis;
  function.getFunctionBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    UserEffects effects = analysis.get(op);
    // Once it has synchronised with this block, another one may write.
    if (effects.releases || effects.acquires || isOpaque(op, effects))
      writes.push_back({order.begin(op), nullptr});
    for (auto [memory, isWritten] : effects.accesses)
      if (isWritten)
        writes.push_back({order.begin(op), memory});
  });
}

/// A `tile.privatize` promises that no other buffer overlaps its memref.
static bool isPromisedApart(LoadOp load, Value written) {
  for (auto region = load->getParentOfType<PrivatizeOp>(); region;
       region = region->getParentOfType<PrivatizeOp>())
    if (region.getMemref() == written)
      return !shareRoot(load.getBase(), written);
  return false;
}

bool Writes::mayChange(LoadOp load, Operation *from, Operation *user) const {
  // A loop around the user may run any of its ops first.
  Operation *last = from->getBlock()->findAncestorOpInBlock(*user);
  if (!last)
    return true;
  bool takesItOnEntry = last == user && forwardsTiles(user);
  unsigned end = takesItOnEntry ? order.begin(last) : order.end(last);
  auto firstFrom = [&](unsigned position) {
    return llvm::partition_point(
        writes, [&](const Write &write) { return write.position < position; });
  };
  return std::any_of(
      firstFrom(order.end(from)), firstFrom(end), [&](const Write &write) {
        return !write.memory || (!isPromisedApart(load, write.memory) &&
                                 !alias(load.getBase(), write.memory).isNo());
      });
}

/// Whether `op` is cheap, and gives the same bits in every layout. A float sum
/// does not, and each loop's layout is chosen separately.
static bool isRepeatable(Operation *op) {
  return isElementwise(op) || isTileSource(op) ||
         isa<LoadOp, BroadcastOp, ReshapeOp, TransposeOp, SliceOp>(op);
}

/// Whether the user takes each piece several times, as a broadcast along a
/// split axis does.
static bool takesRepeatedly(OpOperand &use, const PieceShapes &shapes) {
  Operation *user = use.getOwner();
  if (forwardsTiles(user))
    return false;
  AxisMap map = mapAxes(user, use.getOperandNumber());
  Value domain = getDomain(user);
  return llvm::any_of(llvm::seq<unsigned>(shapes.getType(domain).getRank()),
                      [&](unsigned axis) {
                        return shapes.countPieces(domain, axis) > 1 &&
                               !llvm::is_contained(map, axis);
                      });
}

namespace {
/// What it takes to compute a piece of a deferred op.
struct Expression {
  llvm::SmallSetVector<LoadOp, 4> loads;
  int depth = 1;
};
using Expressions = DenseMap<Operation *, Expression>;
} // namespace

/// The ops that can wait until each of their users runs. Going forwards finds
/// the last op before a write, so that one result is kept and not many inputs.
static Expressions findDeferrable(ArrayRef<Operation *> ops,
                                  const Writes &writes,
                                  const PieceShapes &shapes) {
  Expressions deferrable;
  for (Operation *op : ops) {
    if (forwardsTiles(op) || isa<StoreOp, AtomicOpInterface>(op) ||
        isFoldOfPieces(op, shapes))
      continue;
    Expression whole;
    if (auto load = dyn_cast<LoadOp>(op))
      whole.loads.insert(load);
    for (Value operand : op->getOperands())
      if (auto part = deferrable.find(operand.getDefiningOp());
          part != deferrable.end()) {
        whole.loads.insert_range(part->second.loads);
        whole.depth = std::max(whole.depth, part->second.depth + 1);
      }
    auto isTooLate = [&](Operation *user) {
      return llvm::any_of(whole.loads, [&](LoadOp load) {
        return writes.mayChange(load, op, user);
      });
    };
    if (whole.depth <= kMaxDeferredDepth &&
        llvm::none_of(op->getUsers(), isTooLate))
      deferrable[op] = std::move(whole);
  }
  return deferrable;
}

DenseSet<Operation *> tile::chooseDeferredOps(FunctionOpInterface function,
                                              const PieceShapes &shapes) {
  SmallVector<Operation *> ops =
      llvm::filter_to_vector(getOpsInOrder(function),
                             [&](Operation *op) { return shapes.isSplit(op); });
  Expressions deferrable = findDeferrable(ops, Writes(function), shapes);

  // The one loop that computes each deferred op, or null if it is repeated. A
  // loop is named by its op, or by the operand of control flow that it passes.
  using Loop = llvm::PointerUnion<Operation *, OpOperand *>;
  DenseMap<Operation *, Loop> loops;
  for (Operation *op : llvm::reverse(ops)) {
    auto expression = deferrable.find(op);
    if (expression == deferrable.end())
      continue;
    SmallVector<Loop> wanted;
    for (OpOperand &use : op->getUses()) {
      Operation *user = use.getOwner();
      wanted.push_back(takesRepeatedly(use, shapes) ? Loop()
                       : forwardsTiles(user)
                           ? Loop(&use)
                           : loops.lookup_or(user, Loop(user)));
    }
    Loop only = wanted.empty()            ? Loop(op)
                : llvm::all_equal(wanted) ? wanted[0]
                                          : Loop();
    if (only ||
        (isRepeatable(op) && expression->second.depth <= kMaxRepeatedDepth))
      loops[op] = only;
  }
  return {llvm::from_range, loops.keys()};
}
