//===- Bufferize.cpp - A program's tensors as buffers ---------------------===//

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/FuncBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Dominance.h"
#include "tile/Conversion/Tensors.h"
#include "tile/Host/Passes.h"
#include "tile/Utils/Mapping.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEBUFFERIZE
#include "tile/Host/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool runsOnDevice(Operation *op) {
  for (; op; op = op->getParentOp())
    if (isa<gpu::LaunchOp, gpu::LaunchFuncOp>(op) ||
        getMapping(op) == MappedTo::Blocks)
      return true;
  return false;
}

/// Whether `op` copies all of `buffer` in one piece, as `gpu.memcpy` can.
static bool isPlainCopy(Operation *op, Value buffer) {
  auto copy = dyn_cast<memref::CopyOp>(op);
  return copy && !runsOnDevice(op) &&
         llvm::is_contained(op->getOperands(), buffer) &&
         llvm::all_of(op->getOperandTypes(), [](Type type) {
           auto memref = dyn_cast<MemRefType>(type);
           return memref && memref.getLayout().isIdentity();
         });
}

namespace {
struct BufferUses {
  BufferUses(memref::AllocOp buffer, const BufferViewFlowAnalysis &views) {
    for (Value view : views.resolve(buffer))
      for (Operation *user : view.getUsers()) {
        bool leaves = user->hasTrait<OpTrait::IsTerminator>() &&
                      user->getParentRegion() == buffer->getParentRegion();
        // What a callee or caller does with it is not known.
        bool isUnknown = leaves || isa<CallOpInterface>(user);
        bool isOnDevice = runsOnDevice(user);
        escapes |= leaves || (isUnknown && user->getNumResults() != 0);
        inLaterBlock |= !buffer->getBlock()->findAncestorOpInBlock(*user);
        onDevice |= isOnDevice || isUnknown;
        onHost |= !isOnDevice &&
                  (isUnknown || (!isMemoryEffectFree(user) &&
                                 !isa<gpu::MemcpyOp, gpu::MemsetOp>(user) &&
                                 !isPlainCopy(user, buffer)));
      }
  }

  bool onHost = false, onDevice = false, escapes = false, inLaterBlock = false;
};
} // namespace

/// The terminators before which `buffer` is freed: that of its block if no
/// other uses it, or else those that leave its region.
static SmallVector<Operation *> findEnds(memref::AllocOp buffer,
                                         const BufferUses &uses) {
  if (uses.escapes)
    return {};
  if (!uses.inLaterBlock)
    return {buffer->getBlock()->getTerminator()};
  DominanceInfo dominance;
  SmallVector<Operation *> ends;
  for (Block &block : *buffer->getParentRegion())
    if (block.hasNoSuccessors() &&
        dominance.dominates(buffer->getBlock(), &block))
      ends.push_back(block.getTerminator());
  return ends;
}

static void placeBuffer(memref::AllocOp buffer, const BufferUses &uses) {
  ImplicitLocOpBuilder b(buffer.getLoc(), buffer);
  SmallVector<Operation *> ends = findEnds(buffer, uses);
  if (!uses.onDevice) {
    for (Operation *end : ends) {
      b.setInsertionPoint(end);
      memref::DeallocOp::create(b, buffer);
    }
    return;
  }
  Value memory = gpu::AllocOp::create(b, buffer.getType(), Type(), ValueRange(),
                                      buffer.getDynamicSizes(),
                                      buffer.getSymbolOperands(), uses.onHost)
                     .getMemref();
  buffer.replaceAllUsesWith(memory);
  buffer.erase();
  // The other side may be a device's memory too.
  for (Operation *user : llvm::make_early_inc_range(memory.getUsers()))
    if (isPlainCopy(user, memory)) {
      b.setInsertionPoint(user);
      gpu::MemcpyOp::create(b, Type(), ValueRange(), user->getOperand(1),
                            user->getOperand(0));
      user->erase();
    }
  for (Operation *end : ends) {
    b.setInsertionPoint(end);
    gpu::DeallocOp::create(b, Type(), ValueRange(), memory);
  }
}

namespace {
struct Bufferize : tile::impl::TileBufferizeBase<Bufferize> {
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registerTensorModels(registry);
    bufferization::func_ext::registerBufferizableOpInterfaceExternalModels(
        registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    SmallVector<memref::AllocOp> buffers;
    bufferization::OneShotBufferizationOptions options;
    options.bufferizeFunctionBoundaries = true;
    options.setFunctionBoundaryTypeConversion(
        bufferization::LayoutMapOption::IdentityLayoutMap);
    options.allocationFn = [&](OpBuilder &b, Location loc, MemRefType type,
                               ValueRange sizes, unsigned alignment) -> Value {
      buffers.push_back(memref::AllocOp::create(
          b, loc, type, sizes, b.getI64IntegerAttr(alignment)));
      return buffers.back();
    };
    if (failed(bufferizeAroundTiles(module, options)))
      return signalPassFailure();

    BufferViewFlowAnalysis views(module);
    SmallVector<std::pair<memref::AllocOp, BufferUses>> placed;
    for (memref::AllocOp buffer : buffers)
      if (!runsOnDevice(buffer))
        placed.emplace_back(buffer, BufferUses(buffer, views));
    for (auto &[buffer, uses] : placed)
      placeBuffer(buffer, uses);
  }
};
} // namespace
