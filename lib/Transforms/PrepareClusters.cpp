//===- PrepareClusters.cpp - Peers' addresses, and clusters of one block --===//

#include "Support/ClusterExchange.h"
#include "Support/PassDialects.h"
#include "tile/IR/Clusters.h"
#include "tile/Target/ModuleTargets.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/Kernels.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEPREPARECLUSTERS
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static Value castToGenericSpace(Emitter &b, Value memory) {
  Type type = withGenericSpace(memory.getType());
  if (isPointer(type))
    return LLVM::AddrSpaceCastOp::create(b, type, memory);
  return memref::MemorySpaceCastOp::create(b, type, memory);
}

/// The memory that `op` accesses, if it is a `tile` access or will become one.
static OpOperand *findAccessedMemory(Operation *op) {
  return llvm::TypeSwitch<Operation *, OpOperand *>(op)
      .Case([&](AccessOpInterface access) {
        return &op->getOpOperand(access.getValueOperands().size());
      })
      .Case<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(
          [](auto atomic) { return &atomic.getMemrefMutable(); })
      .Case<LLVM::AtomicRMWOp, LLVM::AtomicCmpXchgOp>(
          [](auto atomic) { return &atomic.getPtrMutable(); })
      .Default(nullptr);
}

static LogicalResult leaveClusterSpace(Operation *op, const Chip &chip) {
  OpOperand *memory = findAccessedMemory(op);
  if (!memory || !statesClusterSpace(memory->get().getType()))
    return success();
  if (chip.has(Clusters)) {
    Emitter b(op);
    memory->set(castToGenericSpace(b, memory->get()));
  } else if (isa<AccessOpInterface>(op)) {
    return op->emitOpError("accesses address space 7, a peer block's memory, "
                           "but ")
           << chip.name << " has no clusters";
  }
  return success();
}

/// Rewrites `op` for a chip on which each block is a cluster of its own.
static void assumeOneBlock(Operation *op) {
  if (!isa<gpu::ClusterIdOp, gpu::ClusterDimOp, gpu::ClusterBlockIdOp,
           gpu::ClusterDimBlocksOp, PeerOp, SyncClusterOp>(op))
    return;
  Emitter b(op);
  Operation *replacement =
      llvm::TypeSwitch<Operation *, Operation *>(op)
          .Case([&](gpu::ClusterIdOp id) {
            return gpu::BlockIdOp::create(b, id.getDimension());
          })
          .Case([&](gpu::ClusterDimOp count) {
            return gpu::GridDimOp::create(b, count.getDimension());
          })
          .Case([&](gpu::ClusterBlockIdOp) {
            return arith::ConstantIndexOp::create(b, 0);
          })
          .Case([&](gpu::ClusterDimBlocksOp) {
            return arith::ConstantIndexOp::create(b, 1);
          })
          .Case([&](PeerOp peer) {
            return castToGenericSpace(b, peer.getBuffer()).getDefiningOp();
          })
          .Default([&](Operation *) { return gpu::BarrierOp::create(b); });
  op->replaceAllUsesWith(replacement);
  op->erase();
}

static bool statesOneBlock(Operation *function) {
  return getKnownClusterSize(function) == ArrayRef<int32_t>{1, 1, 1};
}

/// Honours a stated size of one block, on a chip that has no clusters.
static void dropClusterSize(FunctionOpInterface function) {
  if (auto kernel = dyn_cast<gpu::GPUFuncOp>(*function))
    kernel.removeKnownClusterSizeAttr();
  function->removeDiscardableAttr(
      gpu::GPUDialect::KnownClusterSizeAttrHelper::getNameStr());
  function.walk([](Operation *op) {
    auto scope = op->getAttrOfType<ScopeAttr>("scope");
    if (isa<AtomicOpInterface, FenceOp>(op) && scope &&
        scope.getValue() == Scope::Cluster)
      op->setAttr("scope", ScopeAttr::get(op->getContext(), Scope::Block));
  });
}

static void removeClusters(Operation *root) {
  SmallVector<FunctionOpInterface> functions;
  root->walk([&](FunctionOpInterface one) { functions.push_back(one); });
  auto kernels = llvm::filter_to_vector(functions, isKernel);
  bool holdsInCallees =
      !kernels.empty() && llvm::all_of(kernels, statesOneBlock);
  for (FunctionOpInterface function : functions)
    if (statesOneBlock(function) ||
        (holdsInCallees && getKnownClusterSize(function).empty()))
      dropClusterSize(function);
  root->walk(assumeOneBlock);
}

namespace {
struct PrepareClusters : tile::impl::TilePrepareClustersBase<PrepareClusters> {
  using Base::Base;

  void runOnOperation() override {
    Operation *root = getOperation();
    const Chip *target = resolveChip(root, chip);
    if (!target || root->walk([&](Operation *op) -> WalkResult {
                         return leaveClusterSpace(op, *target);
                       })
                       .wasInterrupted())
      return signalPassFailure();
    if (!target->has(Clusters))
      removeClusters(root);
  }
};
} // namespace
