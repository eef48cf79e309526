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

/// Runs LLVM's optimiser, with the passes that `machine` adds to it.
void optimize(llvm::Module &module, llvm::TargetMachine &machine);

/// Where the source defines or first uses a symbol. Any other name gives the
/// whole program's place.
using Locator = function_ref<Location(StringRef symbol)>;

/// Links libdevice if `module` calls it, optimises, and generates code. Refuses
/// a symbol that stays undefined.
FailureOr<std::string> runBackend(llvm::Module &module, const Chip &chip,
                                  llvm::TargetMachine &machine, Output output,
                                  Locator locate);

} // namespace mlir::tile

#endif // TILE_LIB_COMPILER_BACKEND_H
