//===- StageFactors.cpp - Putting factors in workgroup memory -------------===//
//
// Each warp needs whole rows of the left factor and whole columns of the right
// one, so most factors pass through workgroup memory:
//
//   %kt = tile.transpose %k [1, 0]
//   scf.for ... {
//     %s = tile.matmul %q, %kt, %zeros
//     %o = tile.matmul %p, %k, %sum
//
// becomes
//
//   tile.store %k, %kBuffer
//   scf.for ... {
//     tile.store %q, %qBuffer
//     %s = tile.staged_matmul %qBuffer, %kBuffer, %zeros transpose_rhs
//     %o = tile.staged_matmul %p, %kBuffer, %sum
//
// A tile is written once for all its products, transposed or not, and outside
// any loop that it does not depend on. These are ordinary stores, so
// `tile-place-barriers` orders them.
//
//===----------------------------------------------------------------------===//

#include "Layouts/Relations.h"
#include "Matmul/FactorBuffers.h"
#include "Matmul/ProductPlan.h"
#include "Matmul/Warpgroups.h"
#include "Support/PassDialects.h"
#include "Support/TileRules.h"
#include "Support/WorkgroupMemory.h"
#include "tile/IR/Walks.h"
#include "tile/Transforms/Passes.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILESTAGEFACTORS
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t kSwap[] = {1, 0};

namespace {
/// A tile or a buffer, and whether what is wanted is its transpose.
struct Oriented {
  Value value;
  bool isTransposed = false;
};

class Stager {
public:
  Stager(FunctionOpInterface function, const Chip &chip);

  void run();

private:
  Oriented stage(MatmulOp op, unsigned side);

  FunctionOpInterface function;
  SmallVector<MatmulOp> products;
  /// For each factor that needs a buffer, the tile whose buffer serves it.
  DenseMap<OpOperand *, Oriented> sources;
  /// Whether there is room for all buffers at once. If not, each product writes
  /// its own just before it runs, and the allocator lets them share bytes.
  bool keepsBuffers;
  /// Those that `wgmma` does. Their buffers hold panels.
  DenseSet<Operation *> byWarpgroups;
  /// For each tile, and whether it is in panels. A key cannot hold a `bool`.
  DenseMap<std::pair<Value, unsigned>, Oriented> buffers;
};
} // namespace

static Oriented lookThroughTransposes(Value tile) {
  bool isTransposed = false;
  while (auto transpose = tile.getDefiningOp<TransposeOp>()) {
    isTransposed ^= transpose.getPermutation()[0] != 0;
    tile = transpose.getValue();
  }
  return {tile, isTransposed};
}

/// How good `axis` is as the one that is contiguous in memory: for wide stores
/// first, and then for neighbouring lanes to write neighbours.
static std::pair<int64_t, bool> rateContiguous(const Layout &layout,
                                               unsigned axis) {
  ArrayRef<Digit> digits = layout.getDigits(axis);
  const Digit *lanes = llvm::find_if(digits, std::mem_fn(&Digit::isThread));
  return {lanes == digits.begin() ? 1 : digits[0].extent,
          lanes != digits.end() && lanes->stride == 1};
}

/// The type of `tile` as its buffer holds it, or nothing if that is its own.
static std::optional<RankedTensorType> getTransposedForBuffer(Value tile) {
  auto type = cast<RankedTensorType>(tile.getType());
  const Layout &layout = getLayout(type);
  if (rateContiguous(layout, 0) <= rateContiguous(layout, 1))
    return std::nullopt;
  return withLayout(
      RankedTensorType::get({type.getDimSize(1), type.getDimSize(0)},
                            type.getElementType()),
      layout.permute(kSwap));
}

static bool fitsPanels(Value factor) {
  Value tile = lookThroughTransposes(factor).value;
  return canWritePanels(getTransposedForBuffer(tile).value_or(
      cast<RankedTensorType>(tile.getType())));
}

