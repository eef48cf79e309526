//===- Patterns.h - Instruction selection for AMD ---------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_TILETOROCDL_PATTERNS_H
#define TILE_LIB_CONVERSION_TILETOROCDL_PATTERNS_H

#include "TileCommon/Common.h"

namespace mlir::tile {

void populateROCDLAtomicPatterns(const LLVMTypeConverter &converter,
                                 RewritePatternSet &patterns, const Chip &chip);
void populateROCDLLanePatterns(const LLVMTypeConverter &converter,
                               RewritePatternSet &patterns, const Chip &chip);
void populateROCDLMatrixPatterns(const LLVMTypeConverter &converter,
                                 RewritePatternSet &patterns, const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_TILETOROCDL_PATTERNS_H
