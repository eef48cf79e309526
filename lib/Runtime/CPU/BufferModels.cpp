//===- BufferModels.cpp - AMD's buffer resources, after the ISAs ----------===//
//
// A resource has 128 bits: a base address, a size in bytes and flags. A fat
// pointer is a resource above a 32-bit offset. An access past the size is
// skipped, and gives 0. Loads and stores are checked word by word.
//
//===----------------------------------------------------------------------===//

#include "BufferModels.h"

#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

constexpr unsigned kResourceBits = 128, kOffsetBits = 32;
constexpr unsigned kSizeShift = 64, kFlagsShift = 96;
/// RDNA's OOB_SELECT field, and its value that checks only for a size of 0.
constexpr unsigned kCheckShift = kFlagsShift + 28, kNoCheck = 2;

static bool isFatPointer(const Value *value) {
  auto *pointer = dyn_cast<PointerType>(value->getType());
  return pointer && pointer->getAddressSpace() == AMDGPUAS::BUFFER_FAT_POINTER;
}

namespace {
class BufferExpander : IRBuilder<> {
public:
  explicit BufferExpander(Instruction &instruction)
      : IRBuilder<>(&instruction), instruction(instruction),
        layout(instruction.getDataLayout()) {}

  /// Replaces the instruction if it has to do with buffers.
  void run();

private:
  struct Place {
    Value *resource, *offset;
    /// Is added after the range check.
    Value *unchecked;
  };

  Place split(Value *fatPointer);
  Value *join(Value *resource, Value *offset, Type *pointer);
  /// Runs `access` on the address `skipped` bytes after `place`, if in range.
  Value *guard(const Place &place, uint64_t skipped, Type *accessed,
               function_ref<Value *(Value *)> access);
  /// Stores `stored`, or if that is null, loads a value of `type`.
  Value *transfer(const Place &place, Type *type, Value *stored);
  Value *expandFatAccess(unsigned pointerOperand, Type *accessed);
  Value *expandIntrinsic(CallInst &call);
  Value *expand();

  Instruction &instruction;
  const DataLayout &layout;
};
} // namespace

BufferExpander::Place BufferExpander::split(Value *fatPointer) {
  Value *bits =
      CreatePtrToInt(fatPointer, getIntNTy(kResourceBits + kOffsetBits));
  return {CreateTrunc(CreateLShr(bits, kOffsetBits), getIntNTy(kResourceBits)),
          CreateTrunc(bits, getInt32Ty()), getInt32(0)};
}

Value *BufferExpander::join(Value *resource, Value *offset, Type *pointer) {
  if (pointer->getPointerAddressSpace() == AMDGPUAS::BUFFER_RESOURCE)
    return CreateIntToPtr(resource, pointer);
  Type *wide = getIntNTy(kResourceBits + kOffsetBits);
  Value *high = CreateShl(CreateZExt(resource, wide), kOffsetBits);
  return CreateIntToPtr(CreateOr(high, CreateZExt(offset, wide)), pointer);
}

Value *BufferExpander::guard(const Place &place, uint64_t skipped,
                             Type *accessed,
                             function_ref<Value *(Value *)> access) {
  auto field = [&](unsigned shift, unsigned bits) {
    return CreateZExt(
        CreateTrunc(CreateLShr(place.resource, shift), getIntNTy(bits)),
        getInt64Ty());
  };
  Value *offset =
      CreateZExt(CreateAdd(place.offset, getInt32(skipped)), getInt64Ty());
  Value *end = CreateAdd(offset, getInt64(layout.getTypeStoreSize(accessed)));
  Value *size = field(kSizeShift, 32);
  Value *isUnchecked = CreateICmpEQ(field(kCheckShift, 2), getInt64(kNoCheck));
  Value *isInRange = CreateSelect(isUnchecked, CreateIsNotNull(size),
                                  CreateICmpULE(end, size));
  Value *address = CreateAdd(CreateAdd(field(0, 64), offset),
                             CreateZExt(place.unchecked, getInt64Ty()));

  BasicBlock *skipping = GetInsertBlock();
  Instruction *inside = SplitBlockAndInsertIfThen(isInRange, &instruction,
                                                  /*Unreachable=*/false);
  SetInsertPoint(inside);
  Value *result =
      access(CreateIntToPtr(address, getPtrTy(AMDGPUAS::GLOBAL_ADDRESS)));
  SetInsertPoint(&instruction);
  if (result->getType()->isVoidTy())
    return result;
  PHINode *merged = CreatePHI(result->getType(), 2);
  merged->addIncoming(result, inside->getParent());
  merged->addIncoming(Constant::getNullValue(result->getType()), skipping);
  return merged;
}

Value *BufferExpander::transfer(const Place &place, Type *type, Value *stored) {
  uint64_t bytes = layout.getTypeStoreSize(type);
  uint64_t count =
      bytes % 4 == 0 && !type->isAggregateType() && !type->isPtrOrPtrVectorTy()
          ? bytes / 4
          : 1;
  auto move = [&](uint64_t i, Type *piece, Value *value) {
    return guard(place, 4 * i, piece, [&](Value *address) -> Value * {
      if (value)
        return CreateAlignedStore(value, address, Align(1));
      return CreateAlignedLoad(piece, address, Align(1));
    });
  };
  if (count == 1)
    return move(0, type, stored);
  Type *words = FixedVectorType::get(getInt32Ty(), count);
  Value *all = stored ? CreateBitCast(stored, words) : PoisonValue::get(words);
  for (uint64_t i = 0; i < count; ++i) {
    if (stored)
      move(i, getInt32Ty(), CreateExtractElement(all, i));
    else
      all = CreateInsertElement(all, move(i, getInt32Ty(), nullptr), i);
  }
  return CreateBitCast(all, type);
}

