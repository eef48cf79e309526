//===- Matrices.cpp - mma.sync and ldmatrix -------------------------------===//

#include "TileToNVVM/Patterns.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::tile;

/// NVVM returns several registers as a struct.
static Type getRegistersType(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return type;
  return LLVM::LLVMStructType::getLiteral(
      type.getContext(),
      SmallVector<Type>(vector.getNumElements(), vector.getElementType()));
}

static Value fromRegisters(Selector &b, Value registers, Type type) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return registers;
  Value result = LLVM::PoisonOp::create(b, vector);
  for (int64_t i : llvm::seq(vector.getNumElements()))
    result = LLVM::InsertElementOp::create(
        b, result, LLVM::ExtractValueOp::create(b, registers, i), b.i32(i));
  return result;
}

static Value selectMmaSync(Selector &b, HwMmaOp op, HwMmaOp::Adaptor in) {
  bool isF16 = getElementTypeOrSelf(op.getLhs()[0]).isF16();
  auto convert = [&](Value pair) {
    return isF16 ? pair : b.bitcast(pair, b.getI32Type());
  };
  SmallVector<Value> sums;
  for (int64_t i : llvm::seq(op.getType().getNumElements()))
    sums.push_back(LLVM::ExtractElementOp::create(b, in.getInit(), b.i32(i)));
  NVVM::MMATypes element = isF16 ? NVVM::MMATypes::f16 : NVVM::MMATypes::bf16;
  auto depth = static_cast<int64_t>(8 * op.getRhs().size());
  Value registers = NVVM::MmaOp::create(
      b, getRegistersType(op.getType()),
      llvm::map_to_vector(in.getLhs(), convert),
      llvm::map_to_vector(in.getRhs(), convert), sums,
      ArrayRef<int64_t>{16, 8, depth}, /*b1Op=*/std::nullopt,
      /*intOverflow=*/std::nullopt, std::array{element, element},
      std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
  return fromRegisters(b, registers, op.getType());
}

static Value selectLoadMatrices(Selector &b, HwLoadMatricesOp op,
                                HwLoadMatricesOp::Adaptor in) {
  auto vector = dyn_cast<VectorType>(op.getType());
  Value registers = NVVM::LdMatrixOp::create(
      b, getRegistersType(op.getType()), in.getAddress(),
      vector ? vector.getNumElements() : 1,
      op.getTransposed() ? NVVM::MMALayout::col : NVVM::MMALayout::row,
      NVVM::LdStMatrixShapeAttr::get(b.getContext(), 8, 8),
      NVVM::LdStMatrixEltType::B16);
  return fromRegisters(b, registers, op.getType());
}

void tile::populateNVVMMatrixPatterns(const LLVMTypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      const Chip &chip) {
  addSelections(converter, patterns, chip, selectMmaSync, selectLoadMatrices);
}
