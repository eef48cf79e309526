//===- Contraction.cpp - Linalg's matrix products as tile.matmul ----------===//
//
// This goes by an op's maps and body, so it serves `linalg.matmul`, its
// transposed forms, `linalg.contract` and their generic spellings alike. Each
// loop is one of the product's rows, columns or depth, and several of a kind
// are merged.
//
//===----------------------------------------------------------------------===//

#include "TensorToTile.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

/// `value` before any of `arith`'s casts.
static Value skipCasts(Value value) {
  while (Operation *op = value.getDefiningOp()) {
    if (!isa<CastOpInterface>(op) ||
        !isa<arith::ArithDialect>(op->getDialect()))
      break;
    value = op->getOperand(0);
  }
  return value;
}

static bool isProductElement(Type type) {
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type) ||
         isFloat8(type) ||
         (type.isSignlessInteger() &&
          llvm::is_contained({8U, 16U, 32U, 64U},
                             type.getIntOrFloatBitWidth()));
}

/// The two factors, if all that `body` does is `sum + cast(lhs) * cast(rhs)`.
static std::optional<std::array<Value, 2>> matchMultiplyAdd(Block &body) {
  Value sum = body.getArgument(2);
  Operation *add = body.getTerminator()->getOperand(0).getDefiningOp();
  if (!isa_and_nonnull<arith::AddFOp, arith::AddIOp>(add) ||
      !llvm::is_contained(add->getOperands(), sum) ||
      !isProductElement(sum.getType()) ||
      !llvm::all_of(body.without_terminator(),
                    [](Operation &op) { return isMemoryEffectFree(&op); }))
    return std::nullopt;
  Operation *multiply =
      add->getOperand(add->getOperand(0) == sum ? 1 : 0).getDefiningOp();
  if (!isa_and_nonnull<arith::MulFOp, arith::MulIOp>(multiply))
    return std::nullopt;
  for (unsigned first : {0, 1}) {
    std::array factors = {multiply->getOperand(first),
                          multiply->getOperand(1 - first)};
    if (skipCasts(factors[0]) == body.getArgument(0) &&
        skipCasts(factors[1]) == body.getArgument(1))
      return factors;
  }
  return std::nullopt;
}

static Value changeElement(ImplicitLocOpBuilder &b, Value tile, Type element) {
  auto from = cast<RankedTensorType>(tile.getType());
  Type to = from.clone(element);
  if (from == to)
    return tile;
  if (isa<IntegerType>(element))
    return arith::ExtSIOp::create(b, to, tile);
  if (from.getElementTypeBitWidth() < element.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(b, to, tile);
  return arith::TruncFOp::create(b, to, tile);
}

/// Applies to `tile` the casts that lead to `scalar`.
static Value replayCasts(ImplicitLocOpBuilder &b, Value scalar, Value tile) {
  Operation *op = scalar.getDefiningOp();
  if (!op)
    return tile;
  IRMapping operand;
  operand.map(op->getOperand(0), replayCasts(b, op->getOperand(0), tile));
  Value result = b.clone(*op, operand)->getResult(0);
  result.setType(cast<ShapedType>(tile.getType()).clone(scalar.getType()));
  return result;
}

namespace {
class Contraction {
public:
  explicit Contraction(const StructuredOp &structured)
      : op(structured.op), maps(structured.maps), b(op->getLoc(), op) {}

  /// Fails unless each loop that runs twice indexes exactly two operands.
  LogicalResult classifyLoops();
  void convert(std::array<Value, 2> factors);

private:
  /// The loops of a kind are those that this operand does not have.
  enum LoopKind : uint8_t { Columns, Rows, Depth };

  /// A tile of `operand` with the axes of `rows` and then of `columns`.
  struct Arrangement {
    SmallVector<int64_t> shape, permutation, matrix;
  };
  Arrangement arrange(unsigned operand, LoopKind rows, LoopKind columns) const;
  Value toMatrix(Value tile, const Arrangement &arrangement);
  Value transpose(Value tile, ArrayRef<int64_t> permutation);
  Value getFactor(unsigned side, Value scalar);

  Operation *op;
  ArrayRef<AffineMap> maps;
  ImplicitLocOpBuilder b;
  SmallVector<int64_t> extents;
  SmallVector<LoopKind> kinds;
};
} // namespace

LogicalResult Contraction::classifyLoops() {
  if (!llvm::all_of(maps,
                    [](AffineMap map) { return map.isProjectedPermutation(); }))
    return failure();
  extents.assign(maps[0].getNumDims(), kMaxTileElements);
  for (auto [operand, map] : llvm::zip_equal(op->getOperands(), maps))
    for (auto [axis, extent] :
         llvm::enumerate(getTileShape(PaddedTile::of(operand).tile))) {
      int64_t &least = extents[map.getDimPosition(axis)];
      least = std::min(least, extent);
    }
  std::array<int64_t, 3> totals = {1, 1, 1};
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    SmallVector<LoopKind> lacking;
    for (LoopKind kind : {Columns, Rows, Depth})
      if (!maps[kind].isFunctionOfDim(loop))
        lacking.push_back(kind);
    if (lacking.size() > 1 || (lacking.empty() && extent > 1))
      return failure();
    // A batch of one is as good as a row.
    kinds.push_back(lacking.empty() ? Rows : lacking[0]);
    totals[kinds.back()] *= extent;
  }
  // A product with a vector is cheaper as a reduction, which stages nothing.
  return success(!llvm::is_contained(totals, 1));
}