Value *BufferExpander::expandFatAccess(unsigned pointerOperand,
                                       Type *accessed) {
  Value *pointer = instruction.getOperand(pointerOperand);
  if (!isFatPointer(pointer))
    return nullptr;
  Place place = split(pointer);
  if (!instruction.isAtomic() && !instruction.isVolatile())
    return transfer(place, accessed,
                    pointerOperand == 1 ? instruction.getOperand(0) : nullptr);
  Value *result = guard(place, 0, accessed, [&](Value *address) {
    Instruction *copy = Insert(instruction.clone());
    copy->setOperand(pointerOperand, address);
    return copy;
  });
  // The instruction gives only the old value, which LLVM then compares.
  if (auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return CreateInsertValue(
        result,
        CreateICmpEQ(CreateExtractValue(result, 0), swap->getCompareOperand()),
        1);
  return result;
}

static std::optional<AtomicRMWInst::BinOp> getBufferUpdate(Intrinsic::ID id) {
  switch (id) {
  case Intrinsic::amdgcn_raw_ptr_buffer_atomic_fadd:
    return AtomicRMWInst::FAdd;
  case Intrinsic::amdgcn_raw_ptr_buffer_atomic_fmax:
    return AtomicRMWInst::FMax;
  case Intrinsic::amdgcn_raw_ptr_buffer_atomic_smax:
    return AtomicRMWInst::Max;
  case Intrinsic::amdgcn_raw_ptr_buffer_atomic_umin:
    return AtomicRMWInst::UMin;
  default:
    return std::nullopt;
  }
}

Value *BufferExpander::expandIntrinsic(CallInst &call) {
  auto operand = [&](unsigned position) {
    return call.getArgOperand(position);
  };
  auto placeAt = [&](unsigned first) -> Place {
    return {CreatePtrToInt(operand(first), getIntNTy(kResourceBits)),
            operand(first + 1), operand(first + 2)};
  };
  // These atomics are relaxed, and are performed in the device's L2 cache.
  constexpr AtomicOrdering relaxed = AtomicOrdering::Monotonic;
  SyncScope::ID device = getContext().getOrInsertSyncScopeID("agent");
  switch (call.getIntrinsicID()) {
  case Intrinsic::amdgcn_make_buffer_rsrc: {
    // A raw buffer's stride only swizzles the cache.
    Type *whole = getIntNTy(kResourceBits);
    Value *resource = CreatePtrToInt(operand(0), whole);
    for (auto [position, shift] :
         {std::pair(2, kSizeShift), {3, kFlagsShift}}) {
      Value *word = CreateTrunc(operand(position), getInt32Ty());
      resource = CreateOr(resource, CreateShl(CreateZExt(word, whole), shift));
    }
    return join(resource, getInt32(0), call.getType());
  }
  case Intrinsic::amdgcn_raw_ptr_buffer_load:
    return transfer(placeAt(0), call.getType(), nullptr);
  case Intrinsic::amdgcn_raw_ptr_buffer_store:
    return transfer(placeAt(1), operand(0)->getType(), operand(0));
  case Intrinsic::amdgcn_raw_ptr_buffer_atomic_cmpswap:
    return guard(placeAt(2), 0, call.getType(), [&](Value *address) {
      return CreateExtractValue(CreateAtomicCmpXchg(address, operand(1),
                                                    operand(0), MaybeAlign(),
                                                    relaxed, relaxed, device),
                                0);
    });
  default:
    break;
  }
  std::optional<AtomicRMWInst::BinOp> operation =
      getBufferUpdate(call.getIntrinsicID());
  if (!operation)
    return nullptr;
  return guard(placeAt(1), 0, call.getType(), [&](Value *address) {
    AtomicRMWInst *update = CreateAtomicRMW(*operation, address, operand(0),
                                            MaybeAlign(), relaxed, device);
    // With these it is the chip's own instruction, which may flush subnormals.
    for (StringRef promise :
         {"amdgpu.no.fine.grained.memory", "amdgpu.ignore.denormal.mode"})
      update->setMetadata(promise, MDNode::get(getContext(), {}));
    return update;
  });
}

/// Null if the instruction stays.
Value *BufferExpander::expand() {
  if (auto *call = dyn_cast<CallInst>(&instruction))
    return expandIntrinsic(*call);
  if (isa<LoadInst, StoreInst>(instruction))
    return expandFatAccess(isa<StoreInst>(instruction) ? 1 : 0,
                           getLoadStoreType(&instruction));
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction))
    return expandFatAccess(0, instruction.getOperand(1)->getType());
  if (!isFatPointer(&instruction))
    return nullptr;
  if (isa<AddrSpaceCastInst>(instruction))
    return join(
        CreatePtrToInt(instruction.getOperand(0), getIntNTy(kResourceBits)),
        getInt32(0), instruction.getType());
  if (!isa<GetElementPtrInst>(instruction))
    return nullptr;
  Place place = split(instruction.getOperand(0));
  Value *step =
      emitGEPOffset(this, layout, &instruction, /*NoAssumptions=*/true);
  return join(place.resource, CreateAdd(place.offset, step),
              instruction.getType());
}

void BufferExpander::run() {
  Value *replacement = expand();
  if (!replacement)
    return;
  if (!instruction.use_empty())
    instruction.replaceAllUsesWith(replacement);
  instruction.eraseFromParent();
}

void mlir::tile::cpu::expandBufferAccesses(Function &function) {
  // NVIDIA has another use for the address space of fat pointers.
  if (!function.getParent()->getTargetTriple().isAMDGPU())
    return;
  for (Instruction *instruction :
       to_vector(make_pointer_range(instructions(function))))
    BufferExpander(*instruction).run();
}
