//===- TranslateValues.cpp - Splitting values into parts ------------------===//

#include "Translator.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;

static unsigned widthOf(const Value *part) {
  return part->getType()->getIntegerBitWidth();
}

/// The number of members or elements of a composite type.
static std::optional<uint64_t> memberCount(Type *type) {
  if (auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(type))
    return vector->getNumElements();
  if (type->isArrayTy())
    return type->getArrayNumElements();
  if (type->isStructTy())
    return type->getStructNumElements();
  return std::nullopt;
}

static Type *memberType(Type *type, uint64_t index) {
  return llvm::GetElementPtrInst::getTypeAtIndex(type, index);
}

Parts Translator::refuse(const Twine &what) {
  if (!refusal)
    refusal = Fault{
        ("the CPU device has no model of " + what + " on " + chip.name).str(),
        {current},
        {}};
  return current ? junk(current->getType()) : Parts();
}

Types Translator::partTypes(Type *type) {
  if (!type->isSized())
    return {};
  std::optional<uint64_t> count = memberCount(type);
  if (!count)
    return {builder.getIntNTy(layout.getTypeSizeInBits(type))};
  Types types;
  for (uint64_t i = 0; i < *count; ++i)
    llvm::append_range(types, partTypes(memberType(type, i)));
  return types;
}

