//===- Mapping.h - Who runs the iterations of an scf.forall -----*- C++ -*-===//

#ifndef TILE_UTILS_MAPPING_H
#define TILE_UTILS_MAPPING_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// `Other` covers warps, lanes, masks and mixtures.
enum class MappedTo : uint8_t { Nothing, Blocks, Threads, Other };

inline MappedTo getMapping(Operation *op) {
  auto loop = dyn_cast<scf::ForallOp>(op);
  if (!loop || !loop.getMapping() || loop.getMapping()->empty())
    return MappedTo::Nothing;
  ArrayAttr mapping = *loop.getMapping();
  if (llvm::all_of(mapping, llvm::IsaPred<gpu::GPUBlockMappingAttr>))
    return MappedTo::Blocks;
  if (llvm::all_of(mapping, llvm::IsaPred<gpu::GPUThreadMappingAttr>))
    return MappedTo::Threads;
  return MappedTo::Other;
}

} // namespace mlir::tile

#endif // TILE_UTILS_MAPPING_H
