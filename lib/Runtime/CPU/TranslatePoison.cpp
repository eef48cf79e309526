//===- TranslatePoison.cpp - Junk where an instruction's flags are false --===//
//
// Flags such as `nsw` and `inbounds` let LLVM assume a fact, and make the
// result poison where it is false. Poison is harmless until it is used, so it
// is no error here: the result becomes junk, which shows if it matters.
//
//===----------------------------------------------------------------------===//

#include "Translator.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::APFloat;
using llvm::APInt;
using llvm::ArrayRef;
using llvm::cast;
using llvm::dyn_cast;
using llvm::isa;
namespace Intrinsic = llvm::Intrinsic;

namespace {
/// Collects the conditions under which one element of a result is poison.
struct Violations {
  void add(Value *condition) {
    any = any ? builder.CreateOr(any, condition) : condition;
  }
  void addUnlessEqual(Value *a, Value *b) { add(builder.CreateICmpNE(a, b)); }

  void addWrapping(const Instruction &instruction, bool isSigned);
  void addIntegerFlags(const Instruction &instruction);
  void addFloatFlags(const Instruction &instruction);
  void addCallAttributes(const CallInst &call);

  llvm::IRBuilder<> &builder;
  ArrayRef<Value *> in;
  Value *result;
  Value *any = nullptr;
};
} // namespace

void Violations::addWrapping(const Instruction &instruction, bool isSigned) {
  auto addOverflow = [&](Intrinsic::ID withSign, Intrinsic::ID without) {
    // Wider checks can become calls to a library that the host code lacks.
    if (result->getType()->getIntegerBitWidth() <= 64)
      add(builder.CreateExtractValue(
          builder.CreateIntrinsic(isSigned ? withSign : without,
                                  {result->getType()}, in),
          1));
  };
  switch (instruction.getOpcode()) {
  case Instruction::Add:
    return addOverflow(Intrinsic::sadd_with_overflow,
                       Intrinsic::uadd_with_overflow);
  case Instruction::Sub:
    return addOverflow(Intrinsic::ssub_with_overflow,
                       Intrinsic::usub_with_overflow);
  case Instruction::Mul:
    return addOverflow(Intrinsic::smul_with_overflow,
                       Intrinsic::umul_with_overflow);
  case Instruction::Shl:
    return addUnlessEqual(in[0], isSigned ? builder.CreateAShr(result, in[1])
                                          : builder.CreateLShr(result, in[1]));
  default:
    return addUnlessEqual(
        in[0], builder.CreateIntCast(result, in[0]->getType(), isSigned));
  }
}

void Violations::addIntegerFlags(const Instruction &instruction) {
  if (isa<llvm::OverflowingBinaryOperator, llvm::TruncInst>(instruction)) {
    if (instruction.hasNoSignedWrap())
      addWrapping(instruction, /*isSigned=*/true);
    if (instruction.hasNoUnsignedWrap())
      addWrapping(instruction, /*isSigned=*/false);
  }
  if (isa<llvm::PossiblyExactOperator>(instruction) && instruction.isExact())
    addUnlessEqual(in[0], instruction.isShift()
                              ? builder.CreateShl(result, in[1])
                              : builder.CreateMul(result, in[1]));
  if (const auto *merge = dyn_cast<llvm::PossiblyDisjointInst>(&instruction);
      merge && merge->isDisjoint())
    add(builder.CreateIsNotNull(builder.CreateAnd(in[0], in[1])));
  if (isa<llvm::PossiblyNonNegInst>(instruction) && instruction.hasNonNeg())
    add(builder.CreateIsNeg(in[0]));
  if (const auto *comparison = dyn_cast<llvm::ICmpInst>(&instruction);
      comparison && comparison->hasSameSign())
    add(builder.CreateIsNeg(builder.CreateXor(in[0], in[1])));
}

