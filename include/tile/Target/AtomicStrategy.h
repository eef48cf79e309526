//===- AtomicStrategy.h - How a chip performs an atomic ---------*- C++ -*-===//

#ifndef TILE_TARGET_ATOMICSTRATEGY_H
#define TILE_TARGET_ATOMICSTRATEGY_H

#include "tile/IR/AccessInfo.h"
#include "tile/Target/Atomics.h"

namespace mlir::tile {

/// The most bytes that one instruction moves for a thread.
constexpr int64_t kWidestAccess = 16;
/// A warp's access costs one transaction for each line that it touches.
constexpr int64_t kLineBytes = 128;

enum class AtomicMethod : uint8_t {
  Native,
  /// An add that flushes subnormals, so it serves only operands far from zero.
  Guarded,
  /// Native, on an integer that holds the piece's bits.
  OnBits,
  /// Native, on the 32-bit word around the piece.
  OnWord,
  /// A compare-and-swap loop.
  Loop,
};

/// Picks the instructions for an atomic. They work on *pieces*: neighbouring
/// elements, a power of two of them, at an address aligned to their size.
class AtomicStrategy {
public:
  /// `space` is where the memory is proved to lie.
  AtomicStrategy(const Chip &chip, const AccessInfo &info, Space space);

  AtomicMethod getMethod(int64_t length) const;
  /// The length of the best piece that is no longer than `limit`.
  int64_t choosePieceLength(int64_t limit) const;
  /// Whether even the best piece needs a loop.
  bool retries() const;
  /// The length of the pieces whose loops run best several at once, if any do.
  std::optional<int64_t> getShortSwapLength() const;
  /// How many pieces of `length` to issue before waiting for any of them.
  size_t countPiecesInFlight(int64_t length) const;
  /// Whether a float min or max can use the chip's integer min and max.
  bool hasIntegerExtremum() const;

  const Chip &chip;
  AccessInfo info;
  Space space;
  /// The kind that the instructions compute, where `sub` is an `add`.
  Kind kind;
  /// What they compute on: a float, or a signless integer of whole bytes.
  Type element;

private:
  AtomicSupport getSupport(Type type, std::optional<NanPolicy> nan) const;
  bool mayReachPeer() const;
};

} // namespace mlir::tile

#endif // TILE_TARGET_ATOMICSTRATEGY_H
