//===- Aliasing.cpp - Whether two memrefs or pointers overlap -------------===//
//
// MLIR's local alias analysis does not fit. It has no notion of iterations, so
// it lets `memref.distinct_objects` speak for values that a loop has swapped,
// and it knows neither memory spaces nor a `gpu.func`'s buffers.
//
//===----------------------------------------------------------------------===//

#include "tile/Analysis/Aliasing.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "tile/Analysis/Footprint.h"
#include "tile/Analysis/Provenance.h"
#include "tile/IR/Promises.h"
#include "tile/IR/TileOps.h"
#include "tile/Utils/Kernels.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::tile;

static bool areInDifferentSpaces(Value a, Value b) {
  Space first = getProvedSpace(a), second = getProvedSpace(b);
  return first != second && first != Space::Generic && second != Space::Generic;
}

static bool areDifferentBuffers(Value a, Value b) {
  if (areInDifferentSpaces(a, b))
    return true;
  RootKind first = classifyRoot(a), second = classifyRoot(b);
  if (isSameRoot(a, b) || first == RootKind::Opaque ||
      second == RootKind::Opaque)
    return false;
  if (first == RootKind::Argument && second == RootKind::Argument)
    return isa<MemRefType>(a.getType()) && isa<MemRefType>(b.getType()) &&
           (Promises::of(a).isDistinct || Promises::of(b).isDistinct);
  // A caller may pass a global.
  return first == RootKind::Local || second == RootKind::Local ||
         (first == RootKind::Global && second == RootKind::Global);
}

/// Whether `value` is the same throughout one call of its function.
static bool isInvariant(Value value) {
  if (Operation *op = value.getDefiningOp())
    return !isInLoop(op);
  Block *block = value.getParentBlock();
  return block->isEntryBlock() &&
         block->getParentOp() == getEnclosingBody(block->getParentOp());
}

/// Whether `a` and `b` can only come from different results of `promise`.
static bool arePromisedApart(memref::DistinctObjectsOp promise, Value a,
                             Value b, Operation *loop) {
  Provenance first(a, nullptr, promise), second(b, nullptr, promise);
  for (Value root : llvm::concat<Value>(first.roots, second.roots))
    if (root.getDefiningOp() != promise)
      return false;
  if (llvm::any_of(first.roots, [&](Value root) {
        return llvm::is_contained(second.roots, root);
      }))
    return false;
  // The promise compares the operands of one execution only. So they must never
  // change, or both values must come from the latest execution.
  bool isLocal =
      getEnclosingBody(promise)->isAncestor(a.getParentBlock()->getParentOp());
  if (isLocal && llvm::all_of(promise.getOperands(), isInvariant))
    return true;
  return !first.crossesControlFlow && !second.crossesControlFlow &&
         !(loop && loop->isAncestor(promise));
}

namespace {
/// Where a view lies within its root.
struct Placed {
  Value root;
  Footprint footprint;
};
} // namespace

/// Nothing, unless types and constants tell all of it.
static std::optional<Placed> placeInRoot(Value memory) {
  // An address that we computed stays within its memref.
  while (isa_and_nonnull<LLVM::GEPOp, LLVM::AddrSpaceCastOp, HwAddressOp>(
      memory.getDefiningOp()))
    memory = memory.getDefiningOp()->getOperand(0);
  auto type = dyn_cast<MemRefType>(memory.getType());
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (!type || !type.hasStaticShape() ||
      !type.getElementType().isIntOrIndexOrFloat() ||
      failed(type.getStridesAndOffset(strides, offset)))
    return std::nullopt;
  int64_t elementBytes = static_cast<int64_t>(llvm::PowerOf2Ceil(
      DataLayout::closest(memory.getParentBlock()->getParentOp())
          .getTypeSize(type.getElementType())));
  auto toBytes = [&](int64_t elements) {
    return ShapedType::isDynamic(elements)
               ? std::nullopt
               : llvm::checkedMul(elements, elementBytes);
  };

  // A type's offset counts from the base pointer, which of all the memref
  // dialect's views only `memref.view` moves.
  Provenance provenance(memory);
  if (provenance.roots.size() != 1 || provenance.crossesControlFlow ||
      !isInvariant(provenance.roots[0]))
    return std::nullopt;
  std::optional<int64_t> origin = toBytes(offset);
  for (Value ancestor : provenance.ancestors.getArrayRef().drop_back()) {
    Operation *op = ancestor.getDefiningOp();
    std::optional<int64_t> shift = 0;
    if (auto view = dyn_cast_or_null<memref::ViewOp>(op))
      shift = getConstantIntValue(view.getByteShift());
    if (!op || !isa<memref::MemRefDialect>(op->getDialect()) || !shift ||
        !origin)
      return std::nullopt;
    origin = llvm::checkedAdd(*origin, *shift);
  }
  if (!origin)
    return std::nullopt;
  Footprint footprint = {*origin, elementBytes, {}};
  for (auto [extent, stride] : llvm::zip_equal(type.getShape(), strides)) {
    std::optional<int64_t> bytes = toBytes(stride);
    if (!bytes)
      return std::nullopt;
    footprint.axes.push_back({extent, *bytes});
  }
  return Placed{provenance.roots[0], footprint};
}

AliasResult tile::alias(Value a, Value b, Operation *loop) {
  if (areInDifferentSpaces(a, b))
    return AliasResult::NoAlias;
  Provenance first(a), second(b);
  if (llvm::all_of(first.roots, [&](Value one) {
        return llvm::all_of(second.roots, [&](Value other) {
          return areDifferentBuffers(one, other);
        });
      }))
    return AliasResult::NoAlias;
  for (Value ancestor : first.ancestors)
    if (auto promise = ancestor.getDefiningOp<memref::DistinctObjectsOp>();
        promise && arePromisedApart(promise, a, b, loop))
      return AliasResult::NoAlias;

  std::optional<Placed> one = placeInRoot(a), other = placeInRoot(b);
  if (!one || !other || !isSameRoot(one->root, other->root))
    return AliasResult::MayAlias;
  std::optional<bool> meet = intersect(one->footprint, other->footprint);
  if (!meet)
    return AliasResult::MayAlias;
  return *meet ? AliasResult::PartialAlias : AliasResult::NoAlias;
}
