//===- TypeRules.cpp - Checks that several verifiers share ----------------===//

#include "TypeRules.h"

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "tile/IR/Combiners.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isPointer(Type type) { return isa<LLVM::LLVMPointerType>(type); }

Type tile::getI1SameShape(Type type) {
  Type i1 = IntegerType::get(type.getContext(), 1);
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(i1) : i1;
}

bool tile::isTileLevel(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

Value tile::getValueAt(Operation *op, unsigned position) {
  unsigned operands = op->getNumOperands();
  return position < operands ? op->getOperand(position)
                             : op->getResult(position - operands);
}

LogicalResult tile::verifyThreadShape(Operation *op, Type type) {
  if (!isa<ShapedType>(type))
    return success();
  auto vector = dyn_cast<VectorType>(type);
  if (!vector || vector.getRank() != 1 || vector.isScalable())
    return op->emitOpError("takes a scalar or a fixed 1-D vector, not ")
           << type;
  if (vector.getNumElements() > kMaxThreadElements)
    return op->emitOpError("has a vector of ")
           << vector.getNumElements() << " elements; the limit is "
           << kMaxThreadElements;
  return success();
}

LogicalResult tile::verifyTileShape(Operation *op, Type type) {
  auto tile = dyn_cast<RankedTensorType>(type);
  if (!tile || !tile.hasStaticShape())
    return op->emitOpError("needs a tile with a static shape, not the dynamic ")
           << type;
  if (tile.getRank() > kMaxTileRank)
    return op->emitOpError("has a tile of rank ")
           << tile.getRank() << "; the limit is " << kMaxTileRank;
  int64_t elements = 1;
  for (int64_t extent : tile.getShape()) {
    if (extent == 0)
      return op->emitOpError("has the empty tile ") << type;
    if (extent > kMaxTileElements / elements)
      return op->emitOpError("has a tile that is too large: ")
             << type << " exceeds the limit of " << kMaxTileElements
             << " elements";
    elements *= extent;
  }
  if (tile.getEncoding() && !hasLayout(tile))
    return op->emitOpError("has a tile whose encoding is not a #tile.layout: ")
           << type;
  return success();
}

LogicalResult tile::verifyMovable(Operation *op, Type element) {
  if (element.isIndex() || isPointer(element) ||
      (element.isIntOrFloat() && element.getIntOrFloatBitWidth() >= 8 &&
       element.getIntOrFloatBitWidth() <= 64))
    return success();
  return op->emitOpError("needs an element type of 8 to 64 bits, not ")
         << element;
}

bool tile::isArithmeticInteger(Type type) {
  return type.isIndex() || type.isSignlessInteger(8) ||
         type.isSignlessInteger(16) || type.isSignlessInteger(32) ||
         type.isSignlessInteger(64);
}

bool tile::isArithmeticFloat(Type type) {
  return type.isF16() || type.isBF16() || type.isF32() || type.isF64() ||
         isFloat8(type);
}

bool tile::combinesFlags(Kind kind) {
  return isBitwise(kind) || (isExtremum(kind) && kind != Kind::AbsMax);
}

/// `type` as it is spelled, without the quotes that diagnostics add.
static std::string spell(Type type) {
  std::string text;
  llvm::raw_string_ostream(text) << type;
  return text;
}

LogicalResult tile::verifyKind(Operation *op, Kind kind, Type element,
                               std::optional<NanPolicy> nan) {
  auto complain = [&] {
    return op->emitOpError() << stringifyKind(kind) << " on " << spell(element);
  };
  bool isFloat = isArithmeticFloat(element);
  bool isFlag = element.isSignlessInteger(1);
  if (!isFloat && !isArithmeticInteger(element) && !isFlag)
    return complain() << " is not supported; the element types are i1, i8, "
                         "i16, i32, i64, index, f16, bf16, f32, f64, f8E4M3FN, "
                         "f8E5M2, f8E4M3FNUZ and f8E5M2FNUZ";
  if (isFlag && !combinesFlags(kind))
    return complain() << " is not supported; i1 takes and, or, xor, min, max, "
                         "umin and umax";
  if (isFloat8(element) && isa<AtomicOpInterface>(op))
    return complain() << " is not supported; atomics do no arithmetic on 8-bit "
                         "floats";
  bool needsInteger = isBitwise(kind) || kind == Kind::UMin ||
                      kind == Kind::UMax || kind == Kind::Inc ||
                      kind == Kind::Dec;
  if (needsInteger && isFloat)
    return complain() << " needs an integer type";
  if (nan && !isFloat)
    return complain() << " takes no nan policy";
  if (!nan && isFloat && isExtremum(kind))
    return complain() << " needs nan(propagate) or nan(ignore)";
  return success();
}

LogicalResult tile::verifyMask(Operation *op, Value mask, Type valueType) {
  if (!mask || mask.getType().isSignlessInteger(1))
    return success();
  auto maskTile = dyn_cast<RankedTensorType>(mask.getType());
  auto valueTile = dyn_cast<RankedTensorType>(valueType);
  if (maskTile && valueTile && maskTile.getShape() == valueTile.getShape() &&
      maskTile.getElementType().isSignlessInteger(1))
    return verifyTileShape(op, maskTile);
  if (mask.getType() == getI1SameShape(valueType))
    return success();
  return op->emitOpError(
             "needs a mask of i1, or of i1 in the value's shape, not ")
         << mask.getType();
}

LogicalResult tile::verifyKindOrCombiner(Operation *op,
                                         std::optional<Kind> kind,
                                         std::optional<NanPolicy> nan,
                                         TypeRange valueTypes,
                                         Region &combiner) {
  if (kind.has_value() != combiner.empty())
    return op->emitOpError("needs either a kind or a combiner region");
  if (valueTypes.empty() || (kind && valueTypes.size() != 1))
    return op->emitOpError("needs one value, or with a combiner one or more");
  if (kind) {
    if (llvm::is_contained({Kind::Sub, Kind::Xchg, Kind::Inc, Kind::Dec},
                           *kind))
      return op->emitOpError("cannot use the kind ")
             << stringifyKind(*kind) << ", which is only for atomics";
    return verifyKind(op, *kind, getElementTypeOrSelf(valueTypes[0]), nan);
  }
  if (nan)
    return op->emitOpError("takes no nan policy with a combiner");
  auto shapeOf = [](Type type) -> std::optional<ArrayRef<int64_t>> {
    if (auto shaped = dyn_cast<ShapedType>(type))
      return shaped.getShape();
    return std::nullopt;
  };
  for (Type type : valueTypes) {
    if (shapeOf(type) != shapeOf(valueTypes[0]))
      return op->emitOpError("needs values of one shape");
    Type element = getElementTypeOrSelf(type);
    if (!element.isSignlessInteger(1) && failed(verifyMovable(op, element)))
      return failure();
  }
  return success();
}

LogicalResult tile::verifyResultsRepeat(Operation *op, TypeRange valueTypes,
                                        unsigned times) {
  SmallVector<Type> results;
  for (unsigned i = 0; i < times; ++i)
    llvm::append_range(results, valueTypes);
  if (!llvm::equal(op->getResultTypes(), results))
    return op->emitOpError("needs the result types ") << results;
  return success();
}

LogicalResult tile::verifyScanIdentity(Operation *op, bool needsOne,
                                       TypeRange valueTypes,
                                       TypeRange identityTypes) {
  if (!needsOne && !identityTypes.empty())
    return op->emitOpError("takes an identity only if it is exclusive and has "
                           "a combiner");
  if (needsOne && !llvm::equal(identityTypes, valueTypes))
    return op->emitOpError("is exclusive and has a combiner, so it needs "
                           "identity(...) with the values for the first rank");
  return success();
}

LogicalResult tile::verifyCombinerBody(Operation *op, TypeRange valueTypes,
                                       Region &combiner) {
  if (combiner.empty())
    return success();
  auto elements = llvm::map_to_vector(
      valueTypes, [](Type type) { return getElementTypeOrSelf(type); });
  SmallVector<Type> arguments = elements;
  llvm::append_range(arguments, elements);
  if (!llvm::equal(combiner.getArgumentTypes(), arguments))
    return op->emitOpError("needs a combiner with the arguments ") << arguments;
  auto yield = dyn_cast<YieldOp>(combiner.front().back());
  if (!yield || !llvm::equal(yield.getOperandTypes(), elements))
    return op->emitOpError("needs a combiner that ends in a tile.yield of ")
           << elements;
  WalkResult result = combiner.walk([&](Operation *inner) {
    if (mayStandInCombiner(inner))
      return WalkResult::advance();
    op->emitOpError("needs a combiner that has no tiles, and no side effects "
                    "but reads and assertions")
            .attachNote(inner->getLoc())
        << "this op cannot be in a combiner";
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

LogicalResult tile::verifyCommutative(Operation *op, std::optional<Kind> kind,
                                      bool commutative) {
  if (kind && commutative)
    return op->emitOpError("takes commutative only with a combiner; every kind "
                           "commutes");
  return success();
}

LogicalResult tile::verifyTileShapes(Operation *op) {
  for (TypeRange types :
       {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())})
    for (Type type : types)
      if (isa<TensorType>(type) && failed(verifyTileShape(op, type)))
        return failure();
  return success();
}

LogicalResult tile::verifyAxis(Operation *op, std::optional<uint64_t> axis,
                               Type type) {
  if (!axis)
    return op->emitOpError("needs axis(N)");
  int64_t rank = cast<ShapedType>(type).getRank();
  if (*axis >= static_cast<uint64_t>(rank))
    return op->emitOpError("has axis ")
           << static_cast<int64_t>(*axis) << ", but its tile has rank " << rank;
  return success();
}

LogicalResult tile::verifyDropsAxis(Operation *op, Type tile, uint64_t axis,
                                    Type line) {
  SmallVector<int64_t> shape(cast<ShapedType>(tile).getShape());
  shape.erase(shape.begin() + axis);
  if (cast<ShapedType>(line).getShape() != ArrayRef(shape))
    return op->emitOpError("needs ") << line << " to have the shape of " << tile
                                     << " without axis " << axis;
  return success();
}

LogicalResult tile::verifyResizesAxis(Operation *op, RankedTensorType tile,
                                      uint64_t axis, RankedTensorType other) {
  SmallVector<int64_t> shape(tile.getShape());
  if (other.getRank() == tile.getRank())
    shape[axis] = other.getDimSize(axis);
  if (other.getShape() != ArrayRef(shape))
    return op->emitOpError("needs ") << other << " to have the shape of "
                                     << tile << " on every axis but " << axis;
  return success();
}

LogicalResult tile::verifyPositionType(Operation *op, Type positions,
                                       int64_t extent) {
  Type position = getElementTypeOrSelf(positions);
  if (!position.isIndex() &&
      !(position.isSignlessInteger() &&
        llvm::isIntN(position.getIntOrFloatBitWidth(), extent - 1)))
    return op->emitOpError("needs a signless integer or index type that holds ")
           << extent - 1 << " for the position, not " << position;
  return success();
}

LogicalResult tile::verifySameElement(Operation *op) {
  if (getElementTypeOrSelf(op->getOperand(0)) !=
      getElementTypeOrSelf(op->getResult(0)))
    return op->emitOpError("cannot change the element type");
  return success();
}