Parts Translator::junk(Type *type) {
  // As a float of any format, this is large and finite.
  APInt pattern(64, 0x7357'6B5D'7193'6D35);
  Parts parts;
  for (Type *part : partTypes(type))
    parts.push_back(
        builder.getInt(pattern.zextOrTrunc(part->getIntegerBitWidth())));
  return parts;
}

Parts Translator::partsOf(Value *value) {
  if (auto *constant = dyn_cast<llvm::Constant>(value))
    return partsOfConstant(constant);
  return values.at(value);
}

Parts Translator::partsOfConstant(llvm::Constant *constant) {
  Type *type = constant->getType();
  if (isa<llvm::UndefValue>(constant))
    return junk(type);
  if (auto *expression = dyn_cast<llvm::ConstantExpr>(constant)) {
    // The builder folds it, so this adds no instruction.
    llvm::unique_value instruction(expression->getAsInstruction());
    return translate(*cast<Instruction>(instruction.get()));
  }
  if (std::optional<uint64_t> count = memberCount(type)) {
    Parts parts;
    for (uint64_t i = 0; i < *count; ++i)
      llvm::append_range(parts, partsOf(constant->getAggregateElement(i)));
    return parts;
  }
  if (isa<llvm::ConstantInt>(constant))
    return {constant};
  if (auto *real = dyn_cast<llvm::ConstantFP>(constant))
    return {builder.getInt(real->getValue().bitcastToAPInt())};
  if (auto *global = dyn_cast<llvm::GlobalVariable>(constant))
    return {llvm::ConstantInt::get(partTypes(type)[0], addressOf(*global))};
  if (isa<llvm::ConstantPointerNull>(constant))
    return {llvm::ConstantInt::get(partTypes(type)[0], 0)};
  refuse("the address of '" + constant->getName() + "'");
  return junk(type);
}

Parts Translator::regroup(ArrayRef<Value *> parts, ArrayRef<Type *> types) {
  Parts regrouped;
  // The bits of the first of `parts` that are already placed.
  unsigned used = 0;
  for (Type *type : types) {
    Value *result = nullptr;
    unsigned width = type->getIntegerBitWidth();
    for (unsigned filled = 0; filled < width && !parts.empty();) {
      Value *piece = parts.front();
      unsigned taken = std::min(widthOf(piece) - used, width - filled);
      piece = builder.CreateZExtOrTrunc(
          used ? builder.CreateLShr(piece, used) : piece, type);
      result = result
                   ? builder.CreateOr(result, builder.CreateShl(piece, filled))
                   : piece;
      filled += taken;
      used += taken;
      if (used == widthOf(parts.front())) {
        parts = parts.drop_front();
        used = 0;
      }
    }
    regrouped.push_back(result);
  }
  return regrouped;
}

Parts Translator::elementwise(Instruction &instruction,
                              function_ref<Value *(ArrayRef<Value *>)> scalar) {
  auto *call = dyn_cast<CallInst>(&instruction);
  SmallVector<Parts, 3> operands;
  for (Value *operand : call ? call->args() : instruction.operands())
    operands.push_back(partsOf(operand));
  Parts results;
  for (size_t i = 0, e = partTypes(instruction.getType()).size(); i < e; ++i) {
    Parts elements;
    for (const Parts &operand : operands)
      elements.push_back(operand[operand.size() == 1 ? 0 : i]);
    results.push_back(scalar(elements));
  }
  return results;
}

Parts Translator::translateRearrangement(Instruction &instruction) {
  Parts parts = partsOf(instruction.getOperand(0));
  auto firstPartOf = [&](ArrayRef<unsigned> indices) {
    size_t first = 0;
    Type *type = instruction.getOperand(0)->getType();
    for (unsigned index : indices) {
      for (unsigned i = 0; i < index; ++i)
        first += partTypes(memberType(type, i)).size();
      type = memberType(type, index);
    }
    return first;
  };
  // Constant indices fold away.
  auto isIndex = [&](Value *index, size_t i) {
    return builder.CreateICmpEQ(
        builder.CreateZExtOrTrunc(partOf(index), builder.getInt64Ty()),
        builder.getInt64(i));
  };

  if (auto *extract = dyn_cast<llvm::ExtractValueInst>(&instruction))
    return Parts(ArrayRef(parts).slice(firstPartOf(extract->getIndices()),
                                       partTypes(extract->getType()).size()));
  if (auto *insert = dyn_cast<llvm::InsertValueInst>(&instruction)) {
    llvm::copy(partsOf(insert->getInsertedValueOperand()),
               parts.begin() + firstPartOf(insert->getIndices()));
    return parts;
  }
  if (auto *extract = dyn_cast<llvm::ExtractElementInst>(&instruction)) {
    Value *result = junk(extract->getType()).front();
    for (auto [i, part] : llvm::enumerate(parts))
      result = select(isIndex(extract->getIndexOperand(), i), part, result);
    return {result};
  }
  if (isa<llvm::InsertElementInst>(instruction)) {
    Value *element = partOf(instruction.getOperand(1));
    for (auto [i, part] : llvm::enumerate(parts))
      part = select(isIndex(instruction.getOperand(2), i), element, part);
    return parts;
  }

  llvm::append_range(parts, partsOf(instruction.getOperand(1)));
  Parts shuffled = junk(instruction.getType());
  for (auto [part, source] : llvm::zip_equal(
           shuffled,
           cast<llvm::ShuffleVectorInst>(instruction).getShuffleMask()))
    if (source >= 0)
      part = parts[source];
  return shuffled;
}

Parts Translator::translate(Instruction &instruction) {
  for (Type *type : partTypes(instruction.getType()))
    if (type->getIntegerBitWidth() > kMaxPartBits &&
        !isa<llvm::PHINode>(instruction))
      return refuse("integers of over " + Twine(kMaxPartBits) + " bits");
  if (std::optional<Ordering> fence = findFence(instruction))
    return translateFence(*fence);
  if (auto *cast = dyn_cast<llvm::CastInst>(&instruction))
    return translateCast(*cast);
  if (instruction.isBinaryOp() ||
      isa<llvm::UnaryOperator, llvm::CmpInst, llvm::SelectInst>(instruction))
    return translateArithmetic(instruction);

  switch (instruction.getOpcode()) {
  case Instruction::PHI:
    return llvm::map_to_vector<4>(
        partTypes(instruction.getType()),
        [&](Type *type) -> Value * { return builder.CreatePHI(type, 2); });
  case Instruction::Freeze:
    return partsOf(instruction.getOperand(0));
  case Instruction::ExtractValue:
  case Instruction::InsertValue:
  case Instruction::ExtractElement:
  case Instruction::InsertElement:
  case Instruction::ShuffleVector:
    return translateRearrangement(instruction);
  case Instruction::GetElementPtr:
    return translateAddress(cast<llvm::GetElementPtrInst>(instruction));
  case Instruction::Alloca:
    return translateAlloca(cast<llvm::AllocaInst>(instruction));
  case Instruction::Load:
  case Instruction::Store:
    return instruction.isAtomic() ? translateAtomic(instruction)
                                  : translateAccess(instruction);
  case Instruction::AtomicRMW:
  case Instruction::AtomicCmpXchg:
    return translateAtomic(instruction);
  case Instruction::Call:
    return translateCall(cast<CallInst>(instruction));
  default:
    return refuse("'" + Twine(instruction.getOpcodeName()) + "'");
  }
}
