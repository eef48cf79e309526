//===- AccessShape.cpp - How a tile lines up with memory ------------------===//

#include "Support/AccessShape.h"

#include "Support/TileRules.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Utils/Emitter.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

/// On an H200, rows of odd length are faster element by element if they have
/// fewer bytes than this, or give each thread fewer.
constexpr int64_t kShortestRowWithTail = 8 << 10, kLeastShareWithTail = 32;

std::optional<unsigned> AccessShape::getAxis(int64_t dimension) const {
  int64_t axis =
      dimension + tile.getRank() - static_cast<int64_t>(strides.size());
  return axis < 0 ? std::nullopt : std::optional<unsigned>(axis);
}

static Value getIndexTile(AccessOpInterface op, int64_t dimension) {
  OperandRange indices = op.getIndices();
  return !indices.empty() && isTile(indices[dimension]) ? indices[dimension]
                                                        : Value();
}

bool AccessShape::gathers(int64_t dimension) const {
  Value index = getIndexTile(op, dimension);
  return index &&
         cast<ShapedType>(index.getType()).getShape() == tile.getShape();
}

bool AccessShape::spans(int64_t dimension) const {
  std::optional<unsigned> axis = getAxis(dimension);
  return getIndexTile(op, dimension) || (axis && tile.getDimSize(*axis) > 1);
}

static std::optional<int64_t> findDenseDimension(const AccessShape &shape) {
  auto last = static_cast<int64_t>(shape.strides.size()) - 1;
  auto steps = [&](int64_t dimension) {
    return shape.spans(dimension) && !getIndexTile(shape.op, dimension);
  };
  for (int64_t dimension = last; dimension >= 0; --dimension)
    if (shape.strides[dimension] == 1 && steps(dimension))
      return dimension;
  if (last >= 0 && ShapedType::isDynamic(shape.strides[last]) && steps(last))
    return last;
  return std::nullopt;
}

AccessShape::AccessShape(AccessOpInterface op, const Chip &chip)
    : op(op), tile(cast<RankedTensorType>(op.getAccessType())), strides{1} {
  if (auto memref = dyn_cast<MemRefType>(op.getBase().getType()))
    strides = memref.getStridesAndOffset().first;
  Emitter b(op);
  elementBytes = b.bytesOf(tile.getElementType());
  std::optional<AtomicStrategy> strategy;
  if (AccessInfo info(op); info.isAtomic()) {
    strategy.emplace(chip, info, getProvedSpace(info.base));
    retries = strategy->retries();
  }
  dense = findDenseDimension(*this);
  auto last = static_cast<int64_t>(strides.size()) - 1;
  if (!dense) {
    whyScalar = last >= 0 && getIndexTile(op, last)
                    ? "each element has an index of its own"
                    : "neighbours in the tile are not neighbours in memory";
    return;
  }

  longestRun = kWidestAccess / elementBytes;
  auto limit = [&](int64_t elements, StringRef why) {
    longestRun = std::gcd(longestRun, std::max<int64_t>(elements, 1));
    if (longestRun == 1 && whyScalar.empty())
      whyScalar = why;
  };
  int64_t rowLength = tile.getDimSize(*getAxis(*dense));
  hasTail =
      !strategy && elementBytes <= 2 &&
      rowLength * elementBytes >=
          std::max(kShortestRowWithTail,
                   kLeastShareWithTail * getKnownThreadCount(op).value_or(1)) &&
      rowLength * elementBytes % 8 != 0 &&
      llvm::none_of(op.getIndices(), [](Value index) { return isTile(index); });
  if (!hasTail)
    limit(rowLength, "the tile's rows have an odd length");
  bool isAligned = op.getAlign() && dense == last;
  if (isAligned)
    limit(static_cast<int64_t>(*op.getAlign()) / elementBytes,
          "align promises no more than one element");
  for (auto [dimension, stride] : llvm::enumerate(strides))
    if (auto other = static_cast<int64_t>(dimension);
        !isAligned && !hasTail && other != dense && spans(other) &&
        ShapedType::isStatic(stride) && stride != 0)
      limit(std::abs(stride), "rows are an odd number of elements apart");

  preferredRun = longestRun;
  if (!strategy)
    return;
  if (dense != last)
    limit(1, "atomics take neighbours along the last dimension only");
  limit(strategy->choosePieceLength(longestRun),
        "the chip has no wider instruction for it");

  preferredRun = longestRun;
  auto prefer = [&](int64_t elements, StringRef why) {
    preferredRun = elements;
    if (preferredRun == 1 && whyScalar.empty())
      whyScalar = why;
  };
  // If a vector holds a zero, the IEEE add falls back to scalar atomics. Those
  // are 16 bytes apart across lanes, so they do not coalesce.
  if (strategy->getMethod(longestRun) == AtomicMethod::Guarded)
    prefer(1, "scalars keep subnormals at no cost; denormal(flush) allows "
              "vectors");
  // Only a scatter of rows costs enough to outweigh the loads in its layout.
  bool picksRows =
      llvm::any_of(op.getIndices(), [](Value index) { return isTile(index); });
  if (std::optional<int64_t> length = strategy->getShortSwapLength();
      length && picksRows)
    prefer(std::min(longestRun, *length),
           "several short swaps at once are faster than a wide one");
}
