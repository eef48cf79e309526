//===- TranslateMemory.cpp - Addresses and variables ----------------------===//

#include "Translator.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::Align;

void Translator::appendFields(Type *type, uint64_t offset,
                              SmallVectorImpl<Field> &fields) {
  auto *vector = dyn_cast<llvm::FixedVectorType>(type);
  uint64_t bits = layout.getTypeSizeInBits(type->getScalarType());
  if (auto *record = dyn_cast<llvm::StructType>(type)) {
    const llvm::StructLayout *members = layout.getStructLayout(record);
    for (auto [i, member] : llvm::enumerate(record->elements()))
      appendFields(member, offset + members->getElementOffset(i), fields);
  } else if (type->isArrayTy()) {
    Type *element = type->getArrayElementType();
    for (uint64_t i = 0; i < type->getArrayNumElements(); ++i)
      appendFields(element, offset + (i * layout.getTypeAllocSize(element)),
                   fields);
  } else if (vector && bits % 8 == 0) {
    for (uint64_t i = 0; i < vector->getNumElements(); ++i)
      fields.push_back({builder.getIntNTy(bits), offset + (i * bits / 8)});
  } else {
    // A vector of i1 is packed into bits.
    fields.push_back(
        {builder.getIntNTy(layout.getTypeSizeInBits(type)), offset});
  }
}

Parts Translator::fieldValues(Value *value, ArrayRef<Field> fields) {
  Types types;
  for (const Field &field : fields)
    types.push_back(field.type);
  return regroup(partsOf(value), types);
}

Space Translator::spaceOfPointer(Value *pointer) {
  unsigned number = pointer->getType()->getPointerAddressSpace();
  std::optional<Space> space = spaceOf(number);
  if (!space || (space == Space::Cluster && !chip.has(Clusters)))
    refuse("address space " + Twine(number));
  return space.value_or(Space::Generic);
}

/// Both back ends take an external array of no elements to be the memory that
/// the launch sizes.
static bool isDynamicBuffer(const llvm::GlobalVariable &global) {
  return spaceOf(global.getAddressSpace()) == Space::Workgroup &&
         global.hasExternalLinkage() &&
         global.getDataLayout().getTypeAllocSize(global.getValueType()) == 0;
}

uint64_t Translator::addressOfWorkgroupBuffer(llvm::GlobalVariable &global,
                                              uint64_t bytes, Align align) {
  // All the dynamic buffers of a kernel start at one address.
  bool isDynamic = isDynamicBuffer(global);
  uint64_t &address = workgroupAddresses[isDynamic ? nullptr : &global];
  if (address)
    return address;
  if (isDynamic) {
    code.dynamicBuffer = code.workgroup.list.size();
    for (llvm::GlobalVariable &other : global.getParent()->globals())
      if (isDynamicBuffer(other))
        align = std::max(align, other.getAlign().valueOrOne());
  }
  // Buffers that share bytes on a GPU lie apart here, so their sum may be
  // large.
  constexpr uint64_t kMaxTotalBytes = 64 << 20;
  address = code.workgroup.add(bytes, align, kMaxTotalBytes).value_or(0);
  if (!address)
    refuse("this much workgroup memory");
  code.workgroupGlobals.push_back(&global);
  return address;
}

uint64_t Translator::addressOf(llvm::GlobalVariable &global) {
  Type *type = global.getValueType();
  uint64_t bytes = layout.getTypeAllocSize(type);
  Align align = global.getAlign().value_or(layout.getABITypeAlign(type));
  if (spaceOfPointer(&global) == Space::Workgroup)
    return addressOfWorkgroupBuffer(global, bytes, align);

  if (const auto *found = globals.find(&global); found != globals.end())
    return reinterpret_cast<uint64_t>(found->second->getBufferStart());
  auto storage = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      bytes, "", std::max(align, Align(16)));
  if (!storage || !global.hasInitializer()) {
    refuse("the global '" + global.getName() + "'");
    return 0;
  }
  char *data = storage->getBufferStart();
  globals[&global] = std::move(storage);

  llvm::Constant *initial = global.getInitializer();
  std::memset(data, initial->isNullValue() ? 0 : 0x6D, bytes);
  if (initial->isNullValue() || isa<llvm::UndefValue>(initial))
    return reinterpret_cast<uint64_t>(data);
  SmallVector<Field> fields;
  appendFields(type, 0, fields);
  for (auto [field, part] : llvm::zip(fields, fieldValues(initial, fields)))
    llvm::StoreIntToMemory(cast<llvm::ConstantInt>(part)->getValue(),
                           reinterpret_cast<uint8_t *>(data + field.offset),
                           layout.getTypeStoreSize(field.type));
  return reinterpret_cast<uint64_t>(data);
}

Value *Translator::derive(Value *address, Value *base) {
  if (address != base && !isa<llvm::Constant>(address)) {
    Value *root = roots.lookup_or(base, base);
    roots[address] = root;
  }
  return address;
}

std::optional<unsigned> Translator::originOf(Value *address) {
  Value *root = roots.lookup_or(address, address);
  // The thread and the result's buffer come before the kernel's own arguments.
  if (auto *argument = dyn_cast<llvm::Argument>(root);
      argument && argument->getParent() == hostKernel)
    return argument->getArgNo() - 2;
  if (auto *constant = dyn_cast<llvm::ConstantInt>(root))
    for (auto [index, storage] :
         llvm::enumerate(llvm::make_second_range(globals)))
      if (constant->getZExtValue() -
              reinterpret_cast<uint64_t>(storage->getBufferStart()) <
          storage->getBufferSize())
        return hostKernel->arg_size() - 2 + index;
  return std::nullopt;
}

Parts Translator::translateAddress(llvm::GetElementPtrInst &gep) {
  return elementwise(gep, [&](ArrayRef<Value *> in) {
    Value *address = in.front();
    Type *type = address->getType();
    auto step = llvm::gep_type_begin(gep);
    for (Value *index : in.drop_front()) {
      Value *offset = nullptr;
      if (llvm::StructType *record = step.getStructTypeOrNull())
        offset = llvm::ConstantInt::get(
            type, layout.getStructLayout(record)->getElementOffset(
                      cast<llvm::ConstantInt>(index)->getZExtValue()));
      else
        offset = builder.CreateMul(
            builder.CreateSExtOrTrunc(index, type),
            llvm::ConstantInt::get(type,
                                   step.getSequentialElementStride(layout)));
      address = builder.CreateAdd(address, offset);
      ++step;
    }
    return derive(address, in.front());
  });
}

Parts Translator::translateAlloca(llvm::AllocaInst &alloca) {
  uint64_t elementBytes = layout.getTypeAllocSize(alloca.getAllocatedType());
  // NVIDIA's allocas give generic pointers.
  uint64_t aperture = spaceOfPointer(&alloca) == Space::Generic
                          ? apertureOf(Space::Private)
                          : 0;
  return invokePacked(
      [=, align = alloca.getAlign()](Thread &thread) {
        Variables &memory = thread.memory;
        size_t before = memory.storage.size();
        std::optional<uint64_t> address = memory.add(
            llvm::SaturatingMultiply(elementBytes, thread.in[0]), align);
        if (!address)
          thread.fail("the thread is out of private memory");
        thread.machine->fillWithJunk(
            MutableArrayRef(memory.storage).drop_front(before));
        thread.out[0] = aperture + *address;
      },
      alloca.getArraySize());
}
