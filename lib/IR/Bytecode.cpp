//===- Bytecode.cpp - The dialect's version in bytecode files -------------===//

#include "Interfaces.h"
#include "mlir/Bytecode/BytecodeImplementation.h"

using namespace mlir;
using namespace mlir::tile;

/// Bytecode holds an op's properties by position. So raise this whenever an op
/// gains, loses or renames an attribute or operand, or changes its meaning.
constexpr uint64_t kVersion = 1;

namespace {
struct TileBytecode : BytecodeDialectInterface {
  explicit TileBytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(kVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t version = 0;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version == kVersion)
      return std::make_unique<DialectVersion>();
    reader.emitError() << "this file holds version " << version
                       << " of the tile dialect, but this build reads version "
                       << kVersion;
    return nullptr;
  }
};
} // namespace

void tile::addBytecodeVersion(TileDialect &dialect) {
  dialect.addInterface<TileBytecode>();
}
