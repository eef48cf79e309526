//===- TranslateAccesses.cpp - Loads, stores, atomics and fences ----------===//

#include "Translator.h"

#include "PartOfWord.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::Align;

void Translator::noteWrite(Value *pointer) {
  Value *object = llvm::getUnderlyingObject(pointer);
  std::optional<Space> space =
      spaceOf(object->getType()->getPointerAddressSpace());
  if (space == Space::Workgroup || space == Space::Private ||
      isa<llvm::AllocaInst>(object))
    return;
  Value *address = partOf(pointer);
  if (std::optional<unsigned> origin = originOf(address))
    code.capabilities.writtenOrigins.insert(*origin);
  else if (!pointerParameters.contains(roots.lookup_or(address, address)))
    code.capabilities.writesUnknownOrigin = true;
}

Value *Translator::stagingBuffer(uint64_t bytes) {
  if (!staging) {
    BasicBlock &entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
    staging = llvm::IRBuilder<>(&entry, entry.begin())
                  .CreateAlloca(llvm::ArrayType::get(builder.getInt8Ty(), 0));
  }
  if (uint64_t room = staging->getAllocatedType()->getArrayNumElements();
      room < bytes) {
    staging->setAllocatedType(llvm::ArrayType::get(builder.getInt8Ty(), bytes));
    code.frameBytes += bytes - room;
  }
  return staging;
}

Parts Translator::translateAccess(Instruction &instruction) {
  Type *type = llvm::getLoadStoreType(&instruction);
  Value *pointer = llvm::getLoadStorePointerOperand(&instruction);
  bool isVolatile = instruction.isVolatile();
  convergingSites += isVolatile && chip.vendor == Vendor::AMD;
  // In PTX a volatile access is a relaxed one. In LLVM's model it is plain.
  Access what = {spaceOfPointer(pointer), layout.getTypeStoreSize(type),
                 llvm::getLoadStoreAlignment(&instruction),
                 isVolatile && chip.vendor == Vendor::NVIDIA};
  if (what.atomic)
    code.capabilities.addAtomic({}, what.bytes);
  SmallVector<Field> fields;
  appendFields(type, 0, fields);

  if (auto *written = dyn_cast<llvm::StoreInst>(&instruction)) {
    // The race checker compares the new bits with the old, so they are staged.
    Value *staged = stagingBuffer(what.bytes);
    for (auto [field, part] :
         llvm::zip(fields, fieldValues(written->getValueOperand(), fields)))
      builder.CreateAlignedStore(part, offsetFrom(staged, field.offset),
                                 Align(1));
    invoke(
        [=](Thread &thread) {
          if (isVolatile)
            thread.interleave();
          store(thread, what, thread.in[0],
                llvm::bit_cast<const char *>(thread.in[1]));
        },
        {partOf(pointer),
         builder.CreatePtrToInt(staged, builder.getInt64Ty())});
    code.sites.back().origin = originOf(partOf(pointer));
    noteWrite(pointer);
    return {};
  }

  Model model = reading([=](Thread &thread) {
    if (isVolatile)
      thread.interleave();
    return reinterpret_cast<uint64_t>(load(thread, what, thread.in[0]));
  });
  Value *bytes = builder.CreateIntToPtr(
      invoke(std::move(model), partOf(pointer), builder.getInt64Ty()).front(),
      builder.getPtrTy());
  code.sites.back().origin = originOf(partOf(pointer));
  Parts loaded;
  for (const Field &field : fields) {
    // Memory may hold anything above the bits of an i1.
    Type *whole = builder.getIntNTy(layout.getTypeStoreSizeInBits(field.type));
    loaded.push_back(builder.CreateTrunc(
        builder.CreateAlignedLoad(whole, offsetFrom(bytes, field.offset),
                                  Align(1)),
        field.type));
  }
  return regroup(loaded, partTypes(type));
}

