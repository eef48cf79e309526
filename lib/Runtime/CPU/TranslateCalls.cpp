//===- TranslateCalls.cpp - Binding calls to their models -----------------===//

#include "Translator.h"

#include "MatrixModels.h"
#include "WarpgroupModels.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;

/// The one function that compiled code calls. The first two operands and the
/// first result travel in registers.
static uint64_t runModel(Thread *thread, const Site *site, uint64_t first,
                         uint64_t second) {
  thread->site = site;
  thread->in[0] = first;
  thread->in[1] = second;
  site->model(*thread);
  return thread->out[0];
}

Value *Translator::offsetFrom(Value *pointer, uint64_t bytes) {
  return bytes ? builder.CreatePtrAdd(pointer, builder.getInt64(bytes))
               : pointer;
}

Parts Translator::invoke(Model model, ArrayRef<Value *> operands,
                         ArrayRef<Type *> results) {
  Type *word = builder.getInt64Ty();
  Type *pointer = builder.getPtrTy();
  const Site &site = code.sites.emplace_back(
      Site{current, unsigned(code.sites.size()), std::move(model)});
  Parts arguments = {thread,
                     builder.getInt64(reinterpret_cast<uint64_t>(&site)),
                     llvm::UndefValue::get(word), llvm::UndefValue::get(word)};
  for (auto [i, operand] : llvm::enumerate(operands)) {
    Value *slot = builder.CreateZExt(operand, word);
    if (i < 2)
      arguments[2 + i] = slot;
    else
      builder.CreateStore(slot, offsetFrom(thread, i * sizeof(uint64_t)));
  }
  Value *first = builder.CreateCall(
      llvm::FunctionType::get(word, {pointer, word, word, word}, false),
      builder.CreateIntToPtr(
          builder.getInt64(reinterpret_cast<uint64_t>(&runModel)), pointer),
      arguments);

  Parts parts;
  for (auto [i, type] : llvm::enumerate(results)) {
    size_t offset = (Thread::kMaxValues + i) * sizeof(uint64_t);
    parts.push_back(builder.CreateTrunc(
        i == 0 ? first : builder.CreateLoad(word, offsetFrom(thread, offset)),
        type));
  }
  return parts;
}

Parts Translator::invokePacked(Model model, ArrayRef<Value *> operands) {
  Type *result = current->getType();
  ArrayRef<Type *> members(result);
  if (result->isStructTy() || result->isVoidTy())
    members = result->subtypes();
  auto fits = [&](Type *type) {
    return !type->isAggregateType() && type->isSized() &&
           layout.getTypeSizeInBits(type) <= 64;
  };
  if (std::max(operands.size(), members.size()) > Thread::kMaxValues ||
      !llvm::all_of(members, fits) ||
      !llvm::all_of(operands, [&](Value *v) { return fits(v->getType()); }))
    return refuse("an instruction with operands this wide");

  auto slotType = [&](Type *type) -> Type * {
    return builder.getIntNTy(layout.getTypeSizeInBits(type));
  };
  Parts slots;
  for (Value *operand : operands)
    slots.push_back(regroup(partsOf(operand), slotType(operand->getType()))[0]);
  Types resultSlots(llvm::map_range(members, slotType));
  return regroup(invoke(std::move(model), slots, resultSlots),
                 partTypes(result));
}

/// A false assumption, such as `memref.assume_alignment`, is a broken promise.
Parts Translator::translateAssumption(CallInst &call) {
  Value *holds = partOf(call.getArgOperand(0));
  for (unsigned i = 0; i < call.getNumOperandBundles(); ++i) {
    llvm::OperandBundleUse bundle = call.getOperandBundleAt(i);
    if (bundle.getTagName() != "align" || bundle.Inputs.size() != 2)
      continue;
    Value *address = partOf(bundle.Inputs[0]);
    Value *align =
        builder.CreateZExtOrTrunc(partOf(bundle.Inputs[1]), address->getType());
    Value *below = builder.CreateNot(builder.CreateNeg(align));
    holds = builder.CreateAnd(
        builder.CreateIsNull(builder.CreateAnd(address, below)), holds);
  }
  return invoke(
      [](Thread &thread) {
        if (!thread.in[0])
          thread.fail("this assumption is false");
      },
      holds);
}

