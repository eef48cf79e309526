//===- MultiAccessOps.cpp - A thread's share of an access -----------------===//

#include "Syntax.h"
#include "TypeRules.h"
#include "tile/IR/AccessInfo.h"

using namespace mlir;
using namespace mlir::tile;

int64_t MultiAccessOp::getOffset(size_t run, size_t dimension) {
  return cast<IntegerAttr>(cast<ArrayAttr>(getOffsets()[run])[dimension])
      .getInt();
}

static OperandRange getPart(OperandRange all, size_t part, size_t parts) {
  size_t each = all.size() / parts;
  return all.slice(part * each, each);
}

OperandRange MultiAccessOp::getRunPicks(size_t run) {
  return getPart(getPicks(), run, getNumRuns());
}

OperandRange MultiAccessOp::getRunValues(size_t run) {
  return getPart(getValues(), run, getNumRuns());
}

SmallVector<Type> MultiAccessOp::inferResults(AccessKind access, Type runType,
                                              size_t runs) {
  SmallVector<Type> types;
  if (access == AccessKind::Store || access == AccessKind::AtomicStore)
    return types;
  for (size_t run = 0; run < runs; ++run) {
    types.push_back(runType);
    if (access == AccessKind::AtomicCAS)
      types.push_back(getI1SameShape(runType));
  }
  return types;
}

void MultiAccessOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getAccess() == AccessKind::Load) {
    effects.emplace_back(MemoryEffects::Read::get(), &getBaseMutable());
  } else if (getAccess() == AccessKind::Store) {
    effects.emplace_back(MemoryEffects::Write::get(), &getBaseMutable());
  } else {
    // Like every atomic, it must not be moved, merged or dropped.
    effects.emplace_back(MemoryEffects::Read::get());
    effects.emplace_back(MemoryEffects::Write::get());
  }
}

//===----------------------------------------------------------------------===//
// Syntax
//===----------------------------------------------------------------------===//

ParseResult tile::parseWindow(OpAsmParser &parser, DenseI64ArrayAttr &window) {
  SmallVector<int64_t> extents;
  if (parser.parseDimensionList(extents, /*allowDynamic=*/true,
                                /*withTrailingX=*/false))
    return failure();
  window = parser.getBuilder().getDenseI64ArrayAttr(extents);
  return success();
}

void tile::printWindow(OpAsmPrinter &printer, Operation *,
                       DenseI64ArrayAttr window) {
  printer.printDimensionList(window.asArrayRef());
}

ParseResult tile::parseRunType(OpAsmParser &parser, TypeAttr &runType,
                               AccessKindAttr access, ArrayAttr offsets,
                               ArrayRef<ParsedOperand> values,
                               ArrayRef<ParsedOperand> masks,
                               std::optional<ParsedOperand> pad,
                               SmallVectorImpl<Type> &valueTypes,
                               SmallVectorImpl<Type> &maskTypes, Type &padType,
                               SmallVectorImpl<Type> &resultTypes) {
  Type type;
  if (parser.parseType(type))
    return failure();
  runType = TypeAttr::get(type);
  valueTypes.assign(values.size(), type);
  maskTypes.assign(masks.size(), getI1SameShape(type));
  if (pad)
    padType = getElementTypeOrSelf(type);
  resultTypes.append(
      MultiAccessOp::inferResults(access.getValue(), type, offsets.size()));
  return success();
}

//===----------------------------------------------------------------------===//
// Verifier
//===----------------------------------------------------------------------===//

static LogicalResult verifyWindow(MultiAccessOp op) {
  auto memref = dyn_cast<MemRefType>(op.getBase().getType());
  size_t rank = memref ? memref.getRank() : 1;
  ArrayRef<int64_t> window = op.getWindow();
  if (op.getIndices().size() != (memref ? rank : 0))
    return op.emitOpError("needs one index for each dimension of a memref, "
                          "and none on a pointer");
  if (window.size() != rank || op.getStarts().size() != rank)
    return op.emitOpError("needs a window and a start of ")
           << rank << " dimensions";
  if (llvm::any_of(window, [](int64_t extent) {
        return ShapedType::isStatic(extent) &&
               (extent < 1 || extent > kMaxTileElements);
      }))
    return op.emitOpError("needs a window with extents of 1 to ")
           << kMaxTileElements;
  if (op.getNumRuns() == 0)
    return op.emitOpError("needs at least one run");
  for (auto [run, offsets] : llvm::enumerate(op.getOffsets())) {
    if (cast<ArrayAttr>(offsets).size() != rank)
      return op.emitOpError("needs ") << rank << " offsets for each run";
    for (auto [dimension, extent] : llvm::enumerate(window))
      if (int64_t offset = op.getOffset(run, dimension);
          offset < 0 || offset >= (ShapedType::isStatic(extent) ? extent : 1))
        return op.emitOpError("has the offset ")
               << offset << " outside its window in dimension " << dimension;
  }
  return success();
}

