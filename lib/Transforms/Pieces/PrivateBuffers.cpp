//===- PrivateBuffers.cpp - Keeping pieces in private memory --------------===//

#include "Pieces/PrivateBuffers.h"

#include "Layouts/ChooseLayouts.h"
#include "Pieces/ProgramOrder.h"
#include "Support/AccessShape.h"
#include "Support/PassDialects.h"

using namespace mlir;
using namespace mlir::tile;

/// Half of the smallest stack that a chip has, which is gfx942's.
constexpr int64_t kMaxPrivateBytes = 64 << 10;

/// The layout for loading rows of f32. The tiles of one loop then agree on it,
/// whatever their element types.
RankedTensorType PrivateBuffers::getStatedType(Value tile) {
  constexpr int64_t kElementBytes = 4;
  RankedTensorType piece = shapes.getType(tile);
  RankedTensorType &stated = statedTypes[piece];
  if (stated)
    return stated;
  Cohort alone;
  alone.workload.tile = piece;
  Workload::Access &rows = alone.workload.accesses.emplace_back();
  rows.axis = piece.getRank() - 1;
  rows.elementBytes = kElementBytes;
  rows.longestRun = kWidestAccess / kElementBytes;
  chooseLayouts(&alone, block);
  return stated = withLayout(piece, *alone.layout);
}

Value PrivateBuffers::allocate(Value tile) {
  RankedTensorType stated = getStatedType(tile);
  int64_t rows = 1;
  for (unsigned axis : llvm::seq(stated.getRank()))
    rows *= shapes.countPieces(tile, axis);
  auto b = OpBuilder::atBlockBegin(&function.front());
  return buffers.emplace_back(memref::AllocaOp::create(
      b, tile.getLoc(),
      MemRefType::get({rows, getLayout(stated).getNumRegisters()},
                      stated.getElementType()),
      b.getI64IntegerAttr(kWidestAccess)));
}

Value PrivateBuffers::getRow(Emitter &b, Value tile,
                             const PieceIndex &index) const {
  Value row = b.i32(0);
  for (auto [axis, number] : llvm::enumerate(index))
    if (number)
      row = b.add(b.mul(row, shapes.countPieces(tile, axis)), number);
  return b.zext(row, b.getIndexType());
}

static VectorType getFragmentType(RankedTensorType stated) {
  return VectorType::get(getLayout(stated).getNumRegisters(),
                         stated.getElementType());
}

void PrivateBuffers::write(Emitter &b, Value buffer, Value tile,
                           const PieceIndex &index, Value piece) {
  RankedTensorType stated = getStatedType(tile);
  Value fragment = ToFragmentOp::create(
      b, getFragmentType(stated), ConvertLayoutOp::create(b, stated, piece));
  Value row = getRow(b, tile, index);
  for (auto [reg, value] : llvm::enumerate(b.elements(fragment)))
    memref::StoreOp::create(
        b, value, buffer, ValueRange{row, b.index(static_cast<int64_t>(reg))});
}

Value PrivateBuffers::read(Emitter &b, Value buffer, Value tile,
                           const PieceIndex &index) {
  RankedTensorType stated = getStatedType(tile);
  VectorType type = getFragmentType(stated);
  Value row = getRow(b, tile, index);
  Values registers;
  for (int64_t reg : llvm::seq(type.getNumElements()))
    registers.push_back(
        memref::LoadOp::create(b, buffer, ValueRange{row, b.index(reg)}));
  Value fragment = vector::FromElementsOp::create(b, type, registers);
  return ConvertLayoutOp::create(b, shapes.getType(tile),
                                 FromFragmentOp::create(b, stated, fragment));
}

namespace {
struct LiveRange {
  memref::AllocaOp buffer;
  unsigned begin, end;
};
} // namespace

/// From the first access to the last, in the innermost block that has all of
/// them. A loop that carries the buffer's tile also writes it before it starts.
static LiveRange getLiveRange(memref::AllocaOp buffer,
                              const ProgramOrder &order) {
  SmallVector<Operation *> users(buffer->getUsers());
  auto [earliest, latest] = std::minmax_element(
      users.begin(), users.end(), [&](Operation *a, Operation *b) {
        return order.begin(a) < order.begin(b);
      });
  Operation *first = *earliest;
  for (; first != buffer->getParentOp(); first = first->getParentOp())
    if (Operation *last = first->getBlock()->findAncestorOpInBlock(**latest))
      return {buffer, order.begin(first), order.end(last)};
  return {buffer, order.begin(first), order.end(first)};
}

LogicalResult PrivateBuffers::finish() {
  ProgramOrder order(function);
  SmallVector<LiveRange> ranges, merged;
  for (memref::AllocaOp buffer : buffers)
    if (!buffer->use_empty())
      ranges.push_back(getLiveRange(buffer, order));
  llvm::sort(ranges, [](const LiveRange &a, const LiveRange &b) {
    return a.begin < b.begin;
  });
  int64_t bytes = 0;
  for (LiveRange range : ranges) {
    MemRefType type = range.buffer.getType();
    LiveRange *free = llvm::find_if(merged, [&](LiveRange earlier) {
      return earlier.buffer.getType() == type && earlier.end <= range.begin;
    });
    if (free != merged.end()) {
      range.buffer.replaceAllUsesWith(free->buffer.getResult());
      range.buffer.erase();
      free->end = range.end;
      continue;
    }
    merged.push_back(range);
    bytes += type.getNumElements() *
             Emitter(range.buffer).bytesOf(type.getElementType());
    if (bytes <= kMaxPrivateBytes)
      continue;
    InFlightDiagnostic error =
        emitError(range.buffer.getLoc(), "keeping this tile takes ")
        << bytes << " bytes of each thread's private memory, and the limit is "
        << kMaxPrivateBytes << "; use more threads, or loop over smaller tiles";
    error.attachNote() << "a loaded tile need not be kept if "
                          "memref.distinct_objects sets its array apart from "
                          "those that the kernel writes";
    return error;
  }
  return success();
}