Parts Translator::translateInlineAssembly(CallInst &call) {
  auto *assembly = cast<llvm::InlineAsm>(call.getCalledOperand());
  StringRef text = assembly->getAsmString();
  // An empty string hides a value from the optimiser, or stops code moving.
  if (text.trim().empty() && call.getType()->isVoidTy())
    return {};
  if (text.trim().empty() && call.arg_size() == 1 &&
      call.getArgOperand(0)->getType() == call.getType() &&
      assembly->ParseConstraints().front().hasMatchingInput())
    return partsOf(call.getArgOperand(0));

  if (chip.vendor == Vendor::AMD && call.getType()->isVoidTy() &&
      text.trim().starts_with("s_wait") && !text.trim().contains('\n'))
    return {};
  if (chip.vendor == Vendor::NVIDIA)
    if (MemoryModel found = findInlinePTXModel(call, chip); found.model)
      return invokeAccess(std::move(found), Parts(call.args()));

  // Its sums are too many for one model's slots.
  std::vector<Model> models = findWarpgroupModels(text, chip);
  if (!models.empty() && call.arg_size() == 2 + (4 * models.size())) {
    Parts sums;
    for (Model &model : models) {
      Parts operands = {partOf(call.getArgOperand(0)),
                        partOf(call.getArgOperand(1))};
      for (unsigned i = 0; i < 4; ++i)
        operands.push_back(partOf(call.getArgOperand(2 + sums.size() + i)));
      sums.append(
          invoke(std::move(model), operands, Types(4, builder.getInt32Ty())));
    }
    return sums;
  }
  return refuse("inline assembly '" + text + "'");
}

Parts Translator::translateCall(CallInst &call) {
  if (call.isInlineAsm())
    return translateInlineAssembly(call);
  Function *callee = call.getCalledFunction();
  if (!callee)
    return refuse("indirect calls");
  if (!callee->isIntrinsic())
    for (Value *argument : call.args())
      if (argument->getType()->isPointerTy())
        noteWrite(argument);
  if (!callee->isDeclaration())
    return translateFunctionCall(call);

  switch (call.getIntrinsicID()) {
  case llvm::Intrinsic::trap:
  case llvm::Intrinsic::debugtrap:
    return invoke([](Thread &thread) { thread.fail("the kernel trapped"); },
                  {});
  case llvm::Intrinsic::assume:
    return translateAssumption(call);
  case llvm::Intrinsic::lifetime_start:
  case llvm::Intrinsic::lifetime_end:
  case llvm::Intrinsic::experimental_noalias_scope_decl:
  case llvm::Intrinsic::prefetch:
    return {};
  default:
    break;
  }
  if (std::optional<Parts> parts = translateMemoryIntrinsic(call))
    return std::move(*parts);
  if (std::optional<Parts> parts = translateArithmeticIntrinsic(call))
    return std::move(*parts);

  // Its sums are too wide for one slot.
  if (Model model = findMfmaModel(call, chip)) {
    ++convergingSites;
    Parts elements;
    for (unsigned operand : {0, 1, 2})
      elements.append(partsOf(call.getArgOperand(operand)));
    return invoke(std::move(model), elements, partTypes(call.getType()));
  }

  bool amd = chip.vendor == Vendor::AMD;
  Model model = amd ? findAMDModel(call, chip) : findNVIDIAModel(call, chip);
  if (!model)
    model = findLibraryModel(call, chip);
  if (!model)
    model = findFloat8Model(call, chip);
  if (!model)
    model = findMmaModel(call, chip);
  if (!model)
    return refuse("this call to '" + callee->getName() + "'");
  convergingSites += amd ? callee->isConvergent()
                         : callee->getName() == "llvm.nvvm.activemask";
  Parts operands;
  for (llvm::Use &argument : call.args())
    if (!call.paramHasAttr(argument.getOperandNo(), llvm::Attribute::ImmArg))
      operands.push_back(argument);
  return invokePacked(std::move(model), operands);
}
