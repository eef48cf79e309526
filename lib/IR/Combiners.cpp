//===- Combiners.cpp - What a combiner region holds and spells ------------===//

#include "tile/IR/Combiners.h"

#include "TypeRules.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::mayStandInCombiner(Operation *op) {
  if (isTileLevel(op) || isa<PrivatizeOp>(op))
    return false;
  // Calls are let through: MLIR cannot tell whether a function has effects.
  if (isa<CallOpInterface, cf::AssertOp>(op))
    return true;
  auto declared = dyn_cast<MemoryEffectOpInterface>(op);
  if (!declared)
    return op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
  return declared.hasNoEffect() ||
         declared.onlyHasEffect<MemoryEffects::Read>();
}

namespace {
struct Spelled {
  Kind kind;
  std::optional<NanPolicy> nan = std::nullopt;
};
using MaybeSpelled = std::optional<Spelled>;
} // namespace

/// Whether `a` and `b` are the two arguments of `body`, in either order.
static bool areArguments(Value a, Value b, Block &body) {
  return a != b && llvm::is_contained(body.getArguments(), a) &&
         llvm::is_contained(body.getArguments(), b);
}

/// Matches `a < b ? a : b` and its variants. The same on floats is no kind: it
/// keeps a NaN or drops it according to its side.
static MaybeSpelled matchSelect(arith::SelectOp select, Block &body) {
  auto compare = select.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!compare || !areArguments(compare.getLhs(), compare.getRhs(), body) ||
      !areArguments(select.getTrueValue(), select.getFalseValue(), body))
    return std::nullopt;
  auto orSwapped = [&](Kind kind, Kind swapped) {
    return Spelled{select.getTrueValue() == compare.getLhs() ? kind : swapped};
  };
  using Predicate = arith::CmpIPredicate;
  switch (compare.getPredicate()) {
  case Predicate::slt:
  case Predicate::sle:
    return orSwapped(Kind::Min, Kind::Max);
  case Predicate::sgt:
  case Predicate::sge:
    return orSwapped(Kind::Max, Kind::Min);
  case Predicate::ult:
  case Predicate::ule:
    return orSwapped(Kind::UMin, Kind::UMax);
  case Predicate::ugt:
  case Predicate::uge:
    return orSwapped(Kind::UMax, Kind::UMin);
  default:
    return std::nullopt;
  }
}

/// `arith.maxnumf` leaves the order of zeros open, so that of `nan(ignore)` is
/// one that it allows.
static MaybeSpelled matchBinary(Operation *op) {
  auto is = [](Kind kind, std::optional<NanPolicy> nan = std::nullopt) {
    return [=](Operation *) { return Spelled{kind, nan}; };
  };
  return llvm::TypeSwitch<Operation *, MaybeSpelled>(op)
      .Case<arith::AddIOp, arith::AddFOp>(is(Kind::Add))
      .Case<arith::MulIOp, arith::MulFOp>(is(Kind::Mul))
      .Case<arith::MinSIOp>(is(Kind::Min))
      .Case<arith::MaxSIOp>(is(Kind::Max))
      .Case<arith::MinUIOp>(is(Kind::UMin))
      .Case<arith::MaxUIOp>(is(Kind::UMax))
      .Case<arith::AndIOp>(is(Kind::And))
      .Case<arith::OrIOp>(is(Kind::Or))
      .Case<arith::XOrIOp>(is(Kind::Xor))
      .Case<arith::MinimumFOp>(is(Kind::Min, NanPolicy::Propagate))
      .Case<arith::MaximumFOp>(is(Kind::Max, NanPolicy::Propagate))
      .Case<arith::MinNumFOp, MinimumNumOp>(is(Kind::Min, NanPolicy::Ignore))
      .Case<arith::MaxNumFOp, MaximumNumOp>(is(Kind::Max, NanPolicy::Ignore))
      .Default(std::nullopt);
}

