//===- Backend.h - LLVM's optimiser and code generators ---------*- C++ -*-===//

#ifndef TILE_LIB_COMPILER_BACKEND_H
#define TILE_LIB_COMPILER_BACKEND_H

#include "tile/Target/Chip.h"

#include <memory>
#include <string>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir::tile {

enum class Output : uint8_t { LLVM, Assembly, Object };

/// Null, after an error at `loc`, if LLVM was built without the chip's back
/// end.
std::unique_ptr<llvm::TargetMachine> createTargetMachine(const Chip &chip,
                                                         Location loc);

/// Links libdevice if `module` calls it, optimises, and generates code. LLVM's
/// errors are reported at `loc`.
FailureOr<std::string> runBackend(llvm::Module &module, const Chip &chip,
                                  Output output, Location loc);

} // namespace mlir::tile

#endif // TILE_LIB_COMPILER_BACKEND_H
