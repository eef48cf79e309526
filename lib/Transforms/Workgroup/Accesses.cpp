//===- Accesses.cpp - Which ops touch each workgroup buffer ---------------===//

#include "Workgroup/Accesses.h"

#include "Support/PassDialects.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Utils/Inlining.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether `op` is done with its operands' memory when it ends. An asynchronous
/// copy is not, nor a mailbox, nor anything that we do not know.
static bool isSynchronous(Operation *op) {
  if (isa<memref::DmaStartOp, HwMailboxOpenOp>(op))
    return false;
  return isa_and_nonnull<TileDialect, memref::MemRefDialect,
                         vector::VectorDialect>(op->getDialect()) ||
         isa<affine::AffineReadOpInterface, affine::AffineWriteOpInterface,
             LLVM::LoadOp, LLVM::StoreOp, LLVM::AtomicRMWOp,
             LLVM::AtomicCmpXchgOp, LLVM::MemcpyOp, LLVM::MemmoveOp,
             LLVM::MemsetOp, gpu::SubgroupMmaLoadMatrixOp,
             gpu::SubgroupMmaStoreMatrixOp>(op) ||
         getVisibleCallee(op);
}

/// Whether `op` may take an integer for an address, as assembly and the
/// vendors' matrix descriptors do.
static bool mayTakeIntegerAddress(Operation *op) {
  if (isa<CallOpInterface>(op))
    return !getVisibleCallee(op);
  if (isa<LLVM::InlineAsmOp, LLVM::CallIntrinsicOp>(op))
    return true;
  return !llvm::is_contained({"affine", "cf", "func", "gpu", "llvm", "memref",
                              "scf", "tile", "vector"},
                             op->getName().getDialectNamespace()) &&
         !isMemoryEffectFree(op);
}

/// Whether `use` only hands its value on, in a way that `Provenance` follows.
static bool forwards(OpOperand &use) {
  Operation *op = use.getOwner();
  if (op->hasTrait<OpTrait::ReturnLike>() &&
      isa<FunctionOpInterface>(op->getParentOp()))
    return true;
  if (op->hasTrait<OpTrait::IsTerminator>() || op->getNumRegions() != 0)
    return !getReceivers(use).empty();
  // Buffers that are promised to be distinct must not get the same address.
  return isMemoryEffectFree(op) && !isa<memref::DistinctObjectsOp>(op);
}

BufferAccesses::BufferAccesses(const Inventory &inventory)
    : escapes(inventory.buffers.size()) {
  for (auto [position, buffer] : llvm::enumerate(inventory.buffers))
    for (Value value : buffer.values)
      named[value] = position;

  // A caller's buffer can escape in a callee, so this looks through arguments.
  CallSites calls(inventory.root->getParentOp());
  auto mark = [&](SmallVector<Operation *> &marks, OpOperand &use) {
    for (Value root : Provenance(use.get(), &calls).roots)
      if (auto found = named.find(root); found != named.end())
        marks[found->second] = use.getOwner();
  };
  // Turning an address into an integer is harmless, unless some op can access
  // memory through an address that we cannot trace.
  SmallVector<Operation *> exposures(escapes.size());
  bool hasUntracedAccess = false;

  auto visit = [&](OpOperand &use) {
    Operation *op = use.getOwner();
    if (exposesAddress(use) && !op->hasTrait<OpTrait::IsTerminator>())
      return mark(exposures, use);
    if (forwards(use))
      return;
    if (!isSynchronous(op))
      mark(escapes, use);
    for (Value root : Provenance(use.get()).roots) {
      if (auto found = named.find(root); found != named.end())
        byOp[op].push_back(found->second);
      else if (classifyRoot(root) == RootKind::Opaque)
        hasUntracedAccess = true;
    }
  };
  for (Operation *function : inventory.reached)
    function->walk([&](Operation *op) {
      hasUntracedAccess |= mayTakeIntegerAddress(op);
      for (OpOperand &use : op->getOpOperands())
        if (isMemory(use.get()) &&
            getStatedSpace(use.get().getType()) != Space::Global)
          visit(use);
    });
  if (hasUntracedAccess)
    for (auto [escape, exposure] : llvm::zip_equal(escapes, exposures))
      escape = escape ? escape : exposure;
}
