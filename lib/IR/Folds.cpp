//===- Folds.cpp - Folds and canonicalisations ----------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/CommonFolders.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "tile/IR/Combiners.h"
#include "tile/IR/TileOps.h"
#include "tile/IR/Walks.h"

using namespace mlir;
using namespace mlir::tile;

template <typename Op>
static OpFoldResult foldExtremum(Op op, typename Op::FoldAdaptor adaptor,
                                 APFloat (*pick)(const APFloat &,
                                                 const APFloat &)) {
  if (op.getLhs() == op.getRhs() ||
      matchPattern(adaptor.getRhs(), m_NaNFloat()))
    return op.getLhs();
  return constFoldBinaryOp<FloatAttr>(adaptor.getOperands(), pick);
}

OpFoldResult MaximumNumOp::fold(FoldAdaptor adaptor) {
  return foldExtremum(*this, adaptor, llvm::maximumnum);
}

OpFoldResult MinimumNumOp::fold(FoldAdaptor adaptor) {
  return foldExtremum(*this, adaptor, llvm::minimumnum);
}

OpFoldResult TruncFSatOp::fold(FoldAdaptor adaptor) {
  const llvm::fltSemantics &format =
      cast<FloatType>(getElementTypeOrSelf(getType())).getFloatSemantics();
  return constFoldCastOp<FloatAttr, FloatAttr>(
      adaptor.getOperands(), getType(), [&](APFloat value, bool &folds) {
        // The bits of a NaN are for the lowering to choose.
        folds = !value.isNaN();
        bool isNegative = value.isNegative(), losesInfo = false;
        value.convert(format, APFloat::rmNearestTiesToEven, &losesInfo);
        return value.isFinite() ? value
                                : APFloat::getLargest(format, isNegative);
      });
}

/// Drops a mask that is always on, looks through a cast that hides a memref's
/// static shape, and removes an unordered access whose mask is always off.
static LogicalResult simplifyAccess(AccessOpInterface op,
                                    PatternRewriter &rewriter) {
  Value mask = op.getMask();
  if (mask && matchPattern(mask, m_One())) {
    rewriter.modifyOpInPlace(op, [&] { op.getMaskMutable().clear(); });
    return success();
  }
  auto atomic = dyn_cast<AtomicOpInterface>(*op);
  if (mask && matchPattern(mask, m_Zero()) && op->use_empty() &&
      (!atomic || atomic.getMemoryOrder() == Order::Relaxed)) {
    rewriter.eraseOp(op);
    return success();
  }
  auto cast = op.getBase().getDefiningOp<memref::CastOp>();
  if (!cast || !memref::CastOp::canFoldIntoConsumerOp(cast) ||
      op->getParentOfType<PrivatizeOp>())
    return failure();
  rewriter.modifyOpInPlace(
      op, [&] { op->replaceUsesOfWith(cast, cast.getSource()); });
  return success();
}

LogicalResult AtomicRMWOp::canonicalize(AtomicRMWOp op,
                                        PatternRewriter &rewriter) {
  return simplifyAccess(op, rewriter);
}
LogicalResult AtomicCASOp::canonicalize(AtomicCASOp op,
                                        PatternRewriter &rewriter) {
  return simplifyAccess(op, rewriter);
}
LogicalResult AtomicLoadOp::canonicalize(AtomicLoadOp op,
                                         PatternRewriter &rewriter) {
  return simplifyAccess(op, rewriter);
}
LogicalResult AtomicStoreOp::canonicalize(AtomicStoreOp op,
                                          PatternRewriter &rewriter) {
  return simplifyAccess(op, rewriter);
}
LogicalResult LoadOp::canonicalize(LoadOp op, PatternRewriter &rewriter) {
  return simplifyAccess(op, rewriter);
}
LogicalResult StoreOp::canonicalize(StoreOp op, PatternRewriter &rewriter) {
  return simplifyAccess(op, rewriter);
}

/// For ops that declare effects only to stay in place, and order no memory.
static LogicalResult eraseIfUnused(Operation *op, PatternRewriter &rewriter) {
  if (!op->use_empty())
    return failure();
  rewriter.eraseOp(op);
  return success();
}

/// The same for a reduction or scan, unless its combiner asserts. If it stays,
/// a kind may replace the combiner.
static LogicalResult simplifyCombining(Operation *op,
                                       PatternRewriter &rewriter) {
  bool asserts = anyOpOf(op, llvm::IsaPred<cf::AssertOp>);
  if (!asserts && succeeded(eraseIfUnused(op, rewriter)))
    return success();
  return recognizeKind(op, rewriter);
}

LogicalResult GroupReduceOp::canonicalize(GroupReduceOp op,
                                          PatternRewriter &rewriter) {
  // These kinds change even a lone value.
  bool transforms = (op.getKind() && takesMagnitudes(*op.getKind())) ||
                    op.getNan() == NanPolicy::Ignore;
  if (op.getSize() != 1 || transforms)
    return simplifyCombining(op, rewriter);
  rewriter.replaceOp(op, op.getValues());
  return success();
}

