//===- FactorBuffers.cpp - Workgroup memory for factors -------------------===//

#include "Matmul/FactorBuffers.h"

#include "Support/WorkgroupMemory.h"
#include "Workgroup/Inventory.h"
#include "tile/IR/Walks.h"
#include "tile/Target/AtomicStrategy.h"
#include "tile/Utils/DynamicMemory.h"

using namespace mlir;
using namespace mlir::tile;

/// The banks serve eight 16-byte accesses at once. If rows lie an odd number of
/// those apart, the same piece of any eight neighbouring rows takes one turn.
static int64_t getPitchBytes(int64_t columns, Type element) {
  int64_t bytes = columns * element.getIntOrFloatBitWidth() / 8;
  return (llvm::divideCeilSigned(bytes, kWidestAccess) | 1) * kWidestAccess;
}

MemRefType tile::getFactorBufferType(RankedTensorType tile) {
  Type element = tile.getElementType();
  int64_t pitch = getPitchBytes(tile.getDimSize(1), element) * 8 /
                  element.getIntOrFloatBitWidth();
  return MemRefType::get({tile.getDimSize(0), pitch}, element);
}

int64_t tile::countFactorBytes(RankedTensorType tile) {
  int64_t rows = tile.getDimSize(0), columns = tile.getDimSize(1);
  return std::max(rows * getPitchBytes(columns, tile.getElementType()),
                  columns * getPitchBytes(rows, tile.getElementType()));
}

int64_t tile::countRoomForFactors(FunctionOpInterface function,
                                  const Chip &chip) {
  int64_t reserved = kScratchRoundBytes + 2 * getDynamicAlignment(chip);
  // A cluster's exchanges have two halves of their own.
  if (anyOpOf(function, llvm::IsaPred<ClusterReduceOp, ClusterScanOp>))
    reserved += 2 * kScratchRoundBytes;
  int64_t free = chip.totalWorkgroupBytes - reserved -
                 Inventory(function).countDeclaredBytes();
  // Where the kernel's own buffers leave less, they may yet share bytes.
  return std::max(free, kScratchRoundBytes);
}
