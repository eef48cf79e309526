//===- Legalize.h - The expansion of each thread-level op -------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_LEGALIZE_LEGALIZE_H
#define TILE_LIB_TRANSFORMS_LEGALIZE_LEGALIZE_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tile/IR/TileOps.h"
#include "tile/Target/Chip.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {

// Each builds the op from what the chip has, and returns its results. A result
// that is unused may be null. Failure means that the chip has the op as it is.
using Expansion = FailureOr<Values>;

Expansion expand(Emitter &b, AtomicOpInterface op, const Chip &chip);
Expansion expand(Emitter &b, MultiAccessOp op, const Chip &chip);
Expansion expand(Emitter &b, GroupReduceOp op, const Chip &chip);
Expansion expand(Emitter &b, GroupScanOp op, const Chip &chip);
Expansion expand(Emitter &b, VoteOp op, const Chip &chip);
Expansion expand(Emitter &b, BallotOp op, const Chip &chip);
Expansion expand(Emitter &b, MatchOp op, const Chip &chip);
Expansion expand(Emitter &b, ElectOp op, const Chip &chip);
Expansion expand(Emitter &b, ShuffleOp op, const Chip &chip);
Expansion expand(Emitter &b, SyncCountOp op, const Chip &chip);
Expansion expand(Emitter &b, SyncVoteOp op, const Chip &chip);
Expansion expand(Emitter &b, SyncWarpOp op, const Chip &chip);
Expansion expand(Emitter &b, ToFixedOp op, const Chip &chip);
Expansion expand(Emitter &b, FromFixedOp op, const Chip &chip);

/// Expands the block reductions in a kernel's loops that are faster through
/// atomics in workgroup memory, and leaves the others.
void reduceInRings(FunctionOpInterface function, const Chip &chip);

/// Performs a kernel's scalar f16 and bf16 adds by the packed instruction,
/// where no access can tell.
void pairNarrowAdds(FunctionOpInterface function, const Chip &chip,
                    bool barePointers);

/// The bytes of scratch that a group op needs if its host supplies them.
int64_t countScratchBytes(GroupReduceOp op, const Chip &chip);
int64_t countScratchBytes(GroupScanOp op, const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LEGALIZE_LEGALIZE_H