Parts Translator::translateAtomic(Instruction &atomic) {
  MemoryModel found = findAtomicModel(atomic, chip);
  if (!found.model)
    return refuse("this atomic '" + Twine(atomic.getOpcodeName()) + "'");
  convergingSites += chip.vendor == Vendor::AMD;
  // The model takes the address first and the expected value last.
  SmallVector<Value *, 3> operands(atomic.operands());
  if (isa<llvm::StoreInst, llvm::AtomicCmpXchgInst>(atomic))
    std::swap(operands.end()[-1], operands.end()[-2]);
  return invokeAccess(std::move(found), operands);
}

Parts Translator::translateFence(const Ordering &ordering) {
  return invokeAccess({[ordering](Thread &thread) { thread.fence(ordering); },
                       std::nullopt,
                       {ordering}},
                      {});
}

Parts Translator::invokeAccess(MemoryModel found, ArrayRef<Value *> operands) {
  for (const Ordering &fence : found.fences)
    code.capabilities.addFence(fence);
  const auto *pointer = llvm::find_if(operands, [](Value *operand) {
    return operand->getType()->isPointerTy();
  });
  bool hasPointer = pointer != operands.end();
  std::optional<PartOfWord> part;
  if (const std::optional<Atomic> &atomic = found.atomic) {
    part = hasPointer && atomic->access.atomic ? matchPartOfWord(*pointer)
                                               : std::nullopt;
    code.capabilities.addAtomic(atomic->ordering,
                                part ? part->bytes : atomic->access.bytes);
    code.capabilities.addAtomic(atomic->onFailure, atomic->access.bytes);
    // Inline assembly may take its address as an integer.
    if (atomic->kind != Atomic::Load && hasPointer)
      noteWrite(*pointer);
    else if (atomic->kind != Atomic::Load)
      code.capabilities.writesUnknownOrigin = true;
  }
  if (part)
    invoke([](Thread &thread) { thread.byteInWord = thread.in[0] % 4; },
           partOf(part->element));

  Parts results = invokePacked(std::move(found.model), operands);
  if (hasPointer && !refusal) {
    code.sites.back().origin = originOf(partOf(*pointer));
    code.sites.back().partBytes = part ? part->bytes : 0;
  }
  return results;
}

std::optional<Parts> Translator::translateMemoryIntrinsic(CallInst &call) {
  if (call.getIntrinsicID() == llvm::Intrinsic::stacksave)
    return invokePacked(
        reading([](Thread &thread) { return thread.memory.list.size(); }), {});
  if (call.getIntrinsicID() == llvm::Intrinsic::stackrestore)
    return invokePacked(
        [](Thread &thread) { thread.memory.truncate(thread.in[0]); },
        call.getArgOperand(0));

  auto *fill = dyn_cast<llvm::MemIntrinsic>(&call);
  if (!fill)
    return std::nullopt;
  noteWrite(fill->getRawDest());
  Space to = spaceOfPointer(fill->getRawDest());
  std::optional<Space> from;
  if (auto *copy = dyn_cast<llvm::MemTransferInst>(fill))
    from = spaceOfPointer(copy->getRawSource());
  return invokePacked(
      [=](Thread &thread) {
        uint64_t bytes = thread.in[2];
        if (bytes == 0)
          return;
        Access target = {to, bytes, Align(1)};
        if (from)
          return store(thread, target, thread.in[0],
                       load(thread, {*from, bytes, Align(1)}, thread.in[1]));
        // The target is checked whole, and filled from a buffer on the stack.
        locate(thread, target, thread.in[0]);
        std::array<char, 256> pattern;
        pattern.fill(char(thread.in[1]));
        for (uint64_t done = 0; done < bytes; done += pattern.size()) {
          target.bytes = std::min(bytes - done, pattern.size());
          store(thread, target, thread.in[0] + done, pattern.data());
        }
      },
      {call.getArgOperand(0), call.getArgOperand(1), fill->getLength()});
}
