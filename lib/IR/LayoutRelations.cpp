//===- LayoutRelations.cpp - How the layouts of an op's tiles relate ------===//

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;
using Layouts = SmallVector<Layout, 0>;

//===----------------------------------------------------------------------===//
// Ops whose other tiles lack axes of the primary one
//===----------------------------------------------------------------------===//

/// The most neighbours that one access takes: 16 bytes of the narrowest type.
constexpr int64_t kLongestRun = 16;

static Layouts restoreAxis(const Layout &layout, Type primary, unsigned axis,
                           int64_t threads) {
  int64_t extent = cast<ShapedType>(primary).getDimSize(axis);
  Layouts layouts;
  for (int64_t run = std::gcd(extent, kLongestRun); run >= 1; run /= 2)
    layouts.append(layout.insertAxis(axis, extent, run, threads));
  return layouts;
}

std::optional<Layout> BroadcastOp::deriveLayout(unsigned,
                                                const Layout &primary) {
  return primary.dropAxis(getAxis());
}

Layouts BroadcastOp::derivePrimaryLayouts(unsigned, const Layout &layout,
                                          int64_t threads) {
  return restoreAxis(layout, getType(), getAxis(), threads);
}

Type ReduceOp::getPrimaryType() { return getValues()[0].getType(); }

std::optional<Layout> ReduceOp::deriveLayout(unsigned, const Layout &primary) {
  return primary.dropAxis(*getAxis());
}

Layouts ReduceOp::derivePrimaryLayouts(unsigned, const Layout &layout,
                                       int64_t threads) {
  return restoreAxis(layout, getPrimaryType(), *getAxis(), threads);
}

Type ArgReduceOp::getPrimaryType() { return getValue().getType(); }

std::optional<Layout> ArgReduceOp::deriveLayout(unsigned,
                                                const Layout &primary) {
  return primary.dropAxis(*getAxis());
}

Layouts ArgReduceOp::derivePrimaryLayouts(unsigned, const Layout &layout,
                                          int64_t threads) {
  return restoreAxis(layout, getPrimaryType(), *getAxis(), threads);
}

/// The axis whose rows the index tile at `position` picks.
static unsigned getPickedAxis(AccessOpInterface op, unsigned position) {
  OperandRange indices = op.getIndices();
  unsigned fromEnd = indices.getBeginOperandIndex() + indices.size() - position;
  return cast<ShapedType>(op.getAccessType()).getRank() - fromEnd;
}

/// Of two axes, to keep one is to drop the other.
static Layouts restoreRows(AccessOpInterface op, unsigned position,
                           const Layout &layout, int64_t threads) {
  if (cast<ShapedType>(op.getAccessType()).getRank() != 2)
    return {};
  return restoreAxis(layout, op.getAccessType(),
                     1 - getPickedAxis(op, position), threads);
}

#define DEFINE_ACCESS_LAYOUTS(Op)                                              \
  Type Op::getPrimaryType() { return getValue().getType(); }                   \
  std::optional<Layout> Op::deriveLayout(unsigned position,                    \
                                         const Layout &primary) {              \
    return primary.keepAxis(getPickedAxis(*this, position));                   \
  }                                                                            \
  Layouts Op::derivePrimaryLayouts(unsigned position, const Layout &layout,    \
                                   int64_t threads) {                          \
    return restoreRows(*this, position, layout, threads);                      \
  }

DEFINE_ACCESS_LAYOUTS(LoadOp)
DEFINE_ACCESS_LAYOUTS(StoreOp)
DEFINE_ACCESS_LAYOUTS(AtomicLoadOp)
DEFINE_ACCESS_LAYOUTS(AtomicStoreOp)
DEFINE_ACCESS_LAYOUTS(AtomicRMWOp)
DEFINE_ACCESS_LAYOUTS(AtomicCASOp)

//===----------------------------------------------------------------------===//
// Shape ops, whose first operand may have any layout
//===----------------------------------------------------------------------===//

static Layouts listOf(std::optional<Layout> layout) {
  return layout ? Layouts{*layout} : Layouts();
}

bool ReshapeOp::isPrimary(unsigned position) { return position != 0; }
bool TransposeOp::isPrimary(unsigned position) { return position != 0; }
bool SliceOp::isPrimary(unsigned position) { return position != 0; }
bool InsertOp::isPrimary(unsigned position) { return position != 0; }
bool GatherOp::isPrimary(unsigned position) { return position != 0; }

std::optional<Layout> ReshapeOp::deriveLayout(unsigned, const Layout &primary) {
  return primary.reshape(getType().getShape(), getValue().getType().getShape());
}

Layouts ReshapeOp::derivePrimaryLayouts(unsigned, const Layout &layout,
                                        int64_t) {
  return listOf(
      layout.reshape(getValue().getType().getShape(), getType().getShape()));
}

std::optional<Layout> TransposeOp::deriveLayout(unsigned,
                                                const Layout &primary) {
  return primary.permute(invertPermutationVector(getPermutation()));
}

Layouts TransposeOp::derivePrimaryLayouts(unsigned, const Layout &layout,
                                          int64_t) {
  return {layout.permute(getPermutation())};
}

/// Applies `change` to each axis on which `part` is not all of `whole`. An
/// offset that is known only at run time counts as 0.
template <typename Op, typename Change>
static std::optional<Layout>
changeEachAxis(Op op, RankedTensorType part, RankedTensorType whole,
               std::optional<Layout> layout, Change change) {
  for (auto [axis, offset, size, step] :
       llvm::enumerate(op.getOffsets(), part.getShape(), op.getSteps()))
    if (layout && (size != whole.getDimSize(axis) || step != 1))
      layout = change(
          *layout, axis,
          AxisSlice{getConstantIntValue(offset).value_or(0), size, step});
  return layout;
}

template <typename Op>
static std::optional<Layout> slice(Op op, RankedTensorType part,
                                   RankedTensorType whole,
                                   const Layout &layout) {
  return changeEachAxis(op, part, whole, layout, std::mem_fn(&Layout::slice));
}

template <typename Op>
static std::optional<Layout> embed(Op op, RankedTensorType part,
                                   RankedTensorType whole,
                                   const Layout &layout) {
  return changeEachAxis(
      op, part, whole, layout,
      [&](const Layout &inner, unsigned axis, AxisSlice range) {
        return inner.embed(axis, range, whole.getDimSize(axis));
      });
}

std::optional<Layout> SliceOp::deriveLayout(unsigned, const Layout &primary) {
  return embed(*this, getType(), getValue().getType(), primary);
}

Layouts SliceOp::derivePrimaryLayouts(unsigned, const Layout &layout, int64_t) {
  return listOf(slice(*this, getType(), getValue().getType(), layout));
}

std::optional<Layout> InsertOp::deriveLayout(unsigned, const Layout &primary) {
  return slice(*this, getValue().getType(), getType(), primary);
}

Layouts InsertOp::derivePrimaryLayouts(unsigned, const Layout &layout,
                                       int64_t) {
  return listOf(embed(*this, getValue().getType(), getType(), layout));
}

std::optional<Layout> GatherOp::deriveLayout(unsigned, const Layout &primary) {
  return primary.resize(getAxis(), getValue().getType().getDimSize(getAxis()));
}

Layouts GatherOp::derivePrimaryLayouts(unsigned, const Layout &layout,
                                       int64_t) {
  return {layout.resize(getAxis(), getType().getDimSize(getAxis()))};
}
