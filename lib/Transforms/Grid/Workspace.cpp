//===- Workspace.cpp - A kernel's workspace, and its parts ----------------===//

#include "Grid/Grid.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult tile::appendWorkspace(gpu::GPUFuncOp kernel, bool barePointers) {
  Builder builder(kernel);
  auto type = MemRefType::get(barePointers ? int64_t(kWorkspaceAlignment)
                                           : ShapedType::kDynamic,
                              builder.getI8Type());
  if (failed(kernel.insertArgument(kernel.getNumArguments(), type, {},
                                   kernel.getLoc())))
    return failure();
  kernel->setAttr(kWorkspaceAddedAttr, builder.getUnitAttr());
  return success();
}

WorkspaceAllocator::WorkspaceAllocator(gpu::GPUFuncOp kernel)
    : kernel(kernel),
      taken(getWorkspaceSize(kernel).value_or(WorkspaceSize())) {}

Value WorkspaceAllocator::take(Emitter &b, MemRefType type, ValueRange sizes) {
  Value bytes = kernel.getArgument(kernel.getNumArguments() - 1);
  Value blocks = b.zext(emitBlockCount(b), b.getIndexType());
  Value end = b.add(b.mul(blocks, int64_t(taken.bytesPerBlock)),
                    int64_t(taken.fixedBytes + kWorkspaceAlignment - 1));
  Value start = b.bitAnd(end, -int64_t(kWorkspaceAlignment));
  type = MemRefType::Builder(type).setMemorySpace(
      cast<MemRefType>(bytes.getType()).getMemorySpace());
  return memref::ViewOp::create(b, type, bytes, start, sizes);
}

Value WorkspaceAllocator::allocateTable(Emitter &b, Type element,
                                        int64_t width) {
  Value table = take(b, MemRefType::get({ShapedType::kDynamic, width}, element),
                     b.zext(emitBlockCount(b), b.getIndexType()));
  // This covers what rounding up skips after the table.
  taken.fixedBytes += kWorkspaceAlignment;
  taken.bytesPerBlock += width * b.bytesOf(element);
  return table;
}

Value WorkspaceAllocator::allocateFixed(Emitter &b, Type element,
                                        ArrayRef<int64_t> shape) {
  Value part = take(b, MemRefType::get(shape, element), {});
  taken.fixedBytes += llvm::alignTo(
      llvm::product_of(shape) * b.bytesOf(element), kWorkspaceAlignment);
  return part;
}

WorkspaceSize WorkspaceAllocator::recordSize() {
  WorkspaceSize size = {taken.fixedBytes + kWorkspaceAlignment,
                        taken.bytesPerBlock};
  kernel->setAttr(kWorkspaceBytesAttr,
                  Builder(kernel).getDenseI64ArrayAttr(
                      {int64_t(size.fixedBytes), int64_t(size.bytesPerBlock)}));
  return size;
}
