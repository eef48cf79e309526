//===- WarpgroupPTX.h - Inline PTX around `wgmma` ---------------*- C++ -*-===//
//
// Text that the lowering writes, and by which the choice of a PTX version knows
// that it is ours.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_WARPGROUPPTX_H
#define TILE_TARGET_WARPGROUPPTX_H

#include "llvm/ADT/StringRef.h"

namespace mlir::tile {

constexpr unsigned kPTXWithWarpgroups = 80;

/// How the text of each `tile.hw.warpgroup_mma` starts.
constexpr llvm::StringLiteral kWarpgroupProloguePTX =
    "{ .reg .b64 desc0, desc1; ";

constexpr llvm::StringLiteral kFactorFencePTX =
    "fence.proxy.async.shared::cta;";

} // namespace mlir::tile

#endif // TILE_TARGET_WARPGROUPPTX_H
