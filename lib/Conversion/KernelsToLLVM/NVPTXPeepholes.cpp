//===- NVPTXPeepholes.cpp - Forms that NVPTX compiles well ----------------===//

#include "KernelsToLLVM/NVPTXPeepholes.h"

#include "TileCommon/Common.h"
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

/// Nontemporal loads are inline PTX, of integers.
static bool isLoaded(Value value) {
  Operation *op = value ? value.getDefiningOp() : nullptr;
  if (auto cast = dyn_cast_or_null<LLVM::BitcastOp>(op))
    return isLoaded(cast.getArg());
  return isa_and_nonnull<LLVM::LoadOp, LLVM::InlineAsmOp>(op);
}

/// Whether `joined` is a load's result on one path, and a constant on another.
static bool isGuardedLoad(BlockArgument joined) {
  auto passed = llvm::map_to_vector(
      joined.getOwner()->getUses(), [&](BlockOperand &edge) {
        auto branch = dyn_cast<BranchOpInterface>(edge.getOwner());
        return branch ? branch.getSuccessorOperands(
                            edge.getOperandNumber())[joined.getArgNumber()]
                      : Value();
      });
  auto isConstant = [](Value value) {
    return value && matchPattern(value, m_Constant());
  };
  return passed.size() == 2 && llvm::any_of(passed, isConstant) &&
         llvm::any_of(passed, isLoaded);
}

/// Whether LLVM could compute `user` at once on the path of the constant.
static bool foldsWithPad(Operation *user) {
  if (auto select = dyn_cast<LLVM::SelectOp>(user))
    return llvm::any_of(select->getUsers(), [](Operation *next) {
      return !isa<LLVM::SelectOp>(next) && foldsWithPad(next);
    });
  return isa<LLVM::FPExtOp, LLVM::AddOp, LLVM::SMaxOp, LLVM::SMinOp,
             LLVM::UMaxOp, LLVM::UMinOp>(user);
}

/// LLVM moves such a use of a guarded load into the load's branch. ptxas then
/// waits for each load before it issues more, and a column sum takes twice as
/// long. An opaque copy keeps the use outside.
static void hideGuardedLoad(BlockArgument joined) {
  Type type = joined.getType();
  bool isWord = type.isInteger(32);
  if ((!isWord && !isa<Float16Type, BFloat16Type>(type)) ||
      llvm::none_of(joined.getUsers(), foldsWithPad) || !isGuardedLoad(joined))
    return;
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(joined.getLoc(), joined.getOwner());
  Value copy = tile::createPureAssembly(
      b, isWord ? "mov.b32 $0, $1;" : "mov.b16 $0, $1;",
      isWord ? "=r,r" : "=h,h", type, joined);
  joined.replaceAllUsesExcept(copy, copy.getDefiningOp());
}

void tile::applyNVPTXPeepholes(gpu::GPUModuleOp module) {
  module.walk([](Operation *op) {
    if (isa<LLVM::ShlOp, LLVM::LShrOp>(op))
      maskWideShiftAmount(op);
    else if (auto widening = dyn_cast<LLVM::FPExtOp>(op))
      widenInPlace(widening);
  });
  module.walk([](Block *block) {
    llvm::for_each(block->getArguments(), hideGuardedLoad);
  });
}
