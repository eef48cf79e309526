//===- Patterns.h - Instruction selection for NVIDIA ------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_TILETONVVM_PATTERNS_H
#define TILE_LIB_CONVERSION_TILETONVVM_PATTERNS_H

#include "TileCommon/Common.h"

namespace mlir::tile {

void populateNVVMAtomicPatterns(const LLVMTypeConverter &converter,
                                RewritePatternSet &patterns, const Chip &chip);
void populateNVVMClusterPatterns(const LLVMTypeConverter &converter,
                                 RewritePatternSet &patterns, const Chip &chip);
void populateNVVMLanePatterns(const LLVMTypeConverter &converter,
                              RewritePatternSet &patterns, const Chip &chip);
void populateNVVMMatrixPatterns(const LLVMTypeConverter &converter,
                                RewritePatternSet &patterns, const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_TILETONVVM_PATTERNS_H
