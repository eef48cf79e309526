//===- RecognizeWindows.cpp - Index tiles that spell out an origin --------===//
//
// Kernels that were ported from Triton name each element by an index of its
// own. Such a gather cannot be wide, and tests the bounds of each element:
//
//   %at = arith.addi %splat_of_first, %iota
//   tile.load %m[%at : tensor<1024xindex>]     -->     tile.load %m[%first]
//
//===----------------------------------------------------------------------===//

#include "Support/PassDialects.h"
#include "Support/TileRules.h"
#include "mlir/IR/Matchers.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILERECOGNIZEWINDOWS
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// In a narrower type, indices could wrap round to valid ones.
constexpr unsigned kNarrowestIndex = 32;
constexpr size_t kMostTerms = 16;

namespace {
/// An index tile as a sum of tiles whose elements are all equal, and at most
/// one iota.
struct Ramp {
  /// Fails if `tile` is no such sum. `axes` are those of the whole that it has.
  LogicalResult add(Value tile, ArrayRef<int64_t> axes, bool isNegated);
  Value emitFirst(Emitter &b, Type element) const;

  SmallVector<std::pair<Value, bool>> terms;
  std::optional<int64_t> axis;
};
} // namespace

static IotaOp getIota(Value tile) {
  if (auto cast = tile.getDefiningOp<arith::IndexCastOp>())
    tile = cast.getIn();
  auto iota = tile.getDefiningOp<IotaOp>();
  return iota && Emitter(iota).widthOf(iota.getType()) >= kNarrowestIndex
             ? iota
             : nullptr;
}

LogicalResult Ramp::add(Value tile, ArrayRef<int64_t> axes, bool isNegated) {
  Operation *op = tile.getDefiningOp();
  if (APInt constant; axes.empty() || isa_and_nonnull<tensor::SplatOp>(op) ||
                      matchPattern(tile, m_ConstantInt(&constant))) {
    terms.emplace_back(tile, isNegated);
    return success(terms.size() <= kMostTerms);
  }
  if (IotaOp iota = getIota(tile))
    return success(!isNegated && !std::exchange(axis, axes[iota.getAxis()]));
  if (auto broadcast = dyn_cast_or_null<BroadcastOp>(op)) {
    SmallVector<int64_t> kept(axes);
    kept.erase(kept.begin() + broadcast.getAxis());
    return add(broadcast.getValue(), kept, isNegated);
  }
  return success(isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op) &&
                 succeeded(add(op->getOperand(0), axes, isNegated)) &&
                 succeeded(add(op->getOperand(1), axes,
                               isNegated != isa<arith::SubIOp>(op))));
}

static Value emitElementOfUniform(Emitter &b, Value tile) {
  if (auto splat = tile.getDefiningOp<tensor::SplatOp>())
    return splat.getInput();
  if (APInt value; matchPattern(tile, m_ConstantInt(&value)))
    return b.constant(b.getIntegerAttr(getElementTypeOrSelf(tile), value));
  return tensor::ExtractOp::create(b, tile, ValueRange());
}

Value Ramp::emitFirst(Emitter &b, Type element) const {
  Value first = b.zero(element);
  for (auto [tile, isNegated] : terms) {
    Value term = emitElementOfUniform(b, tile);
    first = isNegated ? b.sub(first, term) : b.add(first, term);
  }
  return b.sext(first, b.getIndexType());
}

/// `along` is the tile's axis that a scalar index here would walk, or negative.
static void replaceByOrigin(AccessOpInterface access, OpOperand &index,
                            int64_t along) {
  Value tile = index.get();
  auto type = cast<RankedTensorType>(tile.getType());
  ArrayRef<int64_t> shape = cast<ShapedType>(access.getAccessType()).getShape();
  bool gathers = type.getShape() == shape;
  Ramp ramp;
  if (failed(ramp.add(tile,
                      gathers ? llvm::to_vector(llvm::seq(type.getRank()))
                              : SmallVector<int64_t>{along},
                      /*isNegated=*/false)) ||
      (ramp.axis ? *ramp.axis != along : along >= 0 && shape[along] > 1))
    return;

  // A window goes on where narrower indices wrap and so leave the memref.
  Emitter b(access);
  unsigned width = b.widthOf(type), indexWidth = b.widthOf(b.getIndexType());
  bool mayWrap = ramp.axis && width < indexWidth && !access.getInBounds();
  if (width < kNarrowestIndex || width > indexWidth || (mayWrap && !gathers))
    return;
  index.set(ramp.emitFirst(b, type.getElementType()));
  if (!mayWrap)
    return;
  Value mask = arith::CmpIOp::create(
      b, arith::CmpIPredicate::sge, tile,
      arith::ConstantOp::create(b, type, b.getZeroAttr(type)));
  if (Value stated = access.getMask())
    mask = arith::AndIOp::create(b, stated, mask);
  access.getMaskMutable().assign(mask);
}

namespace {
struct RecognizeWindows
    : tile::impl::TileRecognizeWindowsBase<RecognizeWindows> {
  void runOnOperation() override {
    getOperation()->walk([](AccessOpInterface access) {
      auto tile = dyn_cast<RankedTensorType>(access.getAccessType());
      auto rank = static_cast<int64_t>(access.getIndices().size());
      // `align` would come to speak of other addresses.
      if (!tile || tile.getRank() > rank || hasLayout(tile) ||
          access.getAlign())
        return;
      if (Value mask = access.getMask();
          mask && (!isTile(mask) || hasLayout(mask.getType())))
        return;
      for (int64_t dimension : llvm::seq(rank))
        if (OpOperand &index = access.getIndices().getBase()[dimension];
            isTile(index.get()) && !hasLayout(index.get().getType()))
          replaceByOrigin(access, index, dimension + tile.getRank() - rank);
    });
  }
};
} // namespace
