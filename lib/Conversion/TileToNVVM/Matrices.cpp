//===- Matrices.cpp - mma.sync, ldmatrix and wgmma ------------------------===//

#include "TileToNVVM/Patterns.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tile/Target/WarpgroupPTX.h"
#include "llvm/Support/FormatVariadic.h"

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

/// One piece of assembly holds it all. LLVM knows of no asynchronous results,
/// and could otherwise read the sums before the wait.
static std::string writeWarpgroupPTX(HwWarpgroupMmaOp op) {
  int64_t count = op.getType().getNumElements();
  std::string sums = llvm::join(
      llvm::map_range(llvm::seq(count),
                      [](int64_t i) { return "$" + std::to_string(i); }),
      ", ");
  StringRef element = op.getElement().isF16() ? "f16" : "bf16";
  std::string text;
  llvm::raw_string_ostream os(text);
  os << kWarpgroupProloguePTX;
  // A descriptor's fields count in units of 16 bytes.
  ArrayRef<int64_t> strides[] = {op.getLhsStrides(), op.getRhsStrides()};
  for (auto [side, own] : llvm::enumerate(strides))
    os << llvm::formatv(
        "bfe.u64 desc{0}, ${1}, 4, 14; add.s64 desc{0}, desc{0}, {2:x}; ", side,
        count + side, (own[0] / 16 << 32) | (own[1] / 16 << 16));
  os << "wgmma.fence.sync.aligned;";
  for (uint64_t done = 0; done < op.getDepth(); done += 16) {
    os << llvm::formatv("\n\twgmma.mma_async.sync.aligned.m64n{0}k16.f32.{1}.{"
                        "1} {2}, desc0, desc1, 1, 1, 1, {3}, {4};",
                        2 * count, element, "{" + sums + "}",
                        int(op.getTransposeLhs()), int(op.getTransposeRhs()));
    for (auto [side, own] : llvm::enumerate(strides))
      os << llvm::formatv(" add.s64 desc{0}, desc{0}, {1};", side,
                          2 * own[1] / 16);
  }
  os << "\n\twgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; "
        "}";
  return text;
}

static Value selectWarpgroupMma(Selector &b, HwWarpgroupMmaOp op,
                                HwWarpgroupMmaOp::Adaptor in) {
  SmallVector<Value> operands;
  for (Value address : {in.getLhs(), in.getRhs()})
    operands.push_back(LLVM::PtrToIntOp::create(b, b.getI64Type(), address));
  std::string results, inputs = "l,l";
  for (int64_t i : llvm::seq(op.getType().getNumElements())) {
    operands.push_back(
        LLVM::ExtractElementOp::create(b, in.getInit(), b.i32(i)));
    results += "=f,";
    inputs += "," + std::to_string(i);
  }
  Value registers =
      b.assembly(writeWarpgroupPTX(op), results + inputs + ",~{memory}",
                 getRegistersType(op.getType()), operands);
  return fromRegisters(b, registers, op.getType());
}

static Value selectFactorFence(Selector &b, HwFactorFenceOp,
                               HwFactorFenceOp::Adaptor) {
  return b.assembly(kFactorFencePTX, "~{memory}", Type());
}

void tile::populateNVVMMatrixPatterns(const LLVMTypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      const Chip &chip) {
  addSelections(converter, patterns, chip, selectMmaSync, selectLoadMatrices,
                selectWarpgroupMma, selectFactorFence);
}
