//===- PieceBuilder.cpp - Loops over pieces, and ops on one piece ---------===//

#include "Pieces/PieceBuilder.h"

#include "Pieces/Axes.h"
#include "Support/PassDialects.h"
#include "Support/TileRules.h"
#include "Support/WorkgroupMemory.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;
using namespace mlir::tile;

void tile::forEachPiece(Emitter &b, const PieceShapes &shapes, Value tile,
                        std::optional<unsigned> except,
                        function_ref<void(const PieceIndex &)> body) {
  PieceIndex index(shapes.getType(tile).getRank());
  auto nest = [&](auto &inner, unsigned axis) -> void {
    if (axis == index.size())
      return body(index);
    int64_t count = shapes.countPieces(tile, axis);
    if (count == 1 || axis == except)
      return inner(inner, axis + 1);
    b.rolledLoop(count, {}, [&](Value number, ValueRange) {
      index[axis] = number;
      inner(inner, axis + 1);
      return Values();
    });
  };
  nest(nest, 0);
}

/// The piece of an operand or result that goes with a piece of the domain.
static PieceIndex project(Operation *op, unsigned position,
                          const PieceIndex &index) {
  PieceIndex own;
  for (std::optional<unsigned> along : mapAxes(op, position))
    own.push_back(along ? index[*along] : Value());
  return own;
}

Value PieceBuilder::get(Value tile, const PieceIndex &index) {
  if (!tile || !shapes.isSplit(tile))
    return tile;
  SmallVector<const void *> key =
      llvm::map_to_vector(index, [](Value one) -> const void * {
        return one.getAsOpaquePointer();
      });
  if (Value buffer = sources.kept.lookup(tile)) {
    Values &piece = computed[{tile.getAsOpaquePointer(), key}];
    if (piece.empty())
      piece = {sources.buffers.read(b, buffer, tile, index)};
    return piece[0];
  }

  auto result = cast<OpResult>(tile);
  Operation *op = result.getOwner();
  Values &pieces = computed[{op, key}];
  if (pieces.empty()) {
    PieceIndex domain(shapes.getType(getDomain(op)).getRank());
    for (auto [along, number] :
         llvm::zip_equal(mapAxes(op, op->getNumOperands()), index))
      if (along)
        domain[*along] = number;
    pieces = emit(op, domain);
  }
  return pieces[result.getResultNumber()];
}

Value PieceBuilder::getOperand(OpOperand &use, const PieceIndex &index) {
  if (!shapes.isSplit(use.get()))
    return use.get();
  return get(use.get(), project(use.getOwner(), use.getOperandNumber(), index));
}

Values PieceBuilder::getOperands(MutableOperandRange uses,
                                 const PieceIndex &index) {
  return llvm::map_to_vector(
      uses, [&](OpOperand &use) { return getOperand(use, index); });
}

void PieceBuilder::setResults(Operation *op, const PieceIndex &index,
                              ValueRange pieces) {
  for (auto [result, piece] : llvm::zip_equal(op->getResults(), pieces)) {
    if (!shapes.isSplit(result))
      result.replaceAllUsesWith(piece);
    if (result.use_empty())
      continue;
    Value buffer = sources.kept[result] = sources.buffers.allocate(result);
    unsigned position = op->getNumOperands() + result.getResultNumber();
    sources.buffers.write(b, buffer, result, project(op, position, index),
                          piece);
  }
}

Value PieceBuilder::splat(Value scalar, Type like) {
  return tensor::SplatOp::create(b, scalar,
                                 withElement(like, scalar.getType()));
}

Value PieceBuilder::iota(unsigned axis, Type like) {
  return IotaOp::create(b, withElement(like, b.getI32Type()), axis);
}

Value PieceBuilder::getStart(Value tile, const PieceIndex &index,
                             unsigned axis) {
  return index[axis] ? b.mul(index[axis], shapes.getType(tile).getDimSize(axis))
                     : b.i32(0);
}

