//===- Lifetimes.h - Which workgroup buffers may share bytes ----*- C++ -*-===//
//
// A *phase* is all the code that can run after one barrier, or after the
// kernel's start, before another barrier. The threads of a block may be
// anywhere in a phase at the same time, also in different branches. So a phase
// occupies every buffer that it accesses, and every buffer whose contents must
// survive the barrier that starts it. Two buffers conflict if some phase
// occupies both.
//
//   store %a; barrier; load %a; store %b            conflict
//   store %a; barrier; load %a; barrier; store %b   no conflict
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_WORKGROUP_LIFETIMES_H
#define TILE_LIB_TRANSFORMS_WORKGROUP_LIFETIMES_H

#include "Workgroup/Accesses.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::tile {

/// For each buffer, those with which it conflicts, itself included.
using Conflicts = SmallVector<llvm::BitVector>;

class Lifetimes {
public:
  explicit Lifetimes(const Inventory &inventory);

  /// The conflicts if a barrier were added before each of `barriers`. Those are
  /// `tile.hw.scratch` ops, or come from `findBarrierPlaces`.
  Conflicts findConflicts(const DenseSet<Operation *> &barriers) const;

  /// The kernel's ops before which a barrier may end a conflict, and which the
  /// whole block is proved to reach together.
  SmallVector<Operation *> findBarrierPlaces() const;

  /// The use that keeps `buffer` from ever sharing, or null.
  Operation *getEscape(unsigned buffer) const {
    return accesses.escapes[buffer];
  }

private:
  /// A point in the kernel's control flow graph, with its calls expanded. Ops
  /// that do not bear on workgroup memory have none.
  struct Node {
    SmallVector<unsigned, 2> predecessors;
    SmallVector<unsigned, 2> accessed;
    /// The buffer whose contents become undefined here.
    std::optional<unsigned> allocated;
    bool isBarrier = false;
    /// The op before which a barrier would be added at this node.
    Operation *place = nullptr;
  };

  void collectPlaces();

  // Each of these continues the graph from node `from`, and returns its end.
  unsigned append(unsigned from, Node node);
  unsigned appendAccess(unsigned from, Operation *op);
  unsigned appendOp(unsigned from, Operation *op);
  unsigned appendCall(unsigned from, FunctionOpInterface callee);
  unsigned appendBranches(unsigned from, Operation *op);
  unsigned appendLoop(unsigned from, Operation *op);
  unsigned appendRegion(unsigned from, Region &region);

  enum class Direction : uint8_t { Forward, Backward };
  /// For each node, the buffers whose accesses reach it in `direction`. `stop`
  /// removes the buffers that do not get past a node.
  SmallVector<llvm::BitVector>
  propagate(Direction direction,
            function_ref<void(const Node &, llvm::BitVector &)> stop) const;

  const Inventory &inventory;
  BufferAccesses accesses;
  llvm::SetVector<Operation *> places;
  /// The first is the kernel's start.
  std::vector<Node> nodes;
  SmallVector<Operation *> callStack;
  int64_t expandedOps = 0;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_WORKGROUP_LIFETIMES_H