static MaybeSpelled matchCombiner(Region &combiner) {
  if (combiner.empty() || combiner.getNumArguments() != 2)
    return std::nullopt;
  Block &body = combiner.front();
  Operation *last = body.getTerminator()->getOperand(0).getDefiningOp();
  if (!last || !llvm::all_of(
                   body, [](Operation &op) { return isMemoryEffectFree(&op); }))
    return std::nullopt;
  if (auto select = dyn_cast<arith::SelectOp>(last))
    return matchSelect(select, body);
  if (last->getNumOperands() != 2 ||
      !areArguments(last->getOperand(0), last->getOperand(1), body))
    return std::nullopt;
  return matchBinary(last);
}

/// Whether an exclusive scan by `kind` starts from `first` too.
static bool startsAlike(Kind kind, Value first) {
  if (kind == Kind::Mul)
    return matchPattern(first, m_One()) || matchPattern(first, m_OneFloat());
  return llvm::is_contained({Kind::Add, Kind::Or, Kind::Xor, Kind::UMax},
                            kind) &&
         (matchPattern(first, m_Zero()) ||
          matchPattern(first, m_PosZeroFloat()));
}

/// Whether `op` gives the same results with `kind` as with its combiner.
template <typename Op>
static bool keepsMeaning(Op op, Kind kind) {
  Type element = getElementTypeOrSelf(op.getValues()[0]);
  bool isFloat = isArithmeticFloat(element);
  if (!isFloat && !isArithmeticInteger(element) &&
      !(element.isSignlessInteger(1) && combinesFlags(kind)))
    return false;
  bool isNarrowFloat = isFloat && element.getIntOrFloatBitWidth() < 32;
  // The kind would accumulate in f32, where the combiner rounds at each step.
  if (isNarrowFloat && !isExtremum(kind))
    return false;
  if constexpr (std::is_same_v<Op, ReduceOp>) {
    // A kind adds +0 for a masked-off element, which changes a sum of -0.
    if (isFloat && kind == Kind::Add && op.getMask())
      return false;
  }
  if constexpr (llvm::is_one_of<Op, GroupReduceOp, GroupScanOp>::value) {
    // The kind may widen these, and then need more scratch than was given.
    if (isNarrowFloat && op.getScratch())
      return false;
  }
  if constexpr (llvm::is_one_of<Op, GroupScanOp, ClusterScanOp>::value)
    return !op.getExclusive() || startsAlike(kind, op.getIdentity()[0]);
  return true;
}

template <typename Op>
static LogicalResult recognizeKindOf(Op op, RewriterBase &rewriter) {
  constexpr bool kReduces =
      llvm::is_one_of<Op, ReduceOp, GroupReduceOp, ClusterReduceOp>::value;
  MaybeSpelled spelled = matchCombiner(op.getCombiner());
  if (!spelled)
    return failure();
  if (!keepsMeaning(op, spelled->kind)) {
    if constexpr (kReduces) {
      if (!op.getCommutative()) {
        rewriter.modifyOpInPlace(op, [&] { op.setCommutative(true); });
        return success();
      }
    }
    return failure();
  }
  rewriter.eraseBlock(&op.getCombiner().front());
  rewriter.modifyOpInPlace(op, [&] {
    op.setKind(spelled->kind);
    op.setNan(spelled->nan);
    if constexpr (kReduces)
      op.setCommutative(false);
    if constexpr (llvm::is_one_of<Op, GroupScanOp, ClusterScanOp>::value)
      op.getIdentityMutable().clear();
  });
  return success();
}

LogicalResult tile::recognizeKind(Operation *op, RewriterBase &rewriter) {
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case<ReduceOp, ScanOp, GroupReduceOp, GroupScanOp, ClusterReduceOp,
            ClusterScanOp>(
          [&](auto known) { return recognizeKindOf(known, rewriter); })
      .Default(failure());
}
