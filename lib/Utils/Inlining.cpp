//===- Inlining.cpp - Inlining calls that must not stay calls -------------===//

#include "tile/Utils/Inlining.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "tile/IR/Nesting.h"
#include "tile/Utils/Kernels.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tile;

FunctionOpInterface tile::getVisibleCallee(Operation *op) {
  auto call = dyn_cast_if_present<CallOpInterface>(op);
  auto callee = dyn_cast_if_present<FunctionOpInterface>(
      call ? call.resolveCallable() : nullptr);
  return callee && !callee.isExternal() ? callee : nullptr;
}

scf::ExecuteRegionOp tile::inlineAsRegion(CallOpInterface call,
                                          FunctionOpInterface callee) {
  IRRewriter rewriter(call);
  auto body = scf::ExecuteRegionOp::create(rewriter, call.getLoc(),
                                           call->getResultTypes());
  IRMapping arguments;
  arguments.map(callee.getArguments(), call.getArgOperands());
  callee.getFunctionBody().cloneInto(&body.getRegion(), arguments);
  for (Block &block : body.getRegion())
    if (Operation *exit = block.getTerminator();
        exit->hasTrait<OpTrait::ReturnLike>()) {
      rewriter.setInsertionPoint(exit);
      rewriter.replaceOpWithNewOp<scf::YieldOp>(exit, exit->getOperands());
    }
  rewriter.replaceOp(call, body);
  return body;
}

static void unwrapSingleBlock(scf::ExecuteRegionOp body) {
  if (!body.getRegion().hasOneBlock())
    return;
  auto exit = dyn_cast<scf::YieldOp>(body.getRegion().front().getTerminator());
  if (!exit)
    return;
  IRRewriter rewriter(body);
  rewriter.inlineBlockBefore(exit->getBlock(), body);
  rewriter.replaceOp(body, exit.getOperands());
  rewriter.eraseOp(exit);
}

namespace {
class Inliner {
public:
  Inliner(function_ref<bool(FunctionOpInterface)> mustInline, StringRef feature)
      : mustInline(mustInline), feature(feature) {}

  LogicalResult inlineInto(FunctionOpInterface function);

  llvm::SetVector<FunctionOpInterface> inlined;

private:
  LogicalResult visit(CallOpInterface call, FunctionOpInterface callee);

  function_ref<bool(FunctionOpInterface)> mustInline;
  StringRef feature;
  DenseSet<Operation *> visited, callStack;
  int64_t copiedOps = 0;
};
} // namespace

LogicalResult Inliner::inlineInto(FunctionOpInterface function) {
  if (!visited.insert(function).second)
    return success();
  callStack.insert(function);
  int64_t copiedBefore = copiedOps;
  WalkResult result = function.walk([&](CallOpInterface call) -> WalkResult {
    FunctionOpInterface callee = getVisibleCallee(call);
    return callee ? visit(call, callee) : success();
  });
  callStack.erase(function);
  // Inlining adds the callee's depth to the call's.
  return failure(result.wasInterrupted() || (copiedOps != copiedBefore &&
                                             failed(verifyNesting(function))));
}

LogicalResult Inliner::visit(CallOpInterface call, FunctionOpInterface callee) {
  // Callees go first, since a function gains the feature from those it calls.
  if (failed(inlineInto(callee)))
    return failure();
  if (!mustInline(callee))
    return success();
  if (callStack.contains(callee))
    return call.emitOpError("is recursive, which a function with ")
           << feature << " cannot be";
  callee.walk([&](Operation *) { ++copiedOps; });
  if (copiedOps > kMaxInlinedOps)
    return call.emitOpError("has ")
           << feature
           << ", so it must be inlined, but that would copy too many ops; the "
              "limit is "
           << kMaxInlinedOps;
  unwrapSingleBlock(inlineAsRegion(call, callee));
  inlined.insert(callee);
  return success();
}

LogicalResult
tile::inlineCalls(Operation *module,
                  function_ref<bool(FunctionOpInterface)> mustInline,
                  StringRef feature) {
  Inliner inliner(mustInline, feature);
  WalkResult result =
      module->walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
        return failed(inliner.inlineInto(function)) ? WalkResult::interrupt()
                                                    : WalkResult::skip();
      });
  if (result.wasInterrupted())
    return failure();
  for (FunctionOpInterface callee : inliner.inlined)
    if (!isKernel(callee) && callee.symbolKnownUseEmpty(module))
      callee.erase();
  return success();
}
