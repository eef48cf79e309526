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
                                  op.getCombiner())))
    return failure();
  SmallVector<Type> results;
  for (unsigned i = 0; i < resultsPerValue; ++i)
    llvm::append_range(results, types);
  if (!llvm::equal(op.getResultTypes(), results))
    return op.emitOpError("needs the result types ") << results;

  if (!op.getOver())
    return op.emitOpError("needs over(warp) or over(block)");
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
  if (!getExclusive() || getKind()) {
    if (!getIdentity().empty())
      return emitOpError("takes an identity only if it is exclusive and has a "
                         "combiner");
  } else if (!llvm::equal(getIdentity().getTypes(), getValues().getTypes())) {
    return emitOpError("is exclusive and has a combiner, so it needs "
                       "identity(...) with the values for the first rank");
  }
  return success();
}

LogicalResult GroupScanOp::verifyRegions() {
  return verifyCombinerBody(*this, getValues().getTypes(), getCombiner());
}