Contraction::Arrangement Contraction::arrange(unsigned operand, LoopKind rows,
                                              LoopKind columns) const {
  AffineMap map = maps[operand];
  Arrangement arrangement = {{}, {}, {1, 1}};
  for (unsigned axis : llvm::seq(map.getNumResults())) {
    unsigned loop = map.getDimPosition(axis);
    arrangement.shape.push_back(extents[loop]);
    arrangement.permutation.push_back(axis);
    arrangement.matrix[kinds[loop] == rows ? 0 : 1] *= extents[loop];
  }
  llvm::sort(arrangement.permutation, [&](int64_t first, int64_t second) {
    auto place = [&](int64_t axis) {
      unsigned loop = map.getDimPosition(axis);
      return std::pair(kinds[loop] == columns, loop);
    };
    return place(first) < place(second);
  });
  return arrangement;
}

Value Contraction::transpose(Value tile, ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return tile;
  return TransposeOp::create(
      b, withShape(tile, applyPermutation(getTileShape(tile), permutation)),
      tile, permutation);
}

Value Contraction::toMatrix(Value tile, const Arrangement &arrangement) {
  tile = resizeTile(b, tile, arrangement.shape);
  return reshapeTile(b, transpose(tile, arrangement.permutation),
                     arrangement.matrix);
}

Value Contraction::getFactor(unsigned side, Value scalar) {
  // The product extends its factors itself, and is faster for narrow ones.
  if (Operation *last = scalar.getDefiningOp();
      isa_and_nonnull<arith::ExtFOp, arith::ExtSIOp>(last) &&
      isProductElement(last->getOperand(0).getType()))
    scalar = last->getOperand(0);
  PaddedTile padded = PaddedTile::of(op->getOperand(side));
  ArrayRef<int64_t> shape = getTileShape(padded.tile);
  Value tile = replayCasts(
      b, scalar, castTile(b, padded.tile, withShape(padded.tile, shape)));
  // f16 holds every 8-bit float.
  if (isFloat8(scalar.getType()))
    tile = changeElement(b, tile, b.getF16Type());
  if (Value inside = getBoxMask(b, shape, padded.sizes))
    tile = arith::SelectOp::create(
        b, inside, tile,
        arith::ConstantOp::create(b, b.getZeroAttr(tile.getType())));
  return toMatrix(tile, side == 0 ? arrange(0, Rows, Depth)
                                  : arrange(1, Depth, Columns));
}

void Contraction::convert(std::array<Value, 2> factors) {
  PaddedTile padded = PaddedTile::of(op->getOperand(2));
  Type element = getElementTypeOrSelf(padded.tile);
  // As in `tile.reduce`, narrow floats are summed in f32 and rounded once.
  Type wide =
      isa<FloatType>(element) && !element.isF64() ? b.getF32Type() : element;
  for (auto [side, factor] : llvm::enumerate(factors))
    factor = getFactor(side, factor);
  if (getElementTypeOrSelf(factors[0]) != getElementTypeOrSelf(factors[1]))
    for (Value &factor : factors)
      factor = changeElement(b, factor, wide);

  Arrangement sums = arrange(2, Rows, Columns);
  Value tile = changeElement(b, toMatrix(padded.tile, sums), wide);
  tile = MatmulOp::create(b, factors[0], factors[1], tile);
  tile = reshapeTile(b, changeElement(b, tile, element),
                     applyPermutation(sums.shape, sums.permutation));
  padded.tile = transpose(tile, invertPermutationVector(sums.permutation));
  Value result = op->getResult(0);
  result.replaceAllUsesWith(padded.toTensor(b, result.getType()));
  op->erase();
}

bool tile::convertContraction(const StructuredOp &structured) {
  Operation *op = structured.op;
  Block &body = op->getRegion(0).front();
  if (op->getNumResults() != 1 || body.getNumArguments() != 3 ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
    return false;
  std::optional<std::array<Value, 2>> factors = matchMultiplyAdd(body);
  Contraction contraction(structured);
  if (!factors || failed(contraction.classifyLoops()))
    return false;
  contraction.convert(*factors);
  return true;
}
