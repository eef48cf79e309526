//===- AtomicModels.cpp - What an atomic does to memory -------------------===//

#include "Models.h"

#include "Races/RaceChecker.h"
#include "llvm/IR/DataLayout.h"

#include <cmath>

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using RMW = llvm::AtomicRMWInst;

static double combineFloats(RMW::BinOp operation, double old, double value) {
  switch (operation) {
  case RMW::FAdd:
    return old + value;
  case RMW::FSub:
    return old - value;
  case RMW::FMax:
    return maximumNumber(old, value);
  case RMW::FMin:
    return minimumNumber(old, value);
  case RMW::FMaximum:
    return maximum(old, value);
  case RMW::FMinimum:
    return minimum(old, value);
  default:
    llvm_unreachable("not a float operation");
  }
}

static uint64_t combineIntegers(RMW::BinOp operation, unsigned bits,
                                uint64_t old, uint64_t value) {
  bool less = llvm::SignExtend64(old, bits) < llvm::SignExtend64(value, bits);
  switch (operation) {
  case RMW::Xchg:
    return value;
  case RMW::Add:
    return old + value;
  case RMW::Sub:
    return old - value;
  case RMW::And:
    return old & value;
  case RMW::Nand:
    return ~(old & value);
  case RMW::Or:
    return old | value;
  case RMW::Xor:
    return old ^ value;
  case RMW::Max:
    return less ? value : old;
  case RMW::Min:
    return less ? old : value;
  case RMW::UMax:
    return std::max(old, value);
  case RMW::UMin:
    return std::min(old, value);
  case RMW::UIncWrap:
    return old >= value ? 0 : old + 1;
  case RMW::UDecWrap:
    return old == 0 || old > value ? value : old - 1;
  case RMW::USubCond:
    return old >= value ? old - value : old;
  case RMW::USubSat:
    return old >= value ? old - value : 0;
  default:
    llvm_unreachable("not an integer operation");
  }
}

static uint64_t combine(const Atomic &atomic, bool flushes, uint64_t old,
                        uint64_t value) {
  const Number &format = atomic.element;
  if (!RMW::isFPOperation(atomic.operation))
    return combineIntegers(atomic.operation, format.bits, old, value);
  auto flush = [&](uint64_t bits) {
    return flushes ? format.flush(bits) : bits;
  };
  double result = combineFloats(atomic.operation, format.decode(flush(old)),
                                format.decode(flush(value)));
  if (std::isnan(result) && atomic.givesCanonicalNaN && format.bits < 64)
    return format.canonicalNaN();
  return flush(format.encode(result));
}

/// On a peer's memory, ptxas makes a plain load and store of the others.
static bool worksOnPeer(const Atomic &atomic) {
  if (atomic.kind != Atomic::Update || atomic.operation == RMW::Xchg)
    return true;
  if (atomic.operation == RMW::FAdd)
    return atomic.element.bits == 8 * atomic.access.bytes;
  return atomic.access.bytes < 8 || atomic.operation == RMW::Add ||
         atomic.operation == RMW::Sub;
}

AccessKind Atomic::kindOfAccess(bool writes) const {
  if (!access.atomic)
    return writes ? AccessKind::Store : AccessKind::Load;
  return writes ? updateKind : AccessKind::AtomicLoad;
}

