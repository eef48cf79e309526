//===- Number.cpp - Scalar formats, computed on as doubles ----------------===//

#include "Number.h"

#include "llvm/IR/Type.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::bit_cast;

static uint64_t lowBits(unsigned count) {
  return llvm::maskTrailingOnes<uint64_t>(count);
}

static uint64_t infinityOf(Number format) {
  return lowBits(format.bits - 1) & ~lowBits(format.fractionBits);
}

/// The exponent of the least normal number.
static int leastExponent(Number format) {
  return 2 - (1 << (format.bits - format.fractionBits - 2));
}

std::optional<Number> Number::of(const llvm::Type *type, bool isSigned) {
  type = type->getScalarType();
  if (type->isIntegerTy() && type->getScalarSizeInBits() <= 64)
    return Number{type->getScalarSizeInBits(), 0, isSigned};
  switch (type->getTypeID()) {
  case llvm::Type::HalfTyID:
    return kF16;
  case llvm::Type::BFloatTyID:
    return kBF16;
  case llvm::Type::FloatTyID:
    return kF32;
  case llvm::Type::DoubleTyID:
    return kF64;
  default:
    return std::nullopt;
  }
}

double Number::decode(uint64_t value) const {
  if (!isFloat())
    return isSigned ? double(llvm::SignExtend64(value, bits)) : double(value);
  if (bits == 64)
    return bit_cast<double>(value);
  if (bits == 32)
    return bit_cast<float>(uint32_t(value));

  uint64_t sign = (value & signBit()) << (64 - bits);
  uint64_t magnitude = value & lowBits(bits - 1);
  double result =
      bit_cast<double>(sign | magnitude << (kF64.fractionBits - fractionBits) |
                       (magnitude >= infinityOf(*this) ? infinityOf(kF64) : 0));
  // The fields now line up with a double's, and only the bias differs.
  return std::ldexp(result, leastExponent(*this) - leastExponent(kF64));
}

static uint64_t encodeInteger(Number format, double value) {
  unsigned magnitudeBits = format.bits - format.isSigned;
  double limit = std::ldexp(1.0, int(magnitudeBits));
  if (std::isnan(value) || (!format.isSigned && value < 0))
    return 0;
  if (value >= limit)
    return lowBits(magnitudeBits);
  if (value >= 0)
    return uint64_t(value);
  return uint64_t(int64_t(std::max(value, -limit))) & lowBits(format.bits);
}

uint64_t Number::encode(double value) const {
  if (!isFloat())
    return encodeInteger(*this, value);
  if (bits == 64)
    return bit_cast<uint64_t>(value);
  if (bits == 32)
    return bit_cast<uint32_t>(float(value));

  uint64_t sign = std::signbit(value) ? signBit() : 0;
  if (std::isnan(value)) {
    uint64_t payload =
        bit_cast<uint64_t>(value) >> (kF64.fractionBits - fractionBits);
    return sign | infinityOf(*this) | uint64_t{1} << (fractionBits - 1) |
           (payload & lowBits(fractionBits));
  }
  if (std::isinf(value))
    return sign | infinityOf(*this);
  // The significand's leading one, or a carry, adds to the exponent's field.
  int exponent = std::max(std::ilogb(value), leastExponent(*this));
  auto significand = uint64_t(
      std::rint(std::ldexp(std::abs(value), int(fractionBits) - exponent)));
  uint64_t field = uint64_t(exponent - leastExponent(*this)) << fractionBits;
  return sign | std::min(field + significand, infinityOf(*this));
}

uint64_t Number::convert(Number from, uint64_t value) const {
  // A double drops up to 11 bits of a large integer. Folding them into the
  // next bit leaves the narrower format's rounding as the only one.
  if (!from.isFloat() && bits < 64 && std::abs(from.decode(value)) >= 0x1p53 &&
      (value & lowBits(11)))
    value = (value & ~lowBits(11)) | uint64_t{1} << 11;
  return encode(from.decode(value));
}

uint64_t Number::flush(uint64_t value) const {
  return value & infinityOf(*this) ? value : value & signBit();
}

double cpu::maximum(double a, double b) {
  if (std::isnan(a) || std::isnan(b))
    return a + b;
  return a > b || (a == b && std::signbit(b)) ? a : b;
}

double cpu::minimum(double a, double b) { return -maximum(-a, -b); }

double cpu::maximumNumber(double a, double b) {
  return maximum(std::isnan(a) ? b : a, std::isnan(b) ? a : b);
}

double cpu::minimumNumber(double a, double b) { return -maximumNumber(-a, -b); }
