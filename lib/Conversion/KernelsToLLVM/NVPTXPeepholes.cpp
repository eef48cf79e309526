//===- NVPTXPeepholes.cpp - Forms that NVPTX compiles well ----------------===//

#include "KernelsToLLVM/NVPTXPeepholes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

/// LLVM 22's NVPTX back end turns `amount < 64 ? x << amount : 0` into one
/// shift, which reads only the amount's low 32 bits. A mask hides that pattern,
/// and changes only results that were poison.
static void maskWideShiftAmount(Operation *shift) {
  Type type = shift->getResult(0).getType();
  if (!getElementTypeOrSelf(type).isInteger(64) ||
      matchPattern(shift->getOperand(1), m_Constant()))
    return;
  ImplicitLocOpBuilder b(shift->getLoc(), shift);
  Attribute bits = b.getI64IntegerAttr(63);
  if (auto vector = dyn_cast<VectorType>(type))
    bits = DenseElementsAttr::get(vector, bits);
  Value mask = LLVM::ConstantOp::create(b, type, bits);
  shift->setOperand(1, LLVM::AndOp::create(b, shift->getOperand(1), mask));
}

/// A bf16 in the high half of a word becomes an f32 by one mask. ptxas would
/// shift it down and up again.
static void widenInPlace(LLVM::FPExtOp op) {
  auto element = op.getArg().getDefiningOp<LLVM::ExtractElementOp>();
  APInt position;
  if (!element || !element.getType().isBF16() || !op.getType().isF32() ||
      !matchPattern(element.getPosition(), m_ConstantInt(&position)) ||
      !position[0])
    return;
  int64_t length = element.getVector().getType().getNumElements();
  if (length % 2 != 0)
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto i32 = [&](int64_t value) -> Value {
    return LLVM::ConstantOp::create(b, b.getI32Type(), value);
  };
  Value words = LLVM::BitcastOp::create(
      b, VectorType::get(length / 2, b.getI32Type()), element.getVector());
  Value word = LLVM::ExtractElementOp::create(b, words,
                                              i32(position.getSExtValue() / 2));
  Value high = LLVM::AndOp::create(b, word, i32(-0x10000));
  op.replaceAllUsesWith(
      LLVM::BitcastOp::create(b, op.getType(), high).getRes());
  op.erase();
}

/// Whether `value` is chosen by branches, one of which gives a constant.
static bool mayBePad(Value value) {
  auto joined = dyn_cast<BlockArgument>(value);
  return joined &&
         llvm::any_of(joined.getOwner()->getUses(), [&](BlockOperand &edge) {
           Value passed =
               cast<BranchOpInterface>(edge.getOwner())
                   .getSuccessorOperands(
                       edge.getOperandNumber())[joined.getArgNumber()];
           return passed && matchPattern(passed, m_Constant());
         });
}

/// LLVM moves the widening of a guarded load into the load's branch. ptxas then
/// frees the predicate by waiting for each load before it issues more, and a
/// column sum takes twice as long. An opaque copy keeps the widening outside.
static void widenAfterBranch(LLVM::FPExtOp op) {
  Value narrow = op.getArg();
  ImplicitLocOpBuilder b(op.getLoc(), op);
  op.setOperand(LLVM::InlineAsmOp::create(
                    b, narrow.getType(), narrow, "mov.b16 $0, $1;", "=h,h",
                    /*has_side_effects=*/false, /*is_align_stack=*/false,
                    LLVM::tailcallkind::TailCallKind::None,
                    /*asm_dialect=*/nullptr, /*operand_attrs=*/nullptr)
                    .getRes());
}

static void respellWidening(LLVM::FPExtOp op) {
  if (isa<Float16Type, BFloat16Type>(op.getArg().getType()) &&
      mayBePad(op.getArg()))
    widenAfterBranch(op);
  else
    widenInPlace(op);
}

void tile::applyNVPTXPeepholes(gpu::GPUModuleOp module) {
  module.walk([](Operation *op) {
    if (isa<LLVM::ShlOp, LLVM::LShrOp>(op))
      maskWideShiftAmount(op);
    else if (auto widening = dyn_cast<LLVM::FPExtOp>(op))
      respellWidening(widening);
  });
}
