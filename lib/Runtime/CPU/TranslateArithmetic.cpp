//===- TranslateArithmetic.cpp - Operations on numbers --------------------===//

#include "Translator.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::CmpInst;
using llvm::ConstantInt;
namespace Intrinsic = llvm::Intrinsic;

// The fast instruction selector has no select or comparison of i1, and one
// instruction that it lacks sends its whole block down the slow path.

Value *Translator::select(Value *condition, Value *ifTrue, Value *ifFalse) {
  if (auto *known = dyn_cast<ConstantInt>(condition))
    return known->isOne() ? ifTrue : ifFalse;
  Type *type = ifTrue->getType();
  if (type->getIntegerBitWidth() >= 16)
    return builder.CreateSelect(condition, ifTrue, ifFalse);
  Type *word = builder.getInt32Ty();
  return builder.CreateTrunc(
      builder.CreateSelect(condition, builder.CreateZExt(ifTrue, word),
                           builder.CreateZExt(ifFalse, word)),
      type);
}

Value *Translator::compare(CmpInst::Predicate predicate, Value *a, Value *b) {
  if (a->getType()->isIntegerTy(1)) {
    bool isSigned = CmpInst::isSigned(predicate);
    a = builder.CreateIntCast(a, builder.getInt32Ty(), isSigned);
    b = builder.CreateIntCast(b, builder.getInt32Ty(), isSigned);
  }
  return builder.CreateICmp(predicate, a, b);
}

static Model divisionModel(Instruction::BinaryOps opcode, unsigned bits) {
  return [=](Thread &thread) {
    uint64_t a = thread.in[0];
    uint64_t b = thread.in[1];
    if (b == 0)
      thread.fail("integer division by zero");
    if (opcode == Instruction::UDiv || opcode == Instruction::URem) {
      thread.out[0] = opcode == Instruction::UDiv ? a / b : a % b;
      return;
    }
    int64_t dividend = llvm::SignExtend64(a, bits);
    int64_t divisor = llvm::SignExtend64(b, bits);
    if (dividend == llvm::minIntN(bits) && divisor == -1)
      thread.fail("signed integer division overflows");
    thread.out[0] =
        opcode == Instruction::SDiv ? dividend / divisor : dividend % divisor;
  };
}

Value *Translator::integerOperation(Instruction::BinaryOps opcode, Value *a,
                                    Value *b) {
  Type *type = a->getType();
  unsigned bits = type->getIntegerBitWidth();
  if (Instruction::isShift(opcode)) {
    // A shift by the width or more is poison, and GPUs differ on it.
    Value *inRange =
        compare(CmpInst::ICMP_ULE, b, builder.getIntN(bits, bits - 1));
    return select(inRange, builder.CreateBinOp(opcode, a, b), junk(type)[0]);
  }
  if (!Instruction::isIntDivRem(opcode))
    return builder.CreateBinOp(opcode, a, b);
  if (bits > 64)
    return refuse("division of over 64 bits").front();
  auto *divisor = dyn_cast<ConstantInt>(b);
  if (divisor && !divisor->isZero() && !divisor->isMinusOne())
    return builder.CreateBinOp(opcode, a, b);
  return invoke(divisionModel(opcode, bits), {a, b}, type).front();
}

Value *Translator::toHostFloat(Value *bits, Number format) {
  if (format.bits == 16)
    bits = invoke(reading([format](Thread &thread) {
                    return kF32.convert(format, thread.in[0]);
                  }),
                  bits, builder.getInt32Ty())
               .front();
  return builder.CreateBitCast(bits, format.bits == 64 ? builder.getDoubleTy()
                                                       : builder.getFloatTy());
}

Parts Translator::translateFloatOperation(Instruction &instruction) {
  std::optional<Number> format =
      Number::of(instruction.getOperand(0)->getType());
  if (!format)
    return refuse("this float type");
  Type *type = builder.getIntNTy(format->bits);

  return elementwise(instruction, [&](ArrayRef<Value *> in) -> Value * {
    if (instruction.getOpcode() == Instruction::FNeg)
      return builder.CreateXor(in[0], format->signBit());
    if (isa<llvm::BinaryOperator>(instruction) &&
        (format->bits == 16 || instruction.getOpcode() == Instruction::FRem))
      return invoke(findMathModel(instruction, chip), in, type).front();

    Value *a = toHostFloat(in[0], *format);
    Value *b = toHostFloat(in[1], *format);
    if (auto *comparison = dyn_cast<CmpInst>(&instruction))
      return builder.CreateFCmp(comparison->getPredicate(), a, b);
    Value *result = builder.CreateBinOp(
        cast<llvm::BinaryOperator>(instruction).getOpcode(), a, b);
    Value *bits = builder.CreateBitCast(result, type);
    if (chip.vendor != Vendor::NVIDIA || format->bits == 64)
      return bits;
    return select(builder.CreateFCmpUNO(result, result),
                  ConstantInt::get(type, format->canonicalNaN()), bits);
  });
}

