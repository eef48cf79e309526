//===- InlineTileFunctions.cpp - Tiles stay within one function -----------===//

#include "Support/PassDialects.h"
#include "Support/Threads.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Transforms/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEINLINEFUNCTIONS
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool holdsTiles(FunctionOpInterface function) {
  return llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<TensorType>) ||
         function
             .walk([](Operation *op) {
               return isTileLevel(op) || isa<PrivatizeOp>(op)
                          ? WalkResult::interrupt()
                          : WalkResult::advance();
             })
             .wasInterrupted();
}

/// MLIR's inliner would refuse a callee of several blocks inside a loop, and
/// any op whose dialect has not opted in.
static void inlineCall(func::CallOp call, func::FuncOp callee) {
  IRRewriter rewriter(call);
  auto scope = scf::ExecuteRegionOp::create(rewriter, call.getLoc(),
                                            call.getResultTypes());
  IRMapping arguments;
  arguments.map(callee.getArguments(), call.getOperands());
  callee.getBody().cloneInto(&scope.getRegion(), arguments);
  rewriter.replaceOp(call, scope);
  for (Block &block : scope.getRegion())
    if (auto exit = dyn_cast<func::ReturnOp>(block.getTerminator())) {
      rewriter.setInsertionPoint(exit);
      rewriter.replaceOpWithNewOp<scf::YieldOp>(exit, exit.getOperands());
    }
  if (!scope.getRegion().hasOneBlock())
    return;
  Operation *exit = scope.getRegion().front().getTerminator();
  rewriter.inlineBlockBefore(exit->getBlock(), scope);
  rewriter.replaceOp(scope, exit->getOperands());
  rewriter.eraseOp(exit);
}

namespace {
struct Inliner {
  /// Callees go first, since a function gains tiles from those it calls.
  void visit(FunctionOpInterface function) {
    if (!visited.insert(function).second)
      return;
    active.insert(function);
    function.walk([&](func::CallOp call) {
      auto callee = tables.lookupNearestSymbolFrom<func::FuncOp>(
          call, call.getCalleeAttr());
      if (!callee || callee.isExternal())
        return;
      visit(callee);
      if (hasFailed || !holdsTiles(callee))
        return;
      if (active.contains(callee)) {
        call.emitOpError("is recursive, which a function with tiles cannot be");
        hasFailed = true;
        return;
      }
      callee.walk([&](Operation *) { ++copiedOps; });
      if (copiedOps > kMaxCopiedOps) {
        call.emitOpError("has tiles, so it must be inlined, but that would "
                         "copy too many ops; the limit is ")
            << kMaxCopiedOps;
        hasFailed = true;
        return;
      }
      inlineCall(call, callee);
      inlined.insert(callee);
    });
    active.erase(function);
  }

  /// Nested calls can double a short program many times over.
  static constexpr int64_t kMaxCopiedOps = 100'000;
  int64_t copiedOps = 0;
  SymbolTableCollection tables;
  DenseSet<Operation *> visited, active;
  llvm::SetVector<func::FuncOp> inlined;
  bool hasFailed = false;
};

struct InlineFunctions : tile::impl::TileInlineFunctionsBase<InlineFunctions> {
  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    Inliner inliner;
    getOperation()->walk<WalkOrder::PreOrder>(
        [&](FunctionOpInterface function) {
          inliner.visit(function);
          return WalkResult::skip();
        });
    if (inliner.hasFailed)
      return signalPassFailure();
    for (func::FuncOp callee : inliner.inlined)
      if (!isKernel(callee) && callee.symbolKnownUseEmpty(getOperation()))
        callee.erase();
  }
};
} // namespace
