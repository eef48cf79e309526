//===- UseStreams.cpp - The forms of gpu ops that upstream lowers ---------===//
//
//                             %stream = gpu.wait async
//   gpu.memcpy %a, %b   ->    %done = gpu.memcpy async [%stream] %a, %b
//                             gpu.wait [%done]
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Host/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEUSESTREAMS
#include "tile/Host/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;

static bool needsStream(gpu::AsyncOpInterface op) {
  if (op.getAsyncToken())
    return false;
  if (auto allocation = dyn_cast<gpu::AllocOp>(*op))
    return !allocation.getHostShared();
  return isa<gpu::DeallocOp, gpu::MemcpyOp, gpu::MemsetOp>(*op);
}

static void giveStream(gpu::AsyncOpInterface op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Type token = b.getType<gpu::AsyncTokenType>();
  if (op.getAsyncDependencies().empty())
    op.addAsyncDependency(
        gpu::WaitOp::create(b, token, ValueRange()).getAsyncToken());
  SmallVector<Type> types(op->getResultTypes());
  types.push_back(token);
  ResultRange results =
      b.OpBuilder::create(b.getLoc(), op->getName().getIdentifier(),
                          op->getOperands(), types, op->getAttrs())
          ->getResults();
  gpu::WaitOp::create(b, Type(), results.back());
  op->replaceAllUsesWith(results.drop_back());
  op->erase();
}

namespace {
struct UseStreams : tile::impl::TileUseStreamsBase<UseStreams> {
  void runOnOperation() override {
    getOperation()->walk([](gpu::AsyncOpInterface op) {
      if (needsStream(op))
        giveStream(op);
    });
  }
};
} // namespace
