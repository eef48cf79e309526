//===- WorkgroupMemory.cpp - Counting and taking workgroup memory ---------===//

#include "Support/WorkgroupMemory.h"

#include "Support/PassDialects.h"
#include "Workgroup/MemoryPlan.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/DynamicMemory.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

/// The limit for a kernel with dynamic memory, less the padding before and
/// after the compiler's part of it.
static int64_t getDynamicLimit(const Chip &chip) {
  return std::max<int64_t>(chip.workgroupBytes,
                           chip.totalWorkgroupBytes -
                               (2 * getDynamicAlignment(chip)));
}

int64_t tile::countRoomForScratch(FunctionOpInterface function,
                                  const Chip &chip) {
  int64_t declared = Inventory(function).countDeclaredBytes();
  int64_t limit = chip.workgroupBytes;
  return (declared <= limit ? limit : getDynamicLimit(chip)) - declared;
}

/// The scratch that `function` will have once it is legalised. This legalises a
/// copy of one collective of each form, and then drops the copies.
static int64_t measureScratch(Operation *function, const Chip &chip) {
  SmallVector<Operation *> samples;
  DenseSet<std::tuple<OperationName, Attribute, Type>> forms;
  function->walk([&](Operation *op) {
    if (isa_and_nonnull<TileDialect>(op->getDialect()) &&
        op->getNumResults() != 0 &&
        !isa<AccessOpInterface, MultiAccessOp, HwAllocOp>(op) &&
        !isMemoryEffectFree(op) &&
        forms
            .insert({op->getName(), op->getAttrDictionary(),
                     FunctionType::get(op->getContext(), op->getOperandTypes(),
                                       op->getResultTypes())})
            .second)
      samples.push_back(op);
  });
  if (samples.empty())
    return 0;

  RewritePatternSet patterns(function->getContext());
  populateTileLegalizePatterns(patterns, chip);
  FrozenRewritePatternSet frozen(std::move(patterns));
  uint64_t bytes = 0;
  for (Operation *op : samples) {
    Emitter b(op);
    auto trial = scf::ExecuteRegionOp::create(b, TypeRange());
    b.createBlock(&trial.getRegion());
    b.clone(*op);
    scf::YieldOp::create(b);
    walkAndApplyPatterns(trial, frozen);
    trial.walk([&](HwScratchOp scratch) {
      bytes = std::max(bytes, scratch.getBytes());
    });
    trial.erase();
  }
  return llvm::alignTo(bytes, kScratchAlignment);
}

int64_t tile::getRoundBytes(Operation *op, const Chip &chip) {
  int64_t free =
      countRoomForScratch(op->getParentOfType<FunctionOpInterface>(), chip);
  return std::clamp<int64_t>(free / 2, 1024, 2 * kScratchRoundBytes);
}

int64_t tile::countSpareWorkgroupBytes(FunctionOpInterface function,
                                       const Chip &chip, int64_t budget) {
  Inventory inventory(function);
  int64_t secondHalf = measureScratch(function, chip), scratch = secondHalf;
  for (Operation *callee : llvm::drop_begin(inventory.reached))
    scratch += measureScratch(callee, chip);

  int64_t limit = chip.workgroupBytes;
  int64_t used = inventory.countDeclaredBytes() + scratch;
  int64_t dynamicSpare = getDynamicLimit(chip) - used - secondHalf;
  if (!isKernel(function) || chip.totalWorkgroupBytes == limit)
    return limit - used - secondHalf;
  if (budget > limit)
    return dynamicSpare;
  if (used > limit)
    used = countSharedBytes(inventory, chip) + scratch;
  // A kernel that needs dynamic memory anyway has no static limit to keep to.
  return used <= limit ? limit - used - secondHalf
                       : std::min(dynamicSpare, limit);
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

Value tile::allocateWorkgroupBuffer(Emitter &b, MemRefType type,
                                    int64_t alignment, Attribute id) {
  if (!type.getMemorySpace())
    type = MemRefType::Builder(type).setMemorySpace(gpu::AddressSpaceAttr::get(
        b.getContext(), gpu::AddressSpace::Workgroup));
  return HwAllocOp::create(
      b, type, b.getI64IntegerAttr(std::max(alignment, kScratchAlignment)), id);
}

Value tile::viewBytes(Emitter &b, Value bytes, int64_t offset, MemRefType type,
                      ValueRange dynamicExtents) {
  type = MemRefType::Builder(type).setMemorySpace(
      cast<MemRefType>(bytes.getType()).getMemorySpace());
  return memref::ViewOp::create(b, type, bytes, b.index(offset),
                                dynamicExtents);
}
