//===- WarpgroupModels.h - `wgmma` in inline PTX ----------------*- C++ -*-===//
//
// A descriptor keeps 18 bits of an address, which cannot tell this device's
// variables apart. So the model takes only assembly that makes its descriptors
// from pointers and awaits its own result, as `tile.hw.warpgroup_mma` does.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_CPU_WARPGROUPMODELS_H
#define TILE_LIB_RUNTIME_CPU_WARPGROUPMODELS_H

#include "Models.h"

namespace mlir::tile::cpu {

/// For assembly whose operands are two pointers and then the sums. Gives a
/// model for each four sums, which takes the pointers and those; none if the
/// text is of another form.
std::vector<Model> findWarpgroupModels(llvm::StringRef text, const Chip &chip);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_RUNTIME_CPU_WARPGROUPMODELS_H
