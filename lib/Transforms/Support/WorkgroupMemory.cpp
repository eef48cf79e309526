//===- WorkgroupMemory.cpp - Counting and taking workgroup memory ---------===//

#include "Support/WorkgroupMemory.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/IR/TileOps.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tile;

static int64_t countBytes(Type type, Operation *scope) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref || !memref.hasStaticShape() ||
      getStatedSpace(memref) != Space::Workgroup)
    return 0;
  uint64_t bytes =
      DataLayout::closest(scope).getTypeSize(memref.getElementType());
  for (int64_t extent : memref.getShape())
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, extent);
  return llvm::alignToPowerOf2(std::min<uint64_t>(bytes, uint64_t{1} << 48),
                               kScratchAlignment);
}

int64_t tile::countWorkgroupBytes(FunctionOpInterface function) {
  int64_t bytes = 0;
  llvm::SetVector<Operation *> functions;
  DenseSet<Attribute> globals;
  functions.insert(function);
  for (size_t i = 0; i < functions.size(); ++i)
    functions[i]->walk([&](Operation *op) {
      if (auto owner = dyn_cast<gpu::GPUFuncOp>(op))
        for (Value buffer : owner.getWorkgroupAttributions())
          bytes += countBytes(buffer.getType(), op);
      if (auto global = dyn_cast<memref::GetGlobalOp>(op);
          global && globals.insert(global.getNameAttr()).second)
        bytes += countBytes(global.getType(), op);
      if (auto call = dyn_cast<CallOpInterface>(op))
        if (Operation *callee = call.resolveCallable())
          functions.insert(callee);
    });
  return bytes;
}

int64_t tile::countSpareWorkgroupBytes(FunctionOpInterface function,
                                       const Chip &chip) {
  int64_t bytes = 0;
  function.walk([&](Operation *op) {
    if (auto scratch = dyn_cast<HwScratchOp>(op))
      bytes = std::max<int64_t>(bytes, scratch.getBytes());
    else if (isa<GroupReduceOp, GroupScanOp, SyncCountOp, SyncVoteOp,
                 CallOpInterface>(op))
      bytes = std::max(bytes, kScratchRoundBytes);
  });
  return chip.workgroupBytes - countWorkgroupBytes(function) -
         2 * llvm::alignTo(bytes, kScratchAlignment);
}

Value tile::declareGlobal(Emitter &b, FunctionOpInterface function,
                          StringRef name, MemRefType type, Attribute contents,
                          int64_t alignment) {
  Operation *module = function->getParentOp();
  std::string symbol = (function.getName() + "_" + name).str();
  for (unsigned i = 1; SymbolTable::lookupSymbolIn(module, symbol); ++i)
    symbol = (function.getName() + "_" + name + Twine(i)).str();
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(function);
    memref::GlobalOp::create(b, symbol, b.getStringAttr("private"), type,
                             contents ? contents : b.getUnitAttr(),
                             /*constant=*/contents != nullptr,
                             b.getI64IntegerAttr(alignment));
  }
  return memref::GetGlobalOp::create(b, type, symbol);
}

Value tile::declareWorkgroupBuffer(Emitter &b, FunctionOpInterface function,
                                   StringRef name, MemRefType type,
                                   int64_t alignment) {
  if (!type.getMemorySpace())
    type = MemRefType::Builder(type).setMemorySpace(gpu::AddressSpaceAttr::get(
        b.getContext(), gpu::AddressSpace::Workgroup));
  return declareGlobal(b, function, name, type, /*contents=*/{},
                       std::max(alignment, kScratchAlignment));
}
