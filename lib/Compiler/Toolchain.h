//===- Toolchain.h - The programs and libraries outside LLVM ----*- C++ -*-===//

#ifndef TILE_LIB_COMPILER_TOOLCHAIN_H
#define TILE_LIB_COMPILER_TOOLCHAIN_H

#include "tile/Target/Chip.h"

#include <optional>
#include <string>

namespace mlir::tile {

/// The CUDA Toolkit is where `CUDA_ROOT`, `CUDA_HOME` or `CUDA_PATH` says. If
/// none is set, it is around the `ptxas` on `PATH`, or else in /usr/local/cuda.
std::optional<std::string> findLibdevice();

/// ROCm is where `ROCM_PATH`, `ROCM_ROOT` or `ROCM_HOME` says, or else in
/// /opt/rocm.
std::optional<std::string> findOcml();

/// Runs ptxas on PTX, or ld.lld on an AMDGPU object. Errors are reported at
/// `loc`.
FailureOr<std::string> makeCubin(StringRef ptx, const Chip &chip,
                                 ArrayRef<StringRef> options, Location loc);
FailureOr<std::string> makeHsaco(StringRef object, Location loc);

/// What `ptxas --verbose` prints.
FailureOr<std::string> reportOnPTX(StringRef ptx, const Chip &chip,
                                   ArrayRef<StringRef> options, Location loc);

} // namespace mlir::tile

#endif // TILE_LIB_COMPILER_TOOLCHAIN_H
