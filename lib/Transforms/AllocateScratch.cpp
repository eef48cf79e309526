//===- AllocateScratch.cpp - One workgroup buffer for all exchanges -------===//
//
// An exchange writes scratch, passes a barrier and reads. If exchanges take
// turns between two halves, a half is written again only after the next
// exchange's barrier, which every thread passes once it has done its reading.
//
//===----------------------------------------------------------------------===//

#include "Support/Addressing.h"
#include "Support/PassDialects.h"
#include "Support/WorkgroupMemory.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/Target/ModuleTargets.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/Threads.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEALLOCATESCRATCH
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static LogicalResult allocateIn(FunctionOpInterface function,
                                const Chip &chip) {
  SmallVector<HwScratchOp> exchanges;
  function.walk([&](HwScratchOp op) { exchanges.push_back(op); });
  int64_t declared = countWorkgroupBytes(function);
  if (declared > chip.workgroupBytes)
    return function.emitOpError("needs ")
           << declared << " bytes of workgroup memory, but " << chip.name
           << " has " << chip.workgroupBytes;
  if (exchanges.empty())
    return success();

  HwScratchOp largest =
      *llvm::max_element(exchanges, [](HwScratchOp a, HwScratchOp b) {
        return a.getBytes() < b.getBytes();
      });
  int64_t bytes = llvm::alignToPowerOf2(largest.getBytes(), kScratchAlignment);
  int64_t available = chip.workgroupBytes - declared;
  if (bytes > available)
    return emitError(largest.getLoc())
           << "this op needs " << bytes
           << " bytes of scratch in workgroup memory, but only " << available
           << " of the " << chip.workgroupBytes << " on " << chip.name
           << " are free";
  bool isReused = exchanges.size() > 1 || canRunAgain(exchanges[0]);
  // Outside a kernel nothing tells which half the previous call ended on.
  bool takesTurns = isReused && isKernel(function) && 2 * bytes <= available;

  Emitter b(&function.front().front());
  b.setLoc(function.getLoc());
  Value buffer = declareWorkgroupBuffer(
      b, function, "scratch",
      MemRefType::get({takesTurns ? 2 * bytes : bytes}, b.getI8Type()));
  Value start = emitOrigin(b, buffer);
  // LLVM keeps the turn in a register, and folds it outside loops.
  Value turn;
  if (takesTurns) {
    turn = memref::AllocaOp::create(b, MemRefType::get({}, b.getI32Type()));
    memref::StoreOp::create(b, b.i32(0), turn);
  }

  for (HwScratchOp exchange : exchanges) {
    b.setInsertionPoint(exchange);
    b.setLoc(exchange.getLoc());
    Value address = start;
    if (takesTurns) {
      Value offset = memref::LoadOp::create(b, turn);
      memref::StoreOp::create(b, b.bitXor(offset, bytes), turn);
      address = b.offsetBytes(start, offset);
    } else if (isReused) {
      HwBarrierOp::create(b);
    }
    exchange.replaceAllUsesWith(address);
    exchange.erase();
  }
  return success();
}

LogicalResult tile::allocateScratch(Operation *root, const Chip &chip) {
  SmallVector<FunctionOpInterface> functions, kernels;
  root->walk([&](FunctionOpInterface function) {
    (isKernel(function) ? kernels : functions).push_back(function);
  });
  // Kernels go last, so that they count their callees' scratch.
  functions.append(kernels);
  return success(llvm::all_of(functions, [&](FunctionOpInterface function) {
    return succeeded(allocateIn(function, chip));
  }));
}

namespace {
struct AllocateScratch : tile::impl::TileAllocateScratchBase<AllocateScratch> {
  using Base::Base;

  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    const Chip *target = resolveChip(getOperation(), chip);
    if (!target || failed(allocateScratch(getOperation(), *target)))
      signalPassFailure();
  }
};
} // namespace
