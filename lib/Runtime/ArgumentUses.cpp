//===- ArgumentUses.cpp - Which arguments a kernel may write --------------===//

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/IR/TileOps.h"
#include "tile/Runtime/Arguments.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tile;

static bool isMemory(Value value) {
  return isa<BaseMemRefType>(value.getType()) ||
         isa<LLVM::LLVMPointerType>(getElementTypeOrSelf(value));
}

/// Whether `op` itself may write through its operand `address`.
static bool writesThrough(Operation *op, Value address) {
  // These declare a write only so that they stay where they are.
  if (isa<AtomicLoadOp, PrivatizeOp>(op))
    return false;
  if (auto access = dyn_cast<AccessOpInterface>(op))
    return access.getBase() == address && !isa<tile::LoadOp>(op);
  // A stored pointer can be written through by whoever loads it.
  if (isa<LLVM::StoreOp>(op))
    return isMemory(address);
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  if (!effects)
    return isMemory(address) && !isa<BranchOpInterface>(op) &&
           !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
  SmallVector<MemoryEffects::EffectInstance> all;
  effects.getEffects(all);
  return llvm::any_of(all, [&](const MemoryEffects::EffectInstance &effect) {
    return isa<MemoryEffects::Write>(effect.getEffect()) &&
           (effect.getValue() ? effect.getValue() == address
                              : isMemory(address));
  });
}

/// The values to which an op may pass its operand `use`.
static SmallVector<Value> getReceivers(OpOperand &use) {
  Operation *op = use.getOwner();
  if (isa<memref::DistinctObjectsOp>(op))
    return {op->getResult(use.getOperandNumber())};
  SmallVector<Value> receivers;
  for (Block *successor : op->getSuccessors())
    llvm::append_range(receivers, successor->getArguments());
  if (op->hasTrait<OpTrait::IsTerminator>()) {
    op = op->getParentOp();
    if (isa<FunctionOpInterface>(op))
      return receivers;
  }
  llvm::append_range(receivers, op->getResults());
  for (Region &region : op->getRegions())
    llvm::append_range(receivers, region.getArguments());
  return receivers;
}

/// Follows the argument through views, branches, calls and integers.
static bool mayBeWritten(Value argument) {
  llvm::SmallSetVector<Value, 8> addresses;
  addresses.insert(argument);
  for (size_t i = 0; i < addresses.size(); ++i) {
    Value address = addresses[i];
    for (OpOperand &use : address.getUses()) {
      Operation *op = use.getOwner();
      auto call = dyn_cast<CallOpInterface>(op);
      auto callee = dyn_cast_if_present<FunctionOpInterface>(
          call ? call.resolveCallable() : nullptr);
      if (callee && !callee.isExternal() &&
          use.getOperandNumber() < callee.getNumArguments())
        addresses.insert(callee.getArgument(use.getOperandNumber()));
      else if (writesThrough(op, address))
        return true;
      bool givesInteger =
          !isMemory(address) ||
          isa<memref::ExtractAlignedPointerAsIndexOp, LLVM::PtrToIntOp>(op);
      for (Value receiver : getReceivers(use))
        if (givesInteger || isMemory(receiver))
          addresses.insert(receiver);
    }
  }
  return false;
}

SmallVector<ArgumentUse, 0> tile::findArgumentUses(Operation *kernel) {
  auto function = cast<gpu::GPUFuncOp>(kernel);
  SmallVector<ArgumentUse, 0> uses;
  for (BlockArgument argument :
       function.getArguments().take_front(function.getNumArguments())) {
    auto named = dyn_cast<NameLoc>(argument.getLoc());
    uses.push_back({named ? named.getName().str() : "",
                    isMemory(argument) && mayBeWritten(argument)});
  }
  return uses;
}
