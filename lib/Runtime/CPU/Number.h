//===- Number.h - Scalar formats, computed on as doubles --------*- C++ -*-===//
//
// The models keep every value as its bits. Going through this file rather than
// the host's 16-bit arithmetic keeps subnormals and NaN payloads on any host.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_CPU_NUMBER_H
#define TILE_LIB_RUNTIME_CPU_NUMBER_H

#include <cstdint>
#include <optional>

namespace llvm {
class Type;
} // namespace llvm

namespace mlir::tile::cpu {

struct Number {
  unsigned bits;
  /// Zero for integers.
  unsigned fractionBits = 0;
  bool isSigned = true;

  /// The format of a scalar or of a vector's elements, up to 64 bits.
  static std::optional<Number> of(const llvm::Type *type, bool isSigned = true);

  bool isFloat() const { return fractionBits != 0; }
  uint64_t signBit() const { return uint64_t{1} << (bits - 1); }
  /// NVIDIA's NaN, which has every bit set but the sign.
  uint64_t canonicalNaN() const { return signBit() - 1; }

  /// Exact, save that integers above 2^53 round to nearest.
  double decode(uint64_t value) const;
  /// Rounds to nearest even. Integers round toward zero and saturate.
  uint64_t encode(double value) const;
  /// Converts `value` from another format, rounding once.
  uint64_t convert(Number from, uint64_t value) const;
  /// Turns a subnormal into a zero of its sign.
  uint64_t flush(uint64_t value) const;
};

constexpr Number kF16 = {16, 10};
constexpr Number kBF16 = {16, 7};
constexpr Number kF32 = {32, 23};
constexpr Number kF64 = {64, 52};

/// The operations of IEEE 754-2019. All rank -0 below +0.
double maximum(double a, double b);
double minimum(double a, double b);
double maximumNumber(double a, double b);
double minimumNumber(double a, double b);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_RUNTIME_CPU_NUMBER_H
