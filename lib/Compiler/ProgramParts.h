//===- ProgramParts.h - The results that a program keeps --------*- C++ -*-===//

#ifndef TILE_LIB_COMPILER_PROGRAMPARTS_H
#define TILE_LIB_COMPILER_PROGRAMPARTS_H

#include "mlir/Support/LLVM.h"

#include <map>
#include <mutex>
#include <string>

namespace mlir::tile {

/// Named byte strings that are slow to make, such as a program's assembly.
/// Threads may share it.
class ProgramParts {
public:
  /// Calls `make` unless the part is there. A failure is not kept.
  FailureOr<std::string> get(const std::string &name,
                             function_ref<FailureOr<std::string>()> make);

  std::string serialize();
  /// Adds the parts that `serialize` wrote.
  LogicalResult deserialize(StringRef bytes);

private:
  std::mutex mutex;
  std::map<std::string, std::string> parts;
};

} // namespace mlir::tile

#endif // TILE_LIB_COMPILER_PROGRAMPARTS_H
