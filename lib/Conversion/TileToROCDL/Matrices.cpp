//===- Matrices.cpp - MFMA ------------------------------------------------===//

#include "TileToROCDL/Patterns.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

using namespace mlir;
using namespace mlir::tile;

template <typename Op>
static Value emitMfma(Selector &b, Value lhs, Value rhs, Value sums) {
  // The last three operands would broadcast or rotate the lanes' fragments.
  Value none = b.i32(0);
  return Op::create(b, sums.getType(),
                    ValueRange{lhs, rhs, sums, none, none, none});
}

static Value selectMfma(Selector &b, HwMmaOp op, HwMmaOp::Adaptor in) {
  auto join = [&](ValueRange pairs) -> Value {
    return LLVM::ShuffleVectorOp::create(b, pairs[0], pairs[1],
                                         ArrayRef<int32_t>{0, 1, 2, 3});
  };
  Value lhs = join(in.getLhs()), rhs = join(in.getRhs()), sums = in.getInit();
  // CDNA2 flushes subnormals in its 16-bit instructions, but not in the one for
  // f32, which takes one of each lane's four terms at a time.
  if (b.chip.family == CDNA2) {
    auto widen = [&](Value fragment, int64_t i) -> Value {
      return LLVM::FPExtOp::create(
          b, b.getF32Type(),
          LLVM::ExtractElementOp::create(b, fragment, b.i32(i)));
    };
    for (int64_t i = 0; i < 4; ++i) {
      Value left = widen(lhs, i);
      sums = emitMfma<ROCDL::mfma_f32_16x16x4f32>(b, left, widen(rhs, i), sums);
    }
    return sums;
  }
  if (getElementTypeOrSelf(lhs).isF16())
    return emitMfma<ROCDL::mfma_f32_16x16x16f16>(b, lhs, rhs, sums);
  auto bits = VectorType::get(4, b.getI16Type());
  lhs = b.bitcast(lhs, bits);
  return emitMfma<ROCDL::mfma_f32_16x16x16bf16_1k>(b, lhs, b.bitcast(rhs, bits),
                                                   sums);
}

void tile::populateROCDLMatrixPatterns(const LLVMTypeConverter &converter,
                                       RewritePatternSet &patterns,
                                       const Chip &chip) {
  addSelections(converter, patterns, chip, selectMfma);
}
