//===- InlineTileFunctions.cpp - Tiles stay within one function -----------===//

#include "Support/PassDialects.h"
#include "tile/IR/Walks.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/Inlining.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEINLINEFUNCTIONS
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool holdsTiles(FunctionOpInterface function) {
  return llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<TensorType>) ||
         anyOpOf(function, [](Operation *op) {
           return isTileLevel(op) || isa<PrivatizeOp>(op);
         });
}

namespace {
struct InlineFunctions : tile::impl::TileInlineFunctionsBase<InlineFunctions> {
  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    if (failed(inlineCalls(getOperation(), holdsTiles, "tiles")))
      signalPassFailure();
  }
};
} // namespace
