//===- Distribute.h - From ops on tiles to ops on registers -----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_DISTRIBUTE_DISTRIBUTE_H
#define TILE_LIB_TRANSFORMS_DISTRIBUTE_DISTRIBUTE_H

#include "Distribute/ThreadShare.h"
#include "tile/IR/TileOps.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// A thread holds a tile as one scalar for each register of its layout.
using Registers = Values;
/// The registers of each of an op's results. May be empty if none is used.
using Tiles = SmallVector<Registers, 2>;

struct Distribution {
  Distribution(const Chip &chip, bool checksPromises)
      : chip(chip), checksPromises(checksPromises) {}

  /// The registers of a tile; a scalar counts as each of `count` registers.
  Registers get(Value value, int64_t count = 1) const {
    auto found = tiles.find(value);
    return found == tiles.end() ? Registers(count, value) : found->second;
  }

  const Chip &chip;
  bool checksPromises;
  DenseMap<Value, Registers> tiles;
};

Tiles distributeSource(Emitter &b, Operation *op);
Tiles distributeElementwise(Emitter &b, Operation *op, const Distribution &all);
Tiles distribute(Emitter &b, BroadcastOp op, const Distribution &all);
Tiles distribute(Emitter &b, ConvertLayoutOp op, const Distribution &all);
Tiles distribute(Emitter &b, ReshapeOp op, const Distribution &all);
Tiles distribute(Emitter &b, TransposeOp op, const Distribution &all);
FailureOr<Tiles> distribute(Emitter &b, SliceOp op, const Distribution &all);
FailureOr<Tiles> distribute(Emitter &b, InsertOp op, const Distribution &all);
Tiles distribute(Emitter &b, GatherOp op, const Distribution &all);
Tiles distribute(Emitter &b, LoadOp op, const Distribution &all);
Tiles distribute(Emitter &b, StoreOp op, const Distribution &all);
Tiles distribute(Emitter &b, AtomicOpInterface op, const Distribution &all);
Tiles distribute(Emitter &b, ReduceOp op, const Distribution &all);
Tiles distribute(Emitter &b, ArgReduceOp op, const Distribution &all);
Tiles distribute(Emitter &b, ScanOp op, const Distribution &all);
Tiles distribute(Emitter &b, TopKOp op, const Distribution &all);

/// Rewrites an op on scalars or packed pairs so that no operand makes it
/// undefined or poison, as the dialect defines for tiles. Returns what now
/// stands for its results.
Values makeTotal(Operation *op);
/// Does so in the combiners of `function`'s tile ops, which see the elements
/// that a load padded, and in the functions that they call. Those are added to
/// `done`, and skipped if they are in it.
void makeCombinersTotal(FunctionOpInterface function,
                        DenseSet<Operation *> &done);

/// Passes tiles from their owners in one layout to their holders in another,
/// through workgroup memory. If `ordersMemory`, it also acts as a
/// `gpu.barrier`.
Tiles exchange(Emitter &b, Operation *op, const Chip &chip, const Tiles &tiles,
               const ThreadShare &from, const ThreadShare &to,
               bool ordersMemory = false);

/// Gives every holder of an element of `results` the same bits, after `op` has
/// reduced or scanned `axis` of its first operand.
Tiles reconcileCopies(Emitter &b, Operation *op, const Chip &chip,
                      unsigned axis, std::optional<Kind> kind, Tiles results);

inline Values flatten(const Tiles &tiles) {
  Values flat;
  for (const Registers &tile : tiles)
    flat.append(tile);
  return flat;
}

inline Values gather(ArrayRef<Value> registers, ArrayRef<int64_t> chosen) {
  return llvm::map_to_vector(chosen,
                             [&](int64_t reg) { return registers[reg]; });
}

/// Whether two values of `element` share a register and an instruction.
inline bool isPacked(Type element) {
  return element.isF16() || element.isBF16();
}

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_DISTRIBUTE_DISTRIBUTE_H
