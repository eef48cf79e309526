//===- Float8Models.cpp - Conversions of pairs of 8-bit floats ------------===//
//
// PTX's `cvt` with `.e4m3x2` and `.e5m2x2`, and AMD's `v_cvt_pk_*` with `fp8`
// and `bf8`.
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/IR/Constants.h"

#include <cmath>

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::APFloat;
using llvm::StringRef;
using Format = const llvm::fltSemantics *;

static double decode(Format format, uint64_t codes, unsigned byte) {
  return APFloat(*format, llvm::APInt(8, codes >> (8 * byte) & 0xFF))
      .convertToDouble();
}

/// Rounds to nearest even. What overflows becomes an infinity or a NaN.
static uint64_t encode(Format format, double value) {
  APFloat rounded(value);
  bool losesInfo = false;
  rounded.convert(*format, APFloat::rmNearestTiesToEven, &losesInfo);
  return rounded.bitcastToAPInt().getZExtValue();
}

/// PTX's `.satfinite`.
static uint64_t encodeFinite(Format format, double value) {
  constexpr uint64_t kCanonicalNaN = 0x7F;
  double largest = APFloat::getLargest(*format).convertToDouble();
  return std::isnan(value)
             ? kCanonicalNaN
             : encode(format, std::clamp(value, -largest, largest));
}

static Model findPTXConversion(StringRef name, StringRef type, Format format) {
  if (name == ("ff.to." + type + ".rn").str())
    return reading([format](Thread &thread) {
      return encodeFinite(format, kF32.decode(thread.in[0])) << 8 |
             encodeFinite(format, kF32.decode(thread.in[1]));
    });
  if (name == ("f16x2.to." + type + ".rn").str())
    return reading([format](Thread &thread) {
      return encodeFinite(format, kF16.decode(thread.in[0] >> 16)) << 8 |
             encodeFinite(format, kF16.decode(thread.in[0] & 0xFFFF));
    });
  if (name == (type + ".to.f16x2.rn").str())
    return reading([format](Thread &thread) {
      auto widen = [&](unsigned byte) {
        double value = decode(format, thread.in[0], byte);
        return std::isnan(value) ? kF16.canonicalNaN() : kF16.encode(value);
      };
      return widen(1) << 16 | widen(0);
    });
  return {};
}

static Model findAMDConversion(const llvm::CallInst &call, StringRef name,
                               StringRef type, Format format) {
  bool narrows = name == (type + ".f32").str();
  if (!narrows && name != ("f32." + type).str())
    return {};
  // The last argument picks the half of a register that holds the pair.
  auto *isHigh =
      llvm::cast<llvm::ConstantInt>(call.getArgOperand(call.arg_size() - 1));
  unsigned shift = isHigh->isOne() ? 16 : 0;
  if (narrows)
    return reading([format, shift](Thread &thread) {
      uint64_t pair = encode(format, kF32.decode(thread.in[1])) << 8 |
                      encode(format, kF32.decode(thread.in[0]));
      return (thread.in[2] & ~(uint64_t{0xFFFF} << shift)) | pair << shift;
    });
  return reading([format, shift](Thread &thread) {
    uint64_t pair = thread.in[0] >> shift;
    return kF32.encode(decode(format, pair, 1)) << 32 |
           kF32.encode(decode(format, pair, 0));
  });
}

Model cpu::findFloat8Model(const llvm::CallInst &call, const Chip &chip) {
  StringRef name = call.getCalledFunction()->getName();
  Format e4m3 = &APFloat::Float8E4M3FN(), e5m2 = &APFloat::Float8E5M2();
  if (name.consume_front("llvm.nvvm.") && chip.computeCapability() >= 89)
    return name.contains("e4m3") ? findPTXConversion(name, "e4m3x2", e4m3)
                                 : findPTXConversion(name, "e5m2x2", e5m2);
  if (!name.consume_front("llvm.amdgcn.cvt.pk.") ||
      (chip.family != CDNA3 && chip.family != RDNA4))
    return {};
  if (chip.name == "gfx942") {
    e4m3 = &APFloat::Float8E4M3FNUZ();
    e5m2 = &APFloat::Float8E5M2FNUZ();
  }
  return name.contains("fp8") ? findAMDConversion(call, name, "fp8", e4m3)
                              : findAMDConversion(call, name, "bf8", e5m2);
}
