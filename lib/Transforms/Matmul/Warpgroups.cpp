//===- Warpgroups.cpp - Products by `wgmma` -------------------------------===//

#include "Matmul/Warpgroups.h"

#include "Matmul/FactorReader.h"
#include "Support/Addressing.h"
#include "Support/WorkgroupMemory.h"

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t kPanelWidth = 8, kPanelRowBytes = 16;

/// The type of `matrix` as rows of panels, or null if that moves elements.
static RankedTensorType splitColumns(RankedTensorType matrix) {
  int64_t shape[] = {matrix.getDimSize(0), matrix.getDimSize(1) / kPanelWidth,
                     kPanelWidth};
  std::optional<Layout> layout =
      getLayout(matrix).reshape(matrix.getShape(), shape);
  return layout
             ? withLayout(RankedTensorType::get(shape, matrix.getElementType()),
                          *layout)
             : nullptr;
}

bool tile::canWritePanels(RankedTensorType matrix) {
  return splitColumns(matrix) != nullptr;
}

Value tile::writePanels(Emitter &b, Value matrix) {
  RankedTensorType split =
      splitColumns(cast<RankedTensorType>(matrix.getType()));
  int64_t rows = split.getDimSize(0), panels = split.getDimSize(1);
  Type element = split.getElementType();
  constexpr int64_t kPanelsFirst[] = {1, 0, 2};
  Value tile = TransposeOp::create(
      b,
      withLayout(RankedTensorType::get({panels, rows, kPanelWidth}, element),
                 getLayout(split).permute(kPanelsFirst)),
      ReshapeOp::create(b, split, matrix), kPanelsFirst);
  Value buffer = allocateWorkgroupBuffer(
      b, MemRefType::get({panels, rows + 1, kPanelWidth}, element));
  StoreOp::create(b, tile, buffer, Values(3, b.index(0)), /*mask=*/Value(),
                  b.getI64IntegerAttr(kPanelRowBytes), /*in_bounds=*/true);
  HwFactorFenceOp::create(b);
  return buffer;
}

namespace {
/// One side of a product, in its buffer.
struct Panels {
  Panels(Emitter &b, StagedMatmulOp op, unsigned side);

  Value origin;
  /// Whether a row of a panel runs along the side's own axis.
  bool isTransposed;
  /// The bytes from one 8x8 matrix to the next, along each axis.
  int64_t ownStride, depthStride;
};
} // namespace

Panels::Panels(Emitter &b, StagedMatmulOp op, unsigned side)
    : origin(emitOrigin(b, op.getFactor(side))),
      isTransposed(side == 0 ? op.getTransposeLhs() : !op.getTransposeRhs()),
      ownStride(kPanelWidth * kPanelRowBytes),
      depthStride(cast<MemRefType>(op.getFactor(side).getType()).getDimSize(1) *
                  kPanelRowBytes) {
  if (isTransposed)
    std::swap(ownStride, depthStride);
}

Registers tile::multiplyByWarpgroups(Emitter &b, StagedMatmulOp op,
                                     const ProductPlan &plan, Registers sums) {
  ThreadShare share(b, op, op.getType());
  RegisterMap registers = mapRegisters(plan.result);
  Panels lhs(b, op, 0), rhs(b, op, 1);
  // The start of the warpgroup's first thread, which the others share.
  auto locate = [&](const Panels &panels, unsigned side, int64_t offset) {
    Values corners;
    for (int64_t first = 0; first < share.threads; first += kWarpgroupThreads)
      corners.push_back(b.i32((share.start(side, first) + offset) /
                              kPanelWidth * panels.ownStride));
    return b.offsetBytes(
        panels.origin,
        b.pick(b.div(share.getThreadRank(), kWarpgroupThreads), corners));
  };

  // Warpgroups that share rows take panels of columns in turn, so that one's
  // own panels lie `spacing` apart.
  ArrayRef<int64_t> columns = plan.repeats[1];
  int64_t spacing = columns.size() > 1 ? columns[1] / kPanelWidth : 1;
  const Layout &accumulator = plan.fragments.result;
  for (int64_t row : plan.repeats[0]) {
    RegisterList own;
    for (int64_t column : columns)
      for (int64_t reg : llvm::seq(accumulator.getNumRegisters())) {
        auto [down, along] = getOffsets(accumulator, reg);
        own.push_back(registers.at({row + down, column + along}));
      }
    Value init = b.concat(gather(sums, own));
    Value left = locate(lhs, 0, row), right = locate(rhs, 1, 0);
    Value product = HwWarpgroupMmaOp::create(
        b, init, left, right, plan.product.factorElement, plan.product.depth,
        ArrayRef<int64_t>{lhs.ownStride, lhs.depthStride},
        ArrayRef<int64_t>{spacing * rhs.ownStride, rhs.depthStride},
        lhs.isTransposed, rhs.isTransposed);
    for (auto [reg, sum] : llvm::zip_equal(own, b.elements(product)))
      sums[reg] = sum;
  }
  return sums;
}