static LogicalResult verifyRunLength(MultiAccessOp op) {
  auto vector = dyn_cast<VectorType>(op.getRunType());
  if (static_cast<bool>(vector) != op.getAlong().has_value())
    return op.emitOpError("needs along(N) for vectors, and only for them");
  if (!vector)
    return success();
  int64_t length = vector.getNumElements();
  if (length == 1 || !llvm::isPowerOf2_64(length))
    return op.emitOpError("needs vectors whose length is a power of two, from "
                          "2 up");
  uint64_t along = *op.getAlong();
  ArrayRef<int64_t> window = op.getWindow();
  if (along >= window.size() || ShapedType::isDynamic(window[along]))
    return op.emitOpError("needs to run along a dimension that has no picks");
  if (AccessInfo(op).isAtomic() && along + 1 != window.size())
    return op.emitOpError("needs atomics to run along the last dimension");
  if (window[along] % length != 0 ||
      llvm::any_of(llvm::seq(op.getNumRuns()), [&](size_t run) {
        return op.getOffset(run, along) % length != 0;
      }))
    return op.emitOpError("needs a window and offsets that are multiples of ")
           << length << " along dimension " << along;
  return success();
}

static size_t countValues(AccessKind access) {
  if (access == AccessKind::Load || access == AccessKind::AtomicLoad)
    return 0;
  return access == AccessKind::AtomicCAS ? 2 : 1;
}

static LogicalResult verifyRunOperands(MultiAccessOp op) {
  size_t runs = op.getNumRuns();
  Type type = op.getRunType();
  auto isList = [](ValueRange values, size_t count, Type wanted) {
    return llvm::equal(values.getTypes(), SmallVector<Type>(count, wanted));
  };
  if (size_t count = runs * countValues(op.getAccess());
      !isList(op.getValues(), count, type))
    return op.emitOpError("needs ") << count << " values of type " << type;
  if (!op.getConditions().empty() && op.getConditions().size() != runs)
    return op.emitOpError("needs one condition for each run, or none");
  if (!op.getMasks().empty() &&
      !isList(op.getMasks(), runs, getI1SameShape(type)))
    return op.emitOpError("needs one mask in the shape of each run, or none");
  size_t picked = llvm::count_if(op.getWindow(), ShapedType::isDynamic);
  if (op.getPicks().size() != runs * picked)
    return op.emitOpError("needs ") << picked << " picks for each run";
  for (size_t run = 1; run < runs; ++run)
    if (!llvm::equal(op.getRunPicks(run).getTypes(),
                     op.getRunPicks(0).getTypes()))
      return op.emitOpError("needs the picks of a dimension to have one type");
  if (op.getPad() && op.getPad().getType() != getElementTypeOrSelf(type))
    return op.emitOpError("needs a pad of the element type");
  if (!llvm::equal(op.getResultTypes(),
                   MultiAccessOp::inferResults(op.getAccess(), type, runs)))
    return op.emitOpError("needs the results of ")
           << stringifyAccessKind(op.getAccess()) << " for each run";
  return success();
}

/// Refuses a clause that the op which `op` stands for does not have.
static LogicalResult verifyClauses(MultiAccessOp op) {
  bool isLoad = op.getAccess() == AccessKind::Load;
  bool isUpdate = op.getAccess() == AccessKind::AtomicRMW;
  if (!isLoad && op.getPad())
    return op.emitOpError("takes pad only on a load");
  if (AccessInfo(op).isAtomic() && op.getNontemporal())
    return op.emitOpError("takes nontemporal only on a load or a store");
  if (op.getAbreast() &&
      (op.getAccess() != AccessKind::Store || !op.getAlong()))
    return op.emitOpError("takes abreast only on a store of vectors");
  if (!AccessInfo(op).isAtomic() && (op.getScope() || op.getCoarseGrained()))
    return op.emitOpError("takes scope and coarse_grained only on an atomic");
  if (isUpdate && !op.getKind())
    return op.emitOpError("needs kind(...) on an atomic_rmw");
  if (!isUpdate &&
      (op.getKind() || op.getNan() || op.getDenormal() || op.getObserved()))
    return op.emitOpError(
        "takes kind, nan, denormal and observed only on an atomic_rmw");
  return success();
}

LogicalResult MultiAccessOp::verify() {
  return failure(
      failed(verifyThreadShape(*this, getRunType())) ||
      failed(verifyAccessedElement(*this)) || failed(verifyWindow(*this)) ||
      failed(verifyRunLength(*this)) || failed(verifyRunOperands(*this)) ||
      failed(verifyClauses(*this)) ||
      (AccessInfo(*this).isAtomic() && failed(verifyAtomicClauses(*this))));
}
