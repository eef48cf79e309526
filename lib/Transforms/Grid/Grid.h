//===- Grid.h - The parts of the expansion of grid ops ----------*- C++ -*-===//
//
// Grid ops become ops on tiles and their atomics, before layouts are chosen, so
// they need nothing of a chip. Numbers of blocks are i32s.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_GRID_GRID_H
#define TILE_LIB_TRANSFORMS_GRID_GRID_H

#include "Support/PassDialects.h"
#include "tile/IR/Workspace.h"
#include "tile/Utils/Combine.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {

/// The blocks that one op combines, and the caller's place among them. Block
/// `rank` owns row `firstRow + rank` of each table of the workspace.
struct GridLine {
  /// Without an axis, it is the whole grid.
  GridLine(Emitter &b, std::optional<uint64_t> axis);

  Value rank, count, firstRow;
};

/// As an integer of that width.
Value emitBlockCount(Emitter &b, unsigned width = 32);

/// Adds the argument. A bare pointer needs a static size, on which nothing else
/// depends.
LogicalResult appendWorkspace(gpu::GPUFuncOp kernel, bool barePointers);

/// Hands out parts of a kernel's workspace, after those of its recorded size.
/// Each starts as zeros, and its user must leave it so.
class WorkspaceAllocator {
public:
  explicit WorkspaceAllocator(gpu::GPUFuncOp kernel);

  /// A memref of `width` elements for each block of the grid.
  Value allocateTable(Emitter &b, Type element, int64_t width);
  Value allocateFixed(Emitter &b, Type element, ArrayRef<int64_t> shape = {});

  /// Sets the kernel's `tile.workspace_bytes`, and returns the same.
  WorkspaceSize recordSize();

private:
  Value take(Emitter &b, MemRefType type, ValueRange sizes);

  gpu::GPUFuncOp kernel;
  WorkspaceSize taken;
};

/// The rows `first + k * step` of a table, for each k below `count`. A tile
/// holds them as its first rows, of `capacity` in all.
struct RowRange {
  Value load(Emitter &b, Value table) const;
  void clear(Emitter &b, Value table) const;
  /// The rows for a tile of values of k.
  Value find(Emitter &b, Value members) const;
  /// Which elements of the tile stand for a row from `from` on.
  Value covers(Emitter &b, int64_t width, int64_t from = 0) const;

  Value first, step, count;
  int64_t capacity;
};

/// The indices of a row of a table, and the alignment of each row.
Values addressRow(Emitter &b, Value row);
IntegerAttr getRowAlignment(Emitter &b, Value table);

/// Tables whose rows pass tiles of rank 1 from block to block. Each 32 bits
/// travel in one 64-bit word with a tag, so a reader can tell that they have
/// come. All accesses are relaxed atomics.
class Mailboxes {
public:
  /// A row holds a tile of each of `types`. A block has `threads` threads.
  Mailboxes(Emitter &b, WorkspaceAllocator &workspace, TypeRange types,
            int64_t threads);

  static int64_t countWordsInRow(Emitter &b, TypeRange types);

  /// `tag` is an i32 other than zero.
  void post(ValueRange tiles, Value row, Value tag) const;
  /// Loads `rows`, once all have been posted with `tag`.
  Values await(const RowRange &rows, Value tag) const;
  void clear(const RowRange &rows) const;

private:
  Values pollWords(const RowRange &rows, Value tag) const;

  Emitter &b;
  SmallVector<Type> types;
  int64_t width, threads;
  /// One for each word of an element of each type.
  Values tables;
};

/// Adds one to a counter, once for the block, and gives its old value. The
/// counter goes back to zero when `takers` blocks have done so.
Value takeTicket(Emitter &b, Value counters, ValueRange indices, Value takers,
                 Order order);

Value splatTile(Emitter &b, Value scalar, ArrayRef<int64_t> shape);
Value constantTile(Emitter &b, Type type, int64_t value);
Value countUpTo(Emitter &b, int64_t extent);
Value reshapeTile(Emitter &b, Value tile, ArrayRef<int64_t> shape);
/// `type` differs from that of `tile` at most in its layout.
Value withLayoutOf(Emitter &b, Value tile, Type type);

/// How a grid op combines. Its terms are tiles of rank 1 with no layout, and
/// with a kind they have the accumulator's type.
class GridMonoid {
public:
  template <typename Op>
  GridMonoid(Emitter &b, Op op)
      : b(b), combiner(op.getCombiner()), types(op.getValues().getTypes()),
        width(cast<ShapedType>(types[0]).getNumElements()) {
    if (op.getKind())
      how = {*op.getKind(), op.getNan()};
    if constexpr (std::is_same_v<Op, GridReduceOp>)
      isCommutative = op.getCommutative();
  }

  Values toTerms(ValueRange values) const;
  /// The term of no blocks: the kind's identity, or else `given`.
  Values getIdentityTerms(ValueRange given) const;
  Values fromTerms(ValueRange terms) const;

  Values combine(ValueRange earlier, ValueRange later) const;
  /// Combines the terms that were loaded from `rows`. There is at least one.
  Values fold(ValueRange stacks, const RowRange &rows) const;

private:
  Values reduce(ValueRange stacks, Value mask, ValueRange init) const;

  Emitter &b;
  std::optional<Combining> how;
  Region &combiner;
  bool isCommutative = false;
  SmallVector<Type> types;
  int64_t width;
};

/// The most blocks or groups that one block combines in a step: a power of two
/// from 2 to `most`. If it can, it keeps each thread to `share` elements of a
/// stack of rows of `width`.
int64_t chooseRadix(int64_t threads, int64_t width, int64_t share,
                    int64_t most);

/// Each gives the op's results.
Values expandGridOp(Emitter &b, GridReduceOp op, WorkspaceAllocator &workspace);
Values expandGridOp(Emitter &b, GridScanOp op, WorkspaceAllocator &workspace);

/// Whether `op` gives its block's id, or a number made from it.
bool readsBlockId(Operation *op);

/// Makes the blocks of `kernel` take their ids in the order in which they
/// start. Functions that read those ids must have been inlined.
LogicalResult numberBlocksByArrival(gpu::GPUFuncOp kernel,
                                    WorkspaceAllocator &workspace);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_GRID_GRID_H
