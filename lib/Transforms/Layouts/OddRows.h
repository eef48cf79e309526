//===- OddRows.h - Shorter runs for rows that wide ones misfit --*- C++ -*-===//
//
// A tile of 64 columns gets runs of 16 bytes, but promises may show that its
// array has 49 columns. No run is then aligned, and each row ends inside one.
// Neighbouring lanes should hold neighbouring elements instead:
//
//   [r4:1, t16:1]  becomes  [t16:1, r4:1]
//
// Results must have the same bits with and without promises. If no layout can
// change them, inference simply prices the shorter runs. Otherwise it chooses
// without promises, and the columns are then dealt out in another order where
// nothing folds along them.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_LAYOUTS_ODDROWS_H
#define TILE_LIB_TRANSFORMS_LAYOUTS_ODDROWS_H

#include "Layouts/ChooseLayouts.h"
#include "Support/AccessShape.h"

namespace mlir::tile {

/// The longest run that divides the promised distances between the rows of an
/// access and their promised alignment, or `kWidestAccess` if there are none.
int64_t getPromisedRun(const AccessShape &shape);

/// Whether the origin of an access along its rows is a constant.
bool startsAtFixedColumn(const AccessShape &shape);

/// Whether an access takes some of the columns of several rows, which lie at a
/// distance that neither its type nor `align` tells.
bool mayHaveOddRows(const AccessShape &shape);

/// Whether `ops` fold across rows and multiply no matrices. Their layouts then
/// hedge against odd rows with more lanes and shorter runs, since promises
/// cannot move lanes from the folded axis afterwards.
bool hedgesAgainstOddRows(ArrayRef<Operation *> ops);

/// Whether the bits of the op's results may depend on its layout.
bool dependsOnGrouping(Operation *op);

/// Shortens the runs of `cohort` to what all of its accesses can take, and
/// those of the cohorts that derive their layouts from it.
void fitRunsToRows(Cohort &cohort, BlockShape block);

/// Gives each warp one stretch of memory, for two kinds of writes. Legalisation
/// can then make scalar atomics follow the cache lines. And the stores that
/// share a sector come from one warp, so they reach the L2 together:
///
///   [t128:1, r4:1]  becomes  [t32:1, r4:1, t4:32]
void giveWarpsStretches(Cohort &cohort, BlockShape block);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LAYOUTS_ODDROWS_H
