//===- Structure.cpp - Any control flow as scf.if and scf.while -----------===//

#include "GPUToTile/Structure.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

LogicalResult tile::lowerAffineOps(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  populateAffineToStdConversionPatterns(patterns);
  populateAffineToVectorConversionPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  ConversionTarget target(*root->getContext());
  target.markUnknownOpDynamicallyLegal([](Operation *op) {
    return op->getName().getDialectNamespace() != "affine";
  });
  return applyPartialConversion(root, target, std::move(patterns));
}

LogicalResult tile::liftBranches(Region &region) {
  if (region.hasOneBlock())
    return success();
  IRRewriter rewriter(region.getContext());
  (void)eraseUnreachableBlocks(rewriter, region);
  ControlFlowToSCFTransformation transformation;
  DominanceInfo dominance;
  if (failed(transformCFGToSCF(region, transformation, dominance)))
    return failure();
  if (!region.hasOneBlock())
    return region.getParentOp()->emitOpError(
        "has several kinds of exit, so its reductions need `uniform`");
  return success();
}

scf::WhileOp tile::rewriteAsWhile(scf::ForOp loop) {
  IRRewriter rewriter(loop);
  SmallVector<Value> first = {loop.getLowerBound()};
  llvm::append_range(first, loop.getInitArgs());
  auto test = [&](OpBuilder &b, Location loc, ValueRange state) {
    Value goesOn =
        arith::CmpIOp::create(b, loc,
                              loop.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                                    : arith::CmpIPredicate::slt,
                              state[0], loop.getUpperBound());
    scf::ConditionOp::create(b, loc, goesOn, state);
  };
  auto general = scf::WhileOp::create(rewriter, loop.getLoc(),
                                      ValueRange(first).getTypes(), first, test,
                                      /*afterBuilder=*/nullptr);
  general.getAfter().takeBody(loop.getRegion());
  scf::YieldOp yield = general.getYieldOp();
  rewriter.setInsertionPoint(yield);
  Value next = arith::AddIOp::create(
      rewriter, loop.getLoc(), general.getAfterArguments()[0], loop.getStep());
  yield->insertOperands(0, next);
  rewriter.replaceOp(loop, general.getResults().drop_front());
  return general;
}

scf::ExecuteRegionOp tile::rewriteAsIfs(scf::IndexSwitchOp choice) {
  IRRewriter rewriter(choice);
  Location loc = choice.getLoc();
  auto whole =
      scf::ExecuteRegionOp::create(rewriter, loc, choice.getResultTypes());
  Region *rest = &whole.getRegion();
  for (auto [label, body] :
       llvm::zip_equal(choice.getCases(), choice.getCaseRegions())) {
    rewriter.createBlock(rest);
    Value matches = arith::CmpIOp::create(
        rewriter, loc, arith::CmpIPredicate::eq, choice.getArg(),
        arith::ConstantIndexOp::create(rewriter, loc, label));
    auto branch =
        scf::IfOp::create(rewriter, loc, choice.getResultTypes(), matches,
                          /*addThenBlock=*/false, /*addElseBlock=*/false);
    scf::YieldOp::create(rewriter, loc, branch.getResults());
    branch.getThenRegion().takeBody(body);
    rest = &branch.getElseRegion();
  }
  rest->takeBody(choice.getDefaultRegion());
  rewriter.replaceOp(choice, whole);
  return whole;
}