Atomic::Bytes Atomic::perform(Thread &thread, uint64_t address,
                              const Bytes &value, const Bytes &expected) const {
  thread.interleave();
  Space space = resolve(access.space, address);
  bool global = space == Space::Global;
  if (needsGlobal && !global)
    thread.fail("a vector atomic works only on global memory");
  char *memory = locate(thread, access, address);
  if (space == Space::Workgroup && isInOtherBlock(thread, address) &&
      !worksOnPeer(*this))
    thread.fail("this instruction is not atomic on a peer's memory");
  Bytes old = {};
  std::memcpy(old.data(), memory, access.bytes);

  Bytes updated = old;
  bool fails = kind == CompareExchange && old != expected;
  if (kind == CompareExchange && !fails)
    updated = value;
  size_t step = element.bits / 8;
  for (size_t at = 0; kind == Update && at < access.bytes; at += step) {
    uint64_t a = 0;
    uint64_t b = 0;
    std::memcpy(&a, &old[at], step);
    std::memcpy(&b, &value[at], step);
    uint64_t result = combine(*this, flushesOnGlobal && global, a, b);
    std::memcpy(&updated[at], &result, step);
  }
  if (RaceChecker *races = thread.machine->races.get())
    races->access(thread,
                  {kindOfAccess(kind != Load && !fails), space, memory,
                   access.bytes, updated.data(), fails ? onFailure : ordering});
  if (updated != old) {
    std::memcpy(memory, updated.data(), access.bytes);
    ++thread.machine->version;
  }
  return old;
}

static bool flushesOnGlobal(const RMW &update, const Chip &chip) {
  if (update.getOperation() != RMW::FAdd || !update.getType()->isFloatTy())
    return false;
  if (chip.vendor == Vendor::NVIDIA)
    return true;
  // The instructions of CDNA2 and RDNA3 flush. Without this promise, LLVM emits
  // a compare-and-swap loop instead.
  if (!update.hasMetadata("amdgpu.no.fine.grained.memory"))
    return false;
  // LLVM knows that CDNA2's flushes, and picks it only when it is allowed to.
  return chip.family == RDNA3 ||
         (chip.family == CDNA2 &&
          update.hasMetadata("amdgpu.ignore.denormal.mode"));
}

MemoryModel cpu::findAtomicModel(const llvm::Instruction &instruction,
                                 const Chip &chip) {
  Atomic atomic;
  atomic.givesCanonicalNaN = chip.vendor == Vendor::NVIDIA;
  atomic.ordering = orderingOf(instruction);
  llvm::Type *type = nullptr;
  unsigned addressSpace = 0;
  llvm::Align align;
  if (const auto *update = llvm::dyn_cast<RMW>(&instruction)) {
    atomic.kind = Atomic::Update;
    atomic.operation = update->getOperation();
    atomic.flushesOnGlobal = flushesOnGlobal(*update, chip);
    type = update->getType();
    addressSpace = update->getPointerAddressSpace();
    align = update->getAlign();
  } else if (const auto *exchange =
                 llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
    atomic.kind = Atomic::CompareExchange;
    atomic.onFailure = failureOrderingOf(instruction);
    type = exchange->getNewValOperand()->getType();
    addressSpace = exchange->getPointerAddressSpace();
    align = exchange->getAlign();
  } else {
    atomic.kind =
        llvm::isa<llvm::LoadInst>(instruction) ? Atomic::Load : Atomic::Update;
    atomic.updateKind = AccessKind::AtomicStore;
    type = llvm::getLoadStoreType(&instruction);
    addressSpace = llvm::getLoadStoreAddressSpace(&instruction);
    align = llvm::getLoadStoreAlignment(&instruction);
  }

  uint64_t bytes = instruction.getDataLayout().getTypeStoreSize(type);
  std::optional<Space> space = spaceOf(addressSpace);
  std::optional<Number> element = RMW::isFPOperation(atomic.operation)
                                      ? Number::of(type)
                                      : Number{unsigned(8 * bytes)};
  if (!space || !element || bytes > 8)
    return {};
  atomic.element = *element;
  atomic.access = {*space, bytes, std::max(align, llvm::Align(bytes)), true};

  Model model = [atomic](Thread &thread) {
    using Words = std::array<uint64_t, 2>;
    auto bytesOf = [](uint64_t word) {
      return llvm::bit_cast<Atomic::Bytes>(Words{word, 0});
    };
    Atomic::Bytes old = atomic.perform(
        thread, thread.in[0], bytesOf(thread.in[1]), bytesOf(thread.in[2]));
    thread.out[0] = llvm::bit_cast<Words>(old)[0];
    thread.out[1] = thread.out[0] == thread.in[2];
  };
  return {std::move(model), atomic};
}
