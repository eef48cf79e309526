//===- TileDialect.h - The tile dialect and its attributes ------*- C++ -*-===//

#ifndef TILE_IR_TILEDIALECT_H
#define TILE_IR_TILEDIALECT_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/TensorEncoding.h"
#include "tile/IR/Layout.h"

#include "tile/IR/TileDialect.h.inc"
#include "tile/IR/TileEnums.h.inc"

namespace mlir::tile {

constexpr int64_t kMaxTileRank = 6;
constexpr int64_t kMaxTileElements = 1 << 20;
/// The longest vector, and the most elements of a tile that one thread holds.
constexpr int64_t kMaxThreadElements = 4096;

inline bool acquires(Order order) {
  return order != Order::Relaxed && order != Order::Release;
}
inline bool releases(Order order) {
  return order != Order::Relaxed && order != Order::Acquire;
}
inline bool isBitwise(Kind kind) {
  return kind == Kind::And || kind == Kind::Or || kind == Kind::Xor;
}
/// Whether `kind` picks one of its operands by rank.
inline bool isExtremum(Kind kind) {
  return kind == Kind::Min || kind == Kind::Max || kind == Kind::UMin ||
         kind == Kind::UMax || kind == Kind::AbsMax;
}
/// Whether `kind` combines the absolute values of its inputs.
inline bool takesMagnitudes(Kind kind) {
  return kind == Kind::AbsSum || kind == Kind::AbsMax;
}
/// Whether `type` is one of the 8-bit floats that chips convert, and that ops
/// reduce.
inline bool isFloat8(Type type) {
  return isa<Float8E4M3FNType, Float8E5M2Type, Float8E4M3FNUZType,
             Float8E5M2FNUZType>(type);
}

} // namespace mlir::tile

#define GET_ATTRDEF_CLASSES
#include "tile/IR/TileAttrs.h.inc"

namespace mlir::tile {

enum class MatrixInstruction : uint8_t { MmaSync, Wgmma, Mfma16x16, Mfma32x32 };

/// The accumulator layout of a `shape` tile that a grid of `warps` computes.
/// Consecutive warps take consecutive rows of instructions, and the grid
/// repeats to cover the tile. A thread's registers hold one instruction's
/// fragment after another, in row-major order of the repeats.
LayoutAttr getAccumulatorLayout(MLIRContext *context,
                                MatrixInstruction instruction,
                                std::array<int64_t, 2> shape,
                                std::array<int64_t, 2> warps);

/// Whether `type` is a tile with a layout.
bool hasLayout(Type type);
const Layout &getLayout(Type type);
RankedTensorType withLayout(Type tile, const Layout &layout);

} // namespace mlir::tile

#endif // TILE_IR_TILEDIALECT_H
