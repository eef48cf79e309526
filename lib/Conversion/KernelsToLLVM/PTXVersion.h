//===- PTXVersion.h - The PTX version that a kernel needs -------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_KERNELSTOLLVM_PTXVERSION_H
#define TILE_LIB_CONVERSION_KERNELSTOLLVM_PTXVERSION_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

struct PTXNeeds {
  /// Such as 81 for 8.1. 0 if the oldest version of every chip will do.
  unsigned version = 0;
  /// The op that needs it.
  Operation *cause = nullptr;
  /// Whether the module also has instructions of a host, or calls to a library,
  /// whose needs are not known.
  bool hasUnknownCode = false;
};

/// `module` is in the LLVM and NVVM dialects.
PTXNeeds findPTXNeeds(gpu::GPUModuleOp module);

/// The size of the PTX parameters of a lowered kernel.
uint64_t countParameterBytes(FunctionOpInterface kernel);

/// PTX 8.1 raised the limit on that from the first of these to the second.
constexpr uint64_t kMaxParameterBytesBefore81 = 4096;
constexpr uint64_t kMaxParameterBytes = 32764;

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_KERNELSTOLLVM_PTXVERSION_H
