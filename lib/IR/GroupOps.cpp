//===- GroupOps.cpp - Verifiers of reductions and scans across threads ----===//

#include "TypeRules.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "tile/IR/Memory.h"

using namespace mlir;
using namespace mlir::tile;

template <typename GroupOp>
static LogicalResult verifyGroupOp(GroupOp op, unsigned resultsPerValue) {
  TypeRange types = op.getValues().getTypes();
  for (Type type : types)
    if (failed(verifyThreadShape(op, type)))
      return failure();
  if (failed(verifyKindOrCombiner(op, op.getKind(), op.getNan(), types,
                                  op.getCombiner())) ||
      failed(verifyResultsRepeat(op, types, resultsPerValue)))
    return failure();

  if (!op.getOver())
    return op.emitOpError("needs over(warp), over(block) or over(cluster)");
  if (op.getOver() == Level::Cluster && (op.getSize() || op.getStride()))
    return op.emitOpError("takes no size or stride with over(cluster)");
  for (uint64_t count : {op.getSize().value_or(1), op.getStride().value_or(1)})
    if (count < 1 || count > 1024)
      return op.emitOpError("needs a size and a stride from 1 to 1024");

  if (!op.getScratch())
    return success();
  if (op.getOver() != Level::Block)
    return op.emitOpError("takes scratch only with over(block)");
  MemRefType scratch = op.getScratch().getType();
  if (getStatedSpace(scratch) != Space::Workgroup ||
      !scratch.getElementType().isIntOrIndexOrFloat() ||
      !memref::isStaticShapeAndContiguousRowMajor(scratch))
    return op.emitOpError("needs scratch that is a static, contiguous memref "
                          "of scalars in workgroup memory, not ")
           << scratch;
  return success();
}

LogicalResult GroupReduceOp::verify() {
  if (failed(verifyGroupOp(*this, 1)))
    return failure();
  return verifyCommutative(*this, getKind(), getCommutative());
}

LogicalResult GroupReduceOp::verifyRegions() {
  return verifyCombinerBody(*this, getValues().getTypes(), getCombiner());
}

LogicalResult GroupScanOp::verify() {
  if (failed(verifyGroupOp(*this, getTotal() ? 2 : 1)))
    return failure();
  return verifyScanIdentity(*this, getExclusive() && !getKind(),
                            getValues().getTypes(), getIdentity().getTypes());
}

LogicalResult GroupScanOp::verifyRegions() {
  return verifyCombinerBody(*this, getValues().getTypes(), getCombiner());
}