Parts Translator::translateArithmetic(Instruction &instruction) {
  if (instruction.getOperand(0)->getType()->isFPOrFPVectorTy())
    return translateFloatOperation(instruction);
  return elementwise(instruction, [&](ArrayRef<Value *> in) {
    if (isa<llvm::SelectInst>(instruction))
      return select(in[0], in[1], in[2]);
    if (auto *comparison = dyn_cast<CmpInst>(&instruction))
      return compare(comparison->getPredicate(), in[0], in[1]);
    return integerOperation(cast<llvm::BinaryOperator>(instruction).getOpcode(),
                            in[0], in[1]);
  });
}

Parts Translator::translateCast(llvm::CastInst &cast) {
  Types types = partTypes(cast.getType());
  Value *source = cast.getOperand(0);
  if (isa<llvm::BitCastInst>(cast))
    return regroup(partsOf(source), types);

  if (isa<llvm::AddrSpaceCastInst>(cast)) {
    uint64_t change =
        apertureOf(spaceOfPointer(source)) - apertureOf(spaceOfPointer(&cast));
    return elementwise(cast, [&](ArrayRef<Value *> in) {
      Value *address = builder.CreateZExt(in[0], builder.getInt64Ty());
      if (change)
        address = builder.CreateAdd(address, builder.getInt64(change));
      return builder.CreateTrunc(address, types[0]);
    });
  }

  if (!source->getType()->isFPOrFPVectorTy() &&
      !cast.getType()->isFPOrFPVectorTy())
    return elementwise(cast, [&](ArrayRef<Value *> in) {
      return builder.CreateIntCast(in[0], types[0], isa<llvm::SExtInst>(cast));
    });
  Model model = findMathModel(cast, chip);
  if (!model)
    return refuse("this '" + Twine(cast.getOpcodeName()) + "'");
  return elementwise(cast, [&](ArrayRef<Value *> in) {
    return invoke(model, in, types[0]).front();
  });
}

std::optional<Parts> Translator::translateArithmeticIntrinsic(CallInst &call) {
  Intrinsic::ID id = call.getIntrinsicID();
  auto each = [&](function_ref<Value *(ArrayRef<Value *>)> scalar) {
    return elementwise(call, scalar);
  };
  using In = ArrayRef<Value *>;
  auto magnitudeOf = [&](Value *bits) {
    return builder.CreateAnd(
        bits, APInt::getSignedMaxValue(bits->getType()->getIntegerBitWidth()));
  };

  switch (id) {
  case Intrinsic::fabs:
    return each([&](In in) { return magnitudeOf(in[0]); });
  case Intrinsic::copysign:
    return each([&](In in) {
      Value *sign = builder.CreateXor(in[1], magnitudeOf(in[1]));
      return builder.CreateOr(magnitudeOf(in[0]), sign);
    });
  case Intrinsic::smax:
  case Intrinsic::smin:
  case Intrinsic::umax:
  case Intrinsic::umin:
    return each([&](In in) {
      return select(
          compare(llvm::MinMaxIntrinsic::getPredicate(id), in[0], in[1]), in[0],
          in[1]);
    });
  case Intrinsic::scmp:
  case Intrinsic::ucmp:
    return each([&, type = partTypes(call.getType()).front()](In in) {
      CmpInst::Predicate less = llvm::CmpIntrinsic::getLTPredicate(id);
      return builder.CreateSub(
          builder.CreateZExt(compare(less, in[1], in[0]), type),
          builder.CreateZExt(compare(less, in[0], in[1]), type));
    });
  case Intrinsic::ptrmask:
    return each(
        [&](In in) { return derive(builder.CreateAnd(in[0], in[1]), in[0]); });
  case Intrinsic::expect:
  case Intrinsic::expect_with_probability:
    return partsOf(call.getArgOperand(0));
  case Intrinsic::abs:
  case Intrinsic::ctlz:
  case Intrinsic::cttz:
    return each([&](In in) {
      return builder.CreateIntrinsic(in[0]->getType(), id,
                                     {in[0], builder.getFalse()});
    });
  case Intrinsic::bitreverse:
  case Intrinsic::bswap:
  case Intrinsic::ctpop:
  case Intrinsic::fshl:
  case Intrinsic::fshr:
  case Intrinsic::sadd_sat:
  case Intrinsic::sshl_sat:
  case Intrinsic::ssub_sat:
  case Intrinsic::ushl_sat:
  case Intrinsic::uadd_sat:
  case Intrinsic::usub_sat:
    return each([&](In in) {
      return builder.CreateIntrinsic(in[0]->getType(), id, in);
    });
  default:
    break;
  }

  if (isa<llvm::WithOverflowInst>(call)) {
    Parts results;
    Parts overflows;
    for (auto [a, b] : llvm::zip_equal(partsOf(call.getArgOperand(0)),
                                       partsOf(call.getArgOperand(1)))) {
      Value *pair = builder.CreateIntrinsic(id, {a->getType()}, {a, b});
      results.push_back(builder.CreateExtractValue(pair, 0));
      overflows.push_back(builder.CreateExtractValue(pair, 1));
    }
    results.append(overflows);
    return results;
  }
  Model model = findMathModel(call, chip);
  if (!model)
    return std::nullopt;
  Type *type = partTypes(call.getType()).front();
  return each([&](In in) { return invoke(model, in, type).front(); });
}