LogicalResult GroupScanOp::canonicalize(GroupScanOp op,
                                        PatternRewriter &rewriter) {
  return simplifyCombining(op, rewriter);
}
LogicalResult ClusterReduceOp::canonicalize(ClusterReduceOp op,
                                            PatternRewriter &rewriter) {
  return simplifyCombining(op, rewriter);
}
LogicalResult ClusterScanOp::canonicalize(ClusterScanOp op,
                                          PatternRewriter &rewriter) {
  return simplifyCombining(op, rewriter);
}
LogicalResult ReduceOp::canonicalize(ReduceOp op, PatternRewriter &rewriter) {
  return simplifyCombining(op, rewriter);
}
LogicalResult ArgReduceOp::canonicalize(ArgReduceOp op,
                                        PatternRewriter &rewriter) {
  return eraseIfUnused(op, rewriter);
}
LogicalResult ScanOp::canonicalize(ScanOp op, PatternRewriter &rewriter) {
  return simplifyCombining(op, rewriter);
}
LogicalResult TopKOp::canonicalize(TopKOp op, PatternRewriter &rewriter) {
  return eraseIfUnused(op, rewriter);
}
LogicalResult MatmulOp::canonicalize(MatmulOp op, PatternRewriter &rewriter) {
  return eraseIfUnused(op, rewriter);
}
LogicalResult ReshapeOp::canonicalize(ReshapeOp op, PatternRewriter &rewriter) {
  return eraseIfUnused(op, rewriter);
}
LogicalResult TransposeOp::canonicalize(TransposeOp op,
                                        PatternRewriter &rewriter) {
  return eraseIfUnused(op, rewriter);
}
LogicalResult SliceOp::canonicalize(SliceOp op, PatternRewriter &rewriter) {
  return eraseIfUnused(op, rewriter);
}
LogicalResult InsertOp::canonicalize(InsertOp op, PatternRewriter &rewriter) {
  return eraseIfUnused(op, rewriter);
}
LogicalResult GatherOp::canonicalize(GatherOp op, PatternRewriter &rewriter) {
  return eraseIfUnused(op, rewriter);
}
LogicalResult ConvertLayoutOp::canonicalize(ConvertLayoutOp op,
                                            PatternRewriter &rewriter) {
  return eraseIfUnused(op, rewriter);
}

// Lanes of one mask reach the same op, so a constant predicate is every lane's.
OpFoldResult VoteOp::fold(FoldAdaptor adaptor) {
  auto predicate = dyn_cast_or_null<IntegerAttr>(adaptor.getPredicate());
  if (predicate && getKind() == VoteKind::Uniform)
    return BoolAttr::get(getContext(), true);
  return predicate;
}

OpFoldResult BallotOp::fold(FoldAdaptor adaptor) {
  if (matchPattern(adaptor.getPredicate(), m_Zero()))
    return IntegerAttr::get(getType(), 0);
  return {};
}

OpFoldResult ShuffleOp::fold(FoldAdaptor adaptor) {
  bool staysPut = getKind() != ShuffleKind::Idx &&
                  matchPattern(adaptor.getOffset(), m_Zero());
  if (staysPut || getWidth() == 1 || adaptor.getValue())
    return getValue();
  return {};
}

OpFoldResult BroadcastOp::fold(FoldAdaptor adaptor) {
  if (auto splat = dyn_cast_or_null<SplatElementsAttr>(adaptor.getValue()))
    return splat.resizeSplat(getType());
  return {};
}

OpFoldResult ReshapeOp::fold(FoldAdaptor adaptor) {
  if (getValue().getType() == getType())
    return getValue();
  if (auto elements = dyn_cast_or_null<DenseElementsAttr>(adaptor.getValue()))
    return elements.reshape(getType());
  return {};
}

OpFoldResult ConvertLayoutOp::fold(FoldAdaptor) {
  if (getValue().getType() == getType())
    return getValue();
  auto earlier = getValue().getDefiningOp<ConvertLayoutOp>();
  if (earlier && earlier.getValue().getType() == getType() &&
      hasLayout(getType()))
    return earlier.getValue();
  return {};
}

OpFoldResult FromFragmentOp::fold(FoldAdaptor) {
  auto inverse = getFragment().getDefiningOp<ToFragmentOp>();
  if (inverse && inverse.getTile().getType() == getType())
    return inverse.getTile();
  return {};
}

OpFoldResult ToFragmentOp::fold(FoldAdaptor) {
  auto inverse = getTile().getDefiningOp<FromFragmentOp>();
  if (inverse && inverse.getFragment().getType() == getType())
    return inverse.getFragment();
  return {};
}
