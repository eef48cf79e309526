//===- DeclareWorkgroupBuffers.cpp - Allocations become globals -----------===//

#include "Support/PassDialects.h"
#include "Support/WorkgroupMemory.h"
#include "tile/Transforms/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEDECLAREWORKGROUPBUFFERS
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static LogicalResult declare(Operation *allocation) {
  auto type = cast<MemRefType>(allocation->getResult(0).getType());
  auto function = allocation->getParentOfType<FunctionOpInterface>();
  if (!function || !type.hasStaticShape() || !type.getLayout().isIdentity())
    return allocation->emitOpError(
        "in workgroup memory must be in a function, and "
        "have a static shape and the default layout");
  auto alignment = allocation->getAttrOfType<IntegerAttr>("alignment");
  Emitter b(allocation);
  allocation->replaceAllUsesWith(ValueRange(declareWorkgroupBuffer(
      b, function, "buffer", type, alignment ? alignment.getInt() : 1)));
  allocation->erase();
  return success();
}

/// `gpu.func` accepts buffers whose type names no space, but cannot lower them.
static void stateSpace(ArrayRef<BlockArgument> buffers,
                       gpu::AddressSpace space) {
  for (BlockArgument buffer : buffers) {
    auto type = cast<MemRefType>(buffer.getType());
    if (type.getMemorySpace())
      continue;
    buffer.setType(MemRefType(MemRefType::Builder(type).setMemorySpace(
        gpu::AddressSpaceAttr::get(type.getContext(), space))));
    OpBuilder b = OpBuilder::atBlockBegin(buffer.getOwner());
    auto generic =
        memref::MemorySpaceCastOp::create(b, buffer.getLoc(), type, buffer);
    buffer.replaceAllUsesExcept(generic, generic);
  }
}

namespace {
struct DeclareWorkgroupBuffers
    : tile::impl::TileDeclareWorkgroupBuffersBase<DeclareWorkgroupBuffers> {
  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    auto isInWorkgroup = [](Value memref) {
      return getStatedSpace(memref.getType()) == Space::Workgroup;
    };
    getOperation()->walk([&](Operation *op) {
      if (auto function = dyn_cast<gpu::GPUFuncOp>(op)) {
        stateSpace(function.getWorkgroupAttributions(),
                   gpu::AddressSpace::Workgroup);
        stateSpace(function.getPrivateAttributions(),
                   gpu::AddressSpace::Private);
      }
      if (isa<memref::DeallocOp>(op) && isInWorkgroup(op->getOperand(0)))
        op->erase();
      else if (isa<memref::AllocOp, memref::AllocaOp>(op) &&
               isInWorkgroup(op->getResult(0)) && failed(declare(op)))
        signalPassFailure();
    });
  }
};
} // namespace
