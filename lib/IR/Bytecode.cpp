//===- Bytecode.cpp - The dialect's versions in bytecode files ------------===//
//
// Bytecode holds an op's properties by position. So an op that gains an
// attribute writes it after the older ones, and reads it only from files that
// are new enough to have it.
//
//   Version 2: `commutative` on `tile.reduce` and `tile.group_reduce`.
//
//===----------------------------------------------------------------------===//

#include "Interfaces.h"
#include "mlir/Bytecode/Encoding.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

/// Raise this once in each release in which an op gains, loses or renames an
/// attribute or operand, or changes its meaning.
constexpr uint64_t kVersion = 2;

namespace {
struct StoredVersion : DialectVersion {
  explicit StoredVersion(uint64_t number) : number(number) {}
  uint64_t number;
};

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
    if (version >= 1 && version <= kVersion)
      return std::make_unique<StoredVersion>(version);
    reader.emitError() << "this file holds version " << version
                       << " of the tile dialect, but this build reads versions "
                          "1 to "
                       << kVersion;
    return nullptr;
  }
};
} // namespace

void tile::addBytecodeVersion(TileDialect &dialect) {
  dialect.addInterface<TileBytecode>();
}

uint64_t tile::getStoredVersion(DialectBytecodeReader &reader) {
  FailureOr<const DialectVersion *> version =
      reader.getDialectVersion<TileDialect>();
  return succeeded(version)
             ? static_cast<const StoredVersion *>(*version)->number
             : kVersion;
}

namespace {
// Each of these visits an op's properties in their stored order. The sizes of
// the operand groups are encoded as ODS encodes them.
struct PropertyReader {
  template <typename Attr>
  bool attribute(Attr &attribute) {
    return succeeded(reader.readOptionalAttribute(attribute));
  }
  bool sizesAsAttribute(MutableArrayRef<int32_t> sizes) {
    if (reader.getBytecodeVersion() >=
        bytecode::kNativePropertiesODSSegmentSize)
      return true;
    DenseI32ArrayAttr stored;
    if (failed(reader.readAttribute(stored)))
      return false;
    if (stored.asArrayRef().size() != sizes.size())
      return succeeded(reader.emitError("wrong number of operand groups"));
    llvm::copy(stored.asArrayRef(), sizes.begin());
    return true;
  }
  bool sizesAsArray(MutableArrayRef<int32_t> sizes) {
    return reader.getBytecodeVersion() <
               bytecode::kNativePropertiesODSSegmentSize ||
           succeeded(reader.readSparseArray(sizes));
  }

  DialectBytecodeReader &reader;
  uint64_t version = getStoredVersion(reader);
};

struct PropertyWriter {
  bool attribute(Attribute attribute) {
    writer.writeOptionalAttribute(attribute);
    return true;
  }
  bool sizesAsAttribute(ArrayRef<int32_t> sizes) {
    if (writer.getBytecodeVersion() < bytecode::kNativePropertiesODSSegmentSize)
      writer.writeAttribute(DenseI32ArrayAttr::get(context, sizes));
    return true;
  }
  bool sizesAsArray(ArrayRef<int32_t> sizes) {
    if (writer.getBytecodeVersion() >=
        bytecode::kNativePropertiesODSSegmentSize)
      writer.writeSparseArray(sizes);
    return true;
  }

  DialectBytecodeWriter &writer;
  MLIRContext *context;
  uint64_t version = kVersion;
};
} // namespace

template <typename Visitor>
static bool visit(Visitor stream, ReduceOp::Properties &op) {
  return stream.attribute(op.axis) && stream.attribute(op.kind) &&
         stream.attribute(op.nan) &&
         stream.sizesAsAttribute(op.operandSegmentSizes) &&
         stream.sizesAsArray(op.operandSegmentSizes) &&
         (stream.version < 2 || stream.attribute(op.commutative));
}

template <typename Visitor>
static bool visit(Visitor stream, GroupReduceOp::Properties &op) {
  return stream.attribute(op.kind) && stream.attribute(op.nan) &&
         stream.sizesAsAttribute(op.operandSegmentSizes) &&
         stream.attribute(op.over) && stream.attribute(op.size) &&
         stream.attribute(op.stride) &&
         stream.sizesAsArray(op.operandSegmentSizes) &&
         (stream.version < 2 || stream.attribute(op.commutative));
}

LogicalResult ReduceOp::readProperties(DialectBytecodeReader &reader,
                                       OperationState &state) {
  return success(
      visit(PropertyReader{reader}, state.getOrAddProperties<Properties>()));
}

void ReduceOp::writeProperties(DialectBytecodeWriter &writer) {
  visit(PropertyWriter{writer, getContext()}, getProperties());
}

LogicalResult GroupReduceOp::readProperties(DialectBytecodeReader &reader,
                                            OperationState &state) {
  return success(
      visit(PropertyReader{reader}, state.getOrAddProperties<Properties>()));
}

void GroupReduceOp::writeProperties(DialectBytecodeWriter &writer) {
  visit(PropertyWriter{writer, getContext()}, getProperties());
}