Stager::Stager(FunctionOpInterface function, const Chip &chip)
    : function(function) {
  DenseSet<std::pair<Value, unsigned>> counted;
  int64_t bytes = 0;
  function.walk([&](MatmulOp op) {
    products.push_back(op);
    Product product(op, chip);
    ProductPlan plan(product, getLayout(op.getType()));
    bool inPanels = plan.suitsWarpgroups() && fitsPanels(op.getLhs()) &&
                    fitsPanels(op.getRhs());
    if (inPanels)
      byWarpgroups.insert(op);
    for (unsigned side : {0, 1}) {
      Value factor = op.getFactor(side);
      if (!inPanels &&
          plan.takesFromRegisters(side, getLayout(factor.getType())))
        continue;
      Oriented source = lookThroughTransposes(factor);
      sources[&op->getOpOperand(side)] = source;
      if (counted.insert({source.value, inPanels}).second)
        bytes += countFactorBytes(cast<RankedTensorType>(factor.getType()));
    }
  });
  keepsBuffers = bytes <= countRoomForFactors(function, chip);
}

static Oriented writeToBuffer(Emitter &b, Value tile, bool inPanels) {
  std::optional<RankedTensorType> transposed = getTransposedForBuffer(tile);
  bool isTransposed = transposed.has_value();
  if (transposed)
    tile = TransposeOp::create(b, *transposed, tile, kSwap);
  if (inPanels)
    return {writePanels(b, tile), isTransposed};
  Value buffer = allocateWorkgroupBuffer(
      b, getFactorBufferType(cast<RankedTensorType>(tile.getType())));
  StoreOp::create(b, tile, buffer, Values(2, b.index(0)), /*mask=*/Value(),
                  b.getI64IntegerAttr(kScratchAlignment), /*in_bounds=*/true);
  return {buffer, isTransposed};
}

/// A store waits for its tile's loads, and may need a barrier on either side.
/// So all that are due go together, just before the block's next product.
static Operation *findStorePlace(Value tile) {
  Operation *definition = tile.getDefiningOp();
  Operation *place =
      definition ? definition->getNextNode() : &tile.getParentBlock()->front();
  while (place->getNextNode() &&
         !anyOpOf(place, llvm::IsaPred<MatmulOp, StagedMatmulOp>))
    place = place->getNextNode();
  return place;
}

Oriented Stager::stage(MatmulOp op, unsigned side) {
  auto found = sources.find(&op->getOpOperand(side));
  if (found == sources.end())
    return {op.getFactor(side)};
  Oriented source = found->second;
  bool inPanels = byWarpgroups.contains(op);
  Oriented &buffer = buffers[{source.value, inPanels}];
  if (!buffer.value) {
    Emitter b(keepsBuffers ? findStorePlace(source.value) : op);
    b.setLoc(op.getLoc());
    buffer = writeToBuffer(b, source.value, inPanels);
  }
  return {buffer.value, buffer.isTransposed != source.isTransposed};
}

void Stager::run() {
  // One product may be another's factor, so none is replaced until all are
  // staged.
  SmallVector<Value> staged;
  for (MatmulOp op : products) {
    Emitter b(op);
    // The allocator adds barriers only where it can prove that all threads
    // come.
    if (!keepsBuffers)
      HwBarrierOp::create(b);
    Oriented lhs = stage(op, 0), rhs = stage(op, 1);
    if (!keepsBuffers)
      buffers.clear();
    staged.push_back(StagedMatmulOp::create(
        b, op.getType(), lhs.value, rhs.value, op.getInit(),
        op.getLhs().getType().getDimSize(1), lhs.isTransposed,
        rhs.isTransposed));
  }
  IRRewriter rewriter(function.getContext());
  for (auto [op, result] : llvm::zip_equal(products, staged))
    rewriter.replaceOp(op, result);
  SmallVector<Operation *> ops = getOpsInOrder(function);
  for (Operation *op : llvm::reverse(ops))
    if (isa<TransposeOp>(op) && op->use_empty())
      op->erase();
}

namespace {
struct StageFactors : tile::impl::TileStageFactorsBase<StageFactors> {
  using Base::Base;

  void runOnOperation() override {
    if (!anyOpOf(getOperation(), llvm::IsaPred<MatmulOp>))
      return markAllAnalysesPreserved();
    auto stage = [](FunctionOpInterface function, const Chip &target) {
      if (failed(verifyInferred(function)))
        return failure();
      Stager(function, target).run();
      return success();
    };
    if (failed(transformTileFunctions(getOperation(), chip, stage)))
      signalPassFailure();
  }
};
} // namespace