void Violations::addFloatFlags(const Instruction &instruction) {
  if (!isa<llvm::FPMathOperator>(instruction))
    return;
  auto exclude = [&](Type *type, Value *bits) {
    if (!type->isFPOrFPVectorTy() ||
        !(instruction.hasNoNaNs() || instruction.hasNoInfs()))
      return;
    APInt infinity = APFloat::getInf(type->getScalarType()->getFltSemantics())
                         .bitcastToAPInt();
    Value *magnitude = builder.CreateAnd(
        bits, APInt::getSignedMaxValue(infinity.getBitWidth()));
    if (instruction.hasNoNaNs())
      add(builder.CreateICmpUGT(magnitude, builder.getInt(infinity)));
    if (instruction.hasNoInfs())
      add(builder.CreateICmpEQ(magnitude, builder.getInt(infinity)));
  };
  exclude(instruction.getType(), result);
  if (!isa<llvm::SelectInst>(instruction))
    for (auto [operand, bits] : llvm::zip(instruction.operands(), in))
      exclude(operand->getType(), bits);
}

void Violations::addCallAttributes(const CallInst &call) {
  Intrinsic::ID id = call.getIntrinsicID();
  if (llvm::is_contained({Intrinsic::abs, Intrinsic::ctlz, Intrinsic::cttz},
                         id) &&
      cast<llvm::ConstantInt>(in[1])->isOne())
    add(id == Intrinsic::abs ? builder.CreateIsNeg(result)
                             : builder.CreateIsNull(in[0]));
  if (std::optional<llvm::ConstantRange> range = call.getRange())
    add(builder.CreateICmpUGE(
        builder.CreateSub(result, builder.getInt(range->getLower())),
        builder.getInt(range->getUpper() - range->getLower())));
}

/// A poison address keeps its low bits, so that an access that is also out of
/// bounds can be reported as that.
Value *Translator::poisonAddress(llvm::GetElementPtrInst &gep, Value *base,
                                 Value *address) {
  Value *broken = nullptr;
  if (gep.hasNoUnsignedWrap())
    broken = builder.CreateICmpULT(address, base);
  // A result outside its array needs no test, since every access is checked.
  if (gep.isInBounds() && roots.contains(base)) {
    Value *outside =
        invoke(reading([space = spaceOfPointer(&gep)](Thread &thread) {
                 return thread.in[0] != thread.in[1] &&
                        !isInBounds(thread, space, thread.in[0]);
               }),
               {base, address}, builder.getInt1Ty())
            .front();
    code.sites.back().origin = originOf(base);
    broken = broken ? builder.CreateOr(broken, outside) : outside;
  }
  if (!broken)
    return address;
  uint64_t mark = poisonBit(address->getType()->getIntegerBitWidth());
  return derive(select(broken, builder.CreateOr(address, mark), address), base);
}

Parts Translator::applyPoisonFlags(Instruction &instruction, Parts results) {
  auto *call = dyn_cast<CallInst>(&instruction);
  bool mayBePoison =
      call ? llvm::isTriviallyVectorizable(call->getIntrinsicID()) ||
                 (call->getRange() && call->arg_empty())
           : instruction.hasPoisonGeneratingFlags();
  if (!mayBePoison || isa<llvm::PHINode>(instruction) ||
      instruction.getType()->isAggregateType() || refusal)
    return results;
  Value **next = results.begin();
  return elementwise(instruction, [&](ArrayRef<Value *> in) {
    Value *result = *next++;
    if (auto *gep = dyn_cast<llvm::GetElementPtrInst>(&instruction))
      return poisonAddress(*gep, in[0], result);
    Violations violations{builder, in, result};
    violations.addIntegerFlags(instruction);
    violations.addFloatFlags(instruction);
    if (call)
      violations.addCallAttributes(*call);
    if (!violations.any)
      return result;
    // The one junk value of a flag would often be the right one.
    return select(violations.any,
                  result->getType()->isIntegerTy(1)
                      ? builder.CreateNot(result)
                      : junk(result->getType()).front(),
                  result);
  });
}
