//===- CodeSize.cpp - Refusing code that LLVM would take minutes on -------===//

#include "Support/CodeSize.h"

#include "Support/PassDialects.h"
#include "Support/TileRules.h"
#include "Support/WorkgroupMemory.h"
#include "tile/Target/CompileSpeed.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

// The work for one element, from tile-compile's time for sm_90 with 128 to 512
// f32 in a thread. An addition took about 50 microseconds.
constexpr double kSimpleWork = 1;
constexpr double kExchangeWork = 4;
constexpr double kDivisionWork = 4;
constexpr double kAccessWork = 6;
constexpr double kMathWork = 8;
constexpr double kGroupWork = 20;
constexpr double kAtomicWork = 40;
/// For the functions that reduce their argument's range in a loop.
constexpr double kLongMathWork = 150;

/// For each of a line's results, in each round of scratch that they take. With
/// 1,024 threads, a sort of 65,536 f32 took 3 s, and one of 131,072 over 25 s.
constexpr double kSortedMoveWork = 55;

/// From about here, the time for arithmetic grows with the fourth power of the
/// share. For gfx942 a softmax took 1.6 s with 256, 9 s with 384, and over 40 s
/// with 512.
constexpr double kSpillingShare = 200;

int64_t tile::countShare(Type type, int64_t threads) {
  if (!isa<VectorType, RankedTensorType>(type) ||
      !cast<ShapedType>(type).hasStaticShape())
    return 0;
  if (hasLayout(type))
    return getLayout(type).getNumRegisters();
  // Other checks report shapes that are past all limits, with their own words.
  int64_t limit = isa<VectorType>(type) ? kMaxThreadElements : kMaxTileElements;
  int64_t elements = 1;
  for (int64_t extent : cast<ShapedType>(type).getShape())
    if (llvm::MulOverflow(elements, extent, elements) || elements > limit)
      return 0;
  return isa<VectorType>(type) ? elements
                               : llvm::divideCeilSigned(elements, threads);
}

/// A thread holds neighbours in the sorted order, so in moving them to their
/// layout, each of its registers may be written in any round.
static double getSortedMoveWork(TopKOp op) {
  auto k =
      static_cast<double>(op.getResult().getType().getDimSize(*op.getAxis()));
  // A value and a 32-bit position.
  int64_t bytes = Emitter(op).bytesOf(getElementTypeOrSelf(op.getValue())) + 4;
  double rounds = k * bytes / (2 * kScratchRoundBytes);
  return kSortedMoveWork * rounds * k /
         op.getValue().getType().getDimSize(*op.getAxis());
}

static double getElementWork(Operation *op) {
  // These only name registers, or touch a few of them.
  if (op->hasTrait<OpTrait::ConstantLike>() || forwardsTiles(op) ||
      isa<tensor::SplatOp, tensor::EmptyOp, BroadcastOp, FromFragmentOp,
          ToFragmentOp, vector::ExtractOp, vector::InsertOp,
          vector::ExtractStridedSliceOp, vector::InsertStridedSliceOp,
          vector::ShapeCastOp, vector::BroadcastOp>(op))
    return 0;
  if (isa<AtomicOpInterface>(op))
    return kAtomicWork;
  if (auto best = dyn_cast<TopKOp>(op))
    return kExchangeWork + getSortedMoveWork(best);
  if (isa<GroupReduceOp, GroupScanOp, ShuffleOp>(op))
    return kGroupWork;
  if (isa<math::SinOp, math::CosOp, math::TanOp, math::SincosOp, arith::RemFOp>(
          op))
    return kLongMathWork;
  if (isa<arith::DivFOp, arith::DivSIOp, arith::DivUIOp, arith::RemSIOp,
          arith::RemUIOp, arith::CeilDivSIOp, arith::CeilDivUIOp,
          arith::FloorDivSIOp>(op))
    return kDivisionWork;
  if (isa_and_nonnull<math::MathDialect>(op->getDialect()) &&
      !isa<math::AbsFOp, math::AbsIOp, math::FmaOp>(op))
    return kMathWork;
  if (isMemoryEffectFree(op))
    return kSimpleWork;
  return isTileLevel(op) && !isa<AccessOpInterface>(op) ? kExchangeWork
                                                        : kAccessWork;
}

namespace {
/// An op that is unrolled, and the largest tile or vector that it has.
struct Unrolled {
  Operation *op = nullptr;
  Value value;
  int64_t share = 0;
  double work = 0;
};
} // namespace

static SmallVector<Unrolled> findUnrolledOps(FunctionOpInterface function,
                                             const Chip &chip,
                                             UnrolledType typeOf) {
  int64_t threads =
      std::max<int64_t>(getKnownThreadCount(function).value_or(1), 1);
  CompileSpeed speed = getCompileSpeed(chip);
  SmallVector<Unrolled> found;
  function.walk([&](Operation *op) {
    Unrolled one;
    for (unsigned i : llvm::seq(op->getNumOperands() + op->getNumResults())) {
      Value value = getValueAt(op, i);
      if (int64_t share = countShare(typeOf(value), threads); share > one.share)
        one = {op, value, share};
    }
    if (!one.op)
      return;
    double each = getElementWork(op);
    for (Region &combiner : op->getRegions())
      if (each > 0)
        combiner.walk([&](Operation *inner) { each += getElementWork(inner); });
    auto share = static_cast<double>(one.share);
    double factor = 1 + std::pow(share / speed.doublingShare, 2);
    if (!isa<AccessOpInterface, VectorTransferOpInterface, vector::LoadOp,
             vector::StoreOp>(op))
      factor +=
          std::min(std::pow(share / kSpillingShare, 4), speed.spillFactor);
    one.work = each * share * speed.slowness * factor;
    found.push_back(one);
  });
  return found;
}

static double sumWork(ArrayRef<Unrolled> ops) {
  return llvm::sum_of(
      llvm::map_range(ops, [](const Unrolled &one) { return one.work; }), 0.0);
}

double tile::estimateWork(FunctionOpInterface function, const Chip &chip,
                          UnrolledType typeOf) {
  return sumWork(findUnrolledOps(function, chip, typeOf));
}

LogicalResult
tile::verifyCodeSize(FunctionOpInterface function, const Chip &chip,
                     UnrolledType typeOf,
                     function_ref<void(InFlightDiagnostic &, Value)> explain) {
  SmallVector<Unrolled> ops = findUnrolledOps(function, chip, typeOf);
  const Unrolled *culprit = llvm::find_if(
      ops, [](const Unrolled &one) { return one.share > kMaxThreadElements; });
  bool isTooLarge = culprit != ops.end();
  double work = sumWork(ops);
  if (!isTooLarge && work <= kMaxWork)
    return success();
  if (!isTooLarge)
    culprit = llvm::max_element(ops, [](const Unrolled &a, const Unrolled &b) {
      return a.work < b.work;
    });

  InFlightDiagnostic error = culprit->op->emitOpError();
  if (isTooLarge)
    error << "has a tile that is too large: each of "
          << getKnownThreadCount(function).value_or(1) << " threads would hold "
          << culprit->share << " elements, and the limit is "
          << kMaxThreadElements;
  else
    error << "is unrolled over " << culprit->share
          << " elements a thread, in a function that would take too long to "
             "compile: its work for "
          << chip.name << " is " << std::llround(work) << ", and the limit is "
          << std::llround(kMaxWork);
  error << (isTile(culprit->value)
                ? "; use more threads, or an scf.for over smaller tiles"
                : "; use an scf.for over shorter vectors");
  if (explain)
    explain(error, culprit->value);
  return error;
}
