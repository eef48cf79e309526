//===- Ordering.cpp - Orders and scopes of LLVM's instructions ------------===//

#include "Ordering.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/MemoryModelRelaxationAnnotations.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::AtomicOrdering;
using llvm::Instruction;
using llvm::StringRef;

void Capabilities::addFence(const Ordering &ordering) {
  scopes.set(size_t(ordering.scope));
  hasAcquireFence |= ordering.acquires;
}

void Capabilities::addAtomic(const Ordering &ordering, uint64_t bytes) {
  if (ordering.acquires || ordering.releases)
    scopes.set(size_t(ordering.scope));
  atomicBytes = std::min(atomicBytes, llvm::bit_floor(bytes));
}

static Ordering describe(const Instruction &instruction, AtomicOrdering order) {
  Ordering ordering;
  ordering.acquires = llvm::isAcquireOrStronger(order);
  ordering.releases = llvm::isReleaseOrStronger(order);
  StringRef name =
      instruction.getContext()
          .getSyncScopeName(*llvm::getAtomicSyncScopeID(&instruction))
          .value_or("");
  ordering.ordersOwnSpaceOnly = name.consume_back("one-as");
  ordering.scope = llvm::StringSwitch<Scope>(name.rtrim('-'))
                       .Case("singlethread", Scope::Thread)
                       .Case("wavefront", Scope::Warp)
                       .Cases({"workgroup", "block"}, Scope::Block)
                       .Case("cluster", Scope::Cluster)
                       .Default(Scope::Device);
  return ordering;
}

Ordering cpu::orderingOf(const Instruction &atomic) {
  if (const auto *update = llvm::dyn_cast<llvm::AtomicRMWInst>(&atomic))
    return describe(atomic, update->getOrdering());
  if (const auto *exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&atomic))
    return describe(atomic, exchange->getSuccessOrdering());
  if (const auto *load = llvm::dyn_cast<llvm::LoadInst>(&atomic))
    return describe(atomic, load->getOrdering());
  return describe(atomic, llvm::cast<llvm::StoreInst>(atomic).getOrdering());
}

Ordering cpu::failureOrderingOf(const Instruction &atomic) {
  return describe(
      atomic, llvm::cast<llvm::AtomicCmpXchgInst>(atomic).getFailureOrdering());
}

static Ordering describeFence(const llvm::FenceInst &fence) {
  Ordering ordering = describe(fence, fence.getOrdering());
  constexpr StringRef kSpaces = "amdgpu-synchronize-as";
  if (llvm::MMRAMetadata tags(fence); tags.hasTagWithPrefix(kSpaces)) {
    ordering.ordersGlobal = tags.hasTag(kSpaces, "global");
    ordering.ordersWorkgroup = tags.hasTag(kSpaces, "local");
  }
  return ordering;
}

std::optional<Ordering> cpu::findFence(const Instruction &instruction) {
  if (const auto *fence = llvm::dyn_cast<llvm::FenceInst>(&instruction))
    return describeFence(*fence);
  const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  switch (call ? call->getIntrinsicID() : llvm::Intrinsic::not_intrinsic) {
  case llvm::Intrinsic::nvvm_membar_cta:
    return Ordering{true, true, Scope::Block};
  case llvm::Intrinsic::nvvm_fence_sc_cluster:
    return Ordering{true, true, Scope::Cluster};
  case llvm::Intrinsic::nvvm_membar_gl:
  case llvm::Intrinsic::nvvm_membar_sys:
    return Ordering{true, true, Scope::Device};
  default:
    return std::nullopt;
  }
}
