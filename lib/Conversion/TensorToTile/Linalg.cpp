//===- Linalg.cpp - Reading linalg's ops ----------------------------------===//
//
// Linalg's headers are slow to compile, so this file does only what needs them.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include "TensorToTile.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult decompose(linalg::AggregatedOpInterface op,
                               int64_t maxExtent) {
  Block *block = op->getBlock();
  Operation *previous = op->getPrevNode();
  OpBuilder b(op);
  FailureOr<SmallVector<Value>> results = op.decomposeOperation(b);
  if (failed(results))
    return refuseTensorOp(op);
  Block::iterator end = std::next(op->getIterator());
  op->replaceAllUsesWith(*results);
  op->erase();
  return convertTensorOps(previous ? std::next(previous->getIterator())
                                   : block->begin(),
                          end, maxExtent);
}

static LogicalResult convertStructured(linalg::LinalgOp op) {
  StructuredOp structured{op, op.getIndexingMapsArray(), {}};
  op->walk([&](linalg::IndexOp counter) {
    structured.counters.emplace_back(counter, counter.getDim());
  });
  return convertStructuredOp(structured);
}

LogicalResult tile::convertLinalgOp(Operation *op, int64_t maxExtent) {
  if (op->getNumResults() == 0 ||
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>))
    return op->emitOpError("is not supported on memrefs; keep it on tensors, "
                           "or run --convert-linalg-to-loops for each thread "
                           "to compute all of it");
  if (auto aggregate = dyn_cast<linalg::AggregatedOpInterface>(op))
    return decompose(aggregate, maxExtent);
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return convertStructured(structured);
  return refuseTensorOp(op);
}
