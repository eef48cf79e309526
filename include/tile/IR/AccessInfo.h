//===- AccessInfo.h - The clauses of any load, store or atomic --*- C++ -*-===//

#ifndef TILE_IR_ACCESSINFO_H
#define TILE_IR_ACCESSINFO_H

#include "tile/IR/TileOps.h"

namespace mlir::tile {

/// What an access does, whether it is an op on a tile, an op on one thread's
/// scalar or vector, or a `tile.multi_access`.
struct AccessInfo {
  /// `op` must satisfy `describes`.
  explicit AccessInfo(Operation *op);
  static bool describes(Operation *op) {
    return isa<AccessOpInterface, MultiAccessOp>(op);
  }

  bool isAtomic() const {
    return access != AccessKind::Load && access != AccessKind::Store;
  }
  bool writes() const {
    return access != AccessKind::Load && access != AccessKind::AtomicLoad;
  }
  /// Whether only the op's effect on the value in memory can be seen.
  bool isUpdateOnly() const {
    return access == AccessKind::AtomicRMW && order == Order::Relaxed &&
           op->use_empty() && !observed;
  }
  Type getElementType() const { return getElementTypeOrSelf(type); }

  Operation *op;
  AccessKind access;
  Value base;
  /// The tile, or else the scalar or vector of one run.
  Type type;
  std::optional<uint64_t> align;
  bool inBounds = false;

  // Of loads.
  Value pad;
  bool nontemporal = false;

  // Of atomics.
  Order order = Order::Relaxed;
  Scope scope = Scope::Device;
  bool coarseGrained = false;

  // Of read-modify-writes. Every other access has the kind `xchg`.
  Kind kind = Kind::Xchg;
  std::optional<NanPolicy> nan;
  bool mayFlush = false;
  bool observed = false;
};

} // namespace mlir::tile

#endif // TILE_IR_ACCESSINFO_H
