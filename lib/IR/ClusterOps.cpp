//===- ClusterOps.cpp - Verifiers of the ops across a cluster's blocks ----===//

#include "TypeRules.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/IR/Clusters.h"
#include "tile/IR/Memory.h"
#include "tile/IR/Walks.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::statesClusterSpace(Type type) {
  constexpr unsigned kClusterAddressSpace = 7;
  if (auto pointer = dyn_cast<LLVM::LLVMPointerType>(type))
    return pointer.getAddressSpace() == kClusterAddressSpace;
  auto memref = dyn_cast<MemRefType>(type);
  auto number = memref
                    ? dyn_cast_if_present<IntegerAttr>(memref.getMemorySpace())
                    : nullptr;
  return number && number.getValue() == kClusterAddressSpace;
}

Type tile::withGenericSpace(Type type) {
  if (auto memref = dyn_cast<MemRefType>(type))
    return MemRefType(MemRefType::Builder(memref).setMemorySpace({}));
  return LLVM::LLVMPointerType::get(type.getContext());
}

bool tile::namesPeer(Operation *root) {
  return anyOpOf(root, [](Operation *op) {
    bool isCast = isa<LLVM::AddrSpaceCastOp, memref::MemorySpaceCastOp>(op);
    return isa<PeerOp>(op) ||
           (isCast && statesClusterSpace(op->getOperand(0).getType()));
  });
}

template <typename ClusterOp>
static LogicalResult verifyClusterOp(ClusterOp op, unsigned resultsPerValue) {
  TypeRange types = op.getValues().getTypes();
  return failure(failed(verifyTileShapes(op)) ||
                 failed(verifyKindOrCombiner(op, op.getKind(), op.getNan(),
                                             types, op.getCombiner())) ||
                 failed(verifyResultsRepeat(op, types, resultsPerValue)));
}

LogicalResult ClusterReduceOp::verify() {
  if (failed(verifyClusterOp(*this, 1)))
    return failure();
  return verifyCommutative(*this, getKind(), getCommutative());
}

LogicalResult ClusterReduceOp::verifyRegions() {
  return verifyCombinerBody(*this, getValues().getTypes(), getCombiner());
}

LogicalResult ClusterScanOp::verify() {
  if (failed(verifyClusterOp(*this, getTotal() ? 2 : 1)))
    return failure();
  return verifyScanIdentity(*this, getExclusive() && !getKind(),
                            getValues().getTypes(), getIdentity().getTypes());
}

LogicalResult ClusterScanOp::verifyRegions() {
  return verifyCombinerBody(*this, getValues().getTypes(), getCombiner());
}

LogicalResult PeerOp::verify() {
  Type buffer = getBuffer().getType();
  if (getStatedSpace(buffer) != Space::Workgroup)
    return emitOpError("needs a buffer in workgroup memory, not ") << buffer;
  if (getType() != withGenericSpace(buffer))
    return emitOpError("needs the result type ") << withGenericSpace(buffer);
  return success();
}
