//===- Turns.h - Alternating between two halves of a buffer -----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_WORKGROUP_TURNS_H
#define TILE_LIB_TRANSFORMS_WORKGROUP_TURNS_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {

/// A thread's variable for the next half's offset. LLVM keeps it in a register,
/// and folds it outside loops.
inline Value startTakingTurns(Emitter &entry) {
  Value turn =
      memref::AllocaOp::create(entry, MemRefType::get({}, entry.getI32Type()));
  memref::StoreOp::create(entry, entry.i32(0), turn);
  return turn;
}

/// The address of the half whose turn it is, in the buffer at `start`.
inline Value takeTurn(Emitter &b, Value turn, Value start, int64_t halfBytes) {
  Value offset = memref::LoadOp::create(b, turn);
  memref::StoreOp::create(b, b.bitXor(offset, halfBytes), turn);
  return b.offsetBytes(start, offset);
}

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_WORKGROUP_TURNS_H
