//===- PartOfWord.cpp - Narrow atomics built from word-wide ones ----------===//

#include "PartOfWord.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using mlir::tile::cpu::PartOfWord;

/// Follows the byte's offset through its conversion to a shift, and collects
/// the widths to which shifted words are truncated.
static void findExtractedWidths(Value *offset,
                                SmallVectorImpl<unsigned> &bits) {
  for (User *user : offset->users()) {
    if (isa<ZExtInst, TruncInst>(user) ||
        match(user, m_Mul(m_Specific(offset), m_SpecificInt(8))) ||
        match(user, m_Shl(m_Specific(offset), m_SpecificInt(3))))
      findExtractedWidths(user, bits);
    else if (match(user, m_LShr(m_Value(), m_Specific(offset))))
      for (User *element : user->users())
        if (isa<TruncInst>(element))
          bits.push_back(element->getType()->getIntegerBitWidth());
  }
}

/// An empty assembly statement only hides a value from the optimiser.
static Value *lookThroughAssembly(Value *value) {
  auto *call = dyn_cast<CallInst>(value);
  bool hides =
      call && call->isInlineAsm() && call->arg_size() == 1 &&
      cast<InlineAsm>(call->getCalledOperand())->getAsmString().empty();
  return hides ? call->getArgOperand(0) : value;
}

std::optional<PartOfWord> mlir::tile::cpu::matchPartOfWord(llvm::Value *word) {
  llvm::Value *element = nullptr;
  llvm::Value *byte = nullptr;
  if (!match(lookThroughAssembly(word),
             m_PtrAdd(m_Value(element), m_SExtOrSelf(m_Neg(m_Value(byte))))) ||
      !match(byte, m_And(m_PtrToInt(m_Specific(element)), m_SpecificInt(3))))
    return std::nullopt;
  SmallVector<unsigned> bits;
  findExtractedWidths(byte, bits);
  return PartOfWord{element,
                    !bits.empty() && *min_element(bits) == 16 ? 2U : 1U};
}