Value PieceBuilder::getInside(Value tile, const PieceIndex &index) {
  RankedTensorType piece = shapes.getType(tile);
  Value inside;
  for (auto [axis, extent] :
       llvm::enumerate(cast<ShapedType>(tile.getType()).getShape())) {
    if (extent % piece.getDimSize(axis) == 0)
      continue;
    Value left = b.sub(b.i32(extent), getStart(tile, index, axis));
    Value coordinates = iota(axis, piece);
    inside = b.both(inside, b.lt(coordinates, splat(left, piece)));
  }
  return inside;
}

Value PieceBuilder::intersect(Value first, Value second) {
  if (!first || !second)
    return first ? first : second;
  return b.bitAnd(isTile(first) ? first : splat(first, second.getType()),
                  second);
}

/// Makes `access`, which starts where `tile` does, reach one piece of it.
void PieceBuilder::moveToPiece(AccessOpInterface access, Value tile,
                               const PieceIndex &index) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(access);
  RankedTensorType piece = shapes.getType(tile);
  int64_t elementBytes = b.bytesOf(piece.getElementType());
  auto start = [&](unsigned axis) {
    return b.zext(getStart(tile, index, axis), b.getIndexType());
  };
  unsigned next = access.getValueOperands().size();
  if (isPointer(access.getBase().getType()))
    access->setOperand(
        next, b.offsetBytes(access.getBase(), b.mul(start(0), elementBytes)));
  int64_t axis =
      piece.getRank() - static_cast<int64_t>(access.getIndices().size());
  for (Value origin : access.getIndices()) {
    ++next;
    if (axis >= 0 && index[axis] && !isTile(origin))
      access->setOperand(next, b.add(origin, start(axis)));
    ++axis;
  }

  if (Value mask = intersect(access.getMask(), getInside(tile, index)))
    access.getMaskMutable().assign(mask);
  // A row of a piece starts some whole pieces after the promised address.
  if (access.getAlign() && index.back())
    access->setAttr(
        "align",
        b.getI64IntegerAttr(static_cast<int64_t>(llvm::MinAlign(
            *access.getAlign(), piece.getShape().back() * elementBytes))));
}

Value PieceBuilder::loadConstant(arith::ConstantOp op,
                                 const PieceIndex &index) {
  auto elements = cast<DenseElementsAttr>(op.getValue());
  Value &table = sources.tables[op];
  if (!table) {
    Emitter atConstant(op);
    table = declareGlobal(
        atConstant, op->getParentOfType<FunctionOpInterface>(), "table",
        MemRefType::get(
            elements.getType().getShape(), elements.getElementType(),
            AffineMap(),
            b.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Global)),
        elements, b.bytesOf(elements.getElementType()));
  }
  auto load = LoadOp::create(b, shapes.getType(op), table,
                             Values(index.size(), b.index(0)), /*mask=*/Value(),
                             /*pad=*/Value(), /*align=*/nullptr);
  moveToPiece(load, op, index);
  return load;
}

Values PieceBuilder::emit(Operation *op, const PieceIndex &index) {
  Values operands = getOperands(MutableOperandRange(op), index);
  llvm::scope_exit restore([this, loc = b.getLoc()] { b.setLoc(loc); });
  b.setLoc(op->getLoc());
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    auto elements = cast<DenseElementsAttr>(constant.getValue());
    return {elements.isSplat()
                ? b.constant(elements.resizeSplat(shapes.getType(constant)))
                : loadConstant(constant, index)};
  }

  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  for (auto [piece, whole] :
       llvm::zip_equal(copy->getResults(), op->getResults()))
    piece.setType(shapes.getType(whole));
  if (auto access = dyn_cast<AccessOpInterface>(copy))
    moveToPiece(access, getDomain(op), index);
  if (auto local = dyn_cast<IotaOp>(copy); local && index[local.getAxis()]) {
    Value start = b.zext(getStart(getDomain(op), index, local.getAxis()),
                         local.getType().getElementType());
    return {b.add(local, splat(start, local.getType()))};
  }
  return copy->getResults();
}
