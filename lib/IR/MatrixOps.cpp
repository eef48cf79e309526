//===- MatrixOps.cpp - The verifiers of matrix products -------------------===//

#include "TypeRules.h"
#include "tile/IR/Memory.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult verifyProductElements(Operation *op) {
  Type factor = getElementTypeOrSelf(op->getOperand(0));
  Type other = getElementTypeOrSelf(op->getOperand(1));
  Type sum = getElementTypeOrSelf(op->getResult(0));
  if (factor != other)
    return op->emitOpError("needs factors of one element type, not ")
           << factor << " and " << other;
  auto isInteger = [](Type type) {
    return isArithmeticInteger(type) && !type.isIndex();
  };
  bool areFloats = isArithmeticFloat(factor) && !isFloat8(factor) &&
                   (sum.isF32() || sum.isF64());
  if (!(areFloats || (isInteger(factor) && isInteger(sum))) ||
      factor.getIntOrFloatBitWidth() > sum.getIntOrFloatBitWidth())
    return op->emitOpError("cannot sum products of ")
           << factor << " in " << sum
           << "; the sum is f32, f64 or an integer of 8 to 64 bits, and the "
              "factors are of its kind, no wider, and not 8-bit floats";
  return success();
}

LogicalResult MatmulOp::verify() {
  if (failed(verifyTileShapes(*this)) || failed(verifyProductElements(*this)))
    return failure();
  ArrayRef<int64_t> lhs = getLhs().getType().getShape(),
                    rhs = getRhs().getType().getShape();
  if (lhs[1] != rhs[0])
    return emitOpError("multiplies rows of ")
           << lhs[1] << " elements by columns of " << rhs[0];
  if (getType().getDimSize(0) != lhs[0] || getType().getDimSize(1) != rhs[1])
    return emitOpError("has a product of ")
           << lhs[0] << "x" << rhs[1] << ", but adds it to " << getType();
  return success();
}

/// Whether `buffer` has room for `shape`, in rows that wide loads can read.
static bool canHoldFactor(MemRefType buffer, ArrayRef<int64_t> shape) {
  constexpr int64_t kRowAlignmentBits = 128;
  if (!buffer.hasStaticShape() || !buffer.getLayout().isIdentity() ||
      getStatedSpace(buffer) != Space::Workgroup)
    return false;
  ArrayRef<int64_t> held = buffer.getShape().take_back(2);
  int64_t panels = buffer.getRank() == 3 ? buffer.getDimSize(0) : 1;
  int64_t piece = kRowAlignmentBits / buffer.getElementTypeBitWidth();
  return held[0] >= shape[0] && panels * held[1] >= shape[1] &&
         (buffer.getRank() == 3 ? held[1] == piece : held[1] % piece == 0);
}

LogicalResult StagedMatmulOp::verify() {
  if (failed(verifyTileShapes(*this)) || failed(verifyProductElements(*this)))
    return failure();
  for (unsigned side : {0, 1}) {
    std::array<int64_t, 2> shape;
    bool isTransposed = side == 0 ? getTransposeLhs() : getTransposeRhs();
    shape[side ^ isTransposed] = getType().getDimSize(side);
    shape[side ^ !isTransposed] = static_cast<int64_t>(getDepth());
    auto type = cast<ShapedType>(getFactor(side).getType());
    auto buffer = dyn_cast<MemRefType>(type);
    if (buffer ? !canHoldFactor(buffer, shape)
               : isTransposed || type.getShape() != ArrayRef(shape))
      return emitOpError("needs a factor of ")
             << shape[0] << "x" << shape[1]
             << ", as a tile that is not transposed or in a workgroup buffer "
                "whose rows are a multiple of 16 bytes; it has "
             << type;
  }
  if (cast<ShapedType>(getLhs().getType()).getRank() !=
      cast<ShapedType>(getRhs().getType()).getRank())
    return emitOpError("needs both factors in panels, or neither");
  return success();
}

LogicalResult HwWarpgroupMmaOp::verify() {
  constexpr int64_t kMostSums = 128, kMostDepth = 4096, kStrideLimit = 1 << 18;
  if (int64_t sums = getType().getNumElements();
      sums % 4 != 0 || sums > kMostSums)
    return emitOpError("needs a multiple of 4 sums, up to ")
           << kMostSums << ", not " << sums;
  if (getDepth() % 16 != 0 || getDepth() > kMostDepth)
    return emitOpError("needs a depth that is a multiple of 16, up to ")
           << kMostDepth << ", not " << getDepth();
  for (int64_t stride :
       llvm::concat<const int64_t>(getLhsStrides(), getRhsStrides()))
    if (stride < 0 || stride >= kStrideLimit || stride % 16 != 0)
      return emitOpError("needs strides that are multiples of 16 bytes, under "
                         "256 KiB, not ")
             << stride;
  return success();
}
