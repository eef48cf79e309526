//===- MathModels.cpp - Floating-point instructions and functions ---------===//
//
// Everything is computed in double and rounded once. That is exact for IEEE
// operations, and within the error bounds of the approximate instructions.
//
//===----------------------------------------------------------------------===//

#include "Models.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Constants.h"

#include <cmath>

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::StringRef;

namespace {

using Unary = double (*)(double);
using Binary = double (*)(double, double);

struct MathFunction {
  /// Without the vendor's prefix and the types.
  StringRef name;
  /// Whether subnormal operands and results become zero.
  bool flushes = false;
};

} // namespace

static constexpr double kTurn = 2 * llvm::numbers::pi;

static Unary findUnary(StringRef name) {
  return llvm::StringSwitch<Unary>(name)
      .Case("canonicalize", [](double x) { return x + -0.0; })
      .Case("fabs", std::fabs)
      .Case("floor", std::floor)
      .Case("ceil", std::ceil)
      .Case("trunc", std::trunc)
      .Case("round", std::round)
      .Cases({"rint", "nearbyint", "roundeven"}, std::rint)
      .Case("fract", [](double x) { return x - std::floor(x); })
      .Case("rcp", [](double x) { return 1 / x; })
      .Case("sqrt", std::sqrt)
      .Cases({"rsqrt", "rsq"}, [](double x) { return 1 / std::sqrt(x); })
      .Case("cbrt", std::cbrt)
      .Case("exp", std::exp)
      .Cases({"exp2", "ex2"}, std::exp2)
      .Case("exp10", [](double x) { return std::pow(10.0, x); })
      .Case("expm1", std::expm1)
      .Case("log", std::log)
      .Cases({"log2", "lg2"}, std::log2)
      .Case("log10", std::log10)
      .Case("log1p", std::log1p)
      .Case("sin", std::sin)
      .Case("cos", std::cos)
      .Case("sin of turns",
            [](double x) { return std::sin(std::remainder(x, 1) * kTurn); })
      .Case("cos of turns",
            [](double x) { return std::cos(std::remainder(x, 1) * kTurn); })
      .Case("tan", std::tan)
      .Case("asin", std::asin)
      .Case("acos", std::acos)
      .Case("atan", std::atan)
      .Case("sinh", std::sinh)
      .Case("cosh", std::cosh)
      .Case("tanh", std::tanh)
      .Case("asinh", std::asinh)
      .Case("acosh", std::acosh)
      .Case("atanh", std::atanh)
      .Case("erf", std::erf)
      .Case("erfc", std::erfc)
      .Cases({"isnan", "isnand"},
             [](double x) { return double(std::isnan(x)); })
      .Cases({"isinf", "isinfd"},
             [](double x) { return double(std::isinf(x)); })
      .Cases({"finite", "isfinited"},
             [](double x) { return double(std::isfinite(x)); })
      .Case("abs", [](double x) { return x == INT32_MIN ? x : std::fabs(x); })
      .Default(nullptr);
}

static Binary findBinary(StringRef name) {
  return llvm::StringSwitch<Binary>(name)
      .Case("fadd", [](double a, double b) { return a + b; })
      .Case("fsub", [](double a, double b) { return a - b; })
      .Case("fmul", [](double a, double b) { return a * b; })
      .Cases({"fdiv", "div", "fdivide"},
             [](double a, double b) { return a / b; })
      .Case("approximate div",
            [](double a, double b) {
              // It multiplies by a reciprocal that is flushed.
              return std::fabs(b) > 0x1p126 ? a * std::copysign(0.0, b) : a / b;
            })
      .Cases({"frem", "fmod"}, std::fmod)
      .Case("remainder", std::remainder)
      .Case("maximum", maximum)
      .Case("minimum", minimum)
      .Cases({"maximumnum", "maxnum", "fmax"}, maximumNumber)
      .Cases({"minimumnum", "minnum", "fmin"}, minimumNumber)
      .Case("copysign", std::copysign)
      .Cases({"pow", "powi"}, std::pow)
      .Case("atan2", std::atan2)
      .Case("hypot", std::hypot)
      .Case("ldexp",
            [](double a, double b) {
              return std::ldexp(a, int(std::clamp(b, -4096.0, 4096.0)));
            })
      .Default(nullptr);
}

/// For operands narrower than double. The product is exact, and an inexact sum
/// is made odd, so that rounding it again gives the fused result.
static double narrowFMA(double a, double b, double c) {
  double product = a * b;
  double sum = product + c;
  double fromC = sum - product;
  double error = (product - (sum - fromC)) + (c - fromC);
  if (!std::isfinite(sum) || error == 0 || llvm::bit_cast<uint64_t>(sum) & 1)
    return sum;
  return std::nextafter(sum, std::copysign(INFINITY, error));
}

static MathFunction identifyNVVM(StringRef name) {
  auto [base, rest] = name.split('.');
  // Only rounding to nearest is modelled.
  for (StringRef modifier : {"rz", "rm", "rp", "xorsign", "relu", "sat", "oob"})
    if (rest.contains(modifier))
      return {};
  if (rest.contains("nan"))
    base = base == "fmax" ? "maximum" : "minimum";
  if (base == "div" && rest.contains("approx"))
    base = "approximate div";
  return {base, rest.contains("ftz")};
}

static MathFunction identifyAMDGCN(StringRef name, bool isF32) {
  StringRef base = llvm::StringSwitch<StringRef>(name.rsplit('.').first)
                       .Case("log", "log2")
                       .Case("sin", "sin of turns")
                       .Case("cos", "cos of turns")
                       .Default(name.rsplit('.').first);
  return {base, isF32 && !base.ends_with("turns")};
}

static MathFunction identify(const llvm::Instruction &instruction) {
  const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (!call)
    return {instruction.getOpcodeName()};
  StringRef name = call->getCalledOperand()->getName();
  bool isF32 = call->getArgOperand(0)->getType()->getScalarType()->isFloatTy();
  if (name.consume_front("llvm.nvvm."))
    return identifyNVVM(name);
  if (name.consume_front("llvm.amdgcn."))
    return identifyAMDGCN(name, isF32);
  if (name.consume_front("llvm."))
    return {name.split('.').first};
  if (name.consume_front("__ocml_"))
    return {name.rsplit('_').first};
  if (!name.consume_front("__nv_"))
    return {};
  name.consume_front("fast_");
  if (isF32)
    name.consume_back("f");
  return {name};
}

static Model conversionModel(Number from, Number to, const Chip &chip) {
  // Both vendors widen bf16 with a shift.
  if (from.fractionBits == kBF16.fractionBits && to.isFloat() && to.bits == 32)
    return [](Thread &thread) { thread.out[0] = thread.in[0] << 16; };
  bool canonical = chip.vendor == Vendor::NVIDIA && to.isFloat() &&
                   from.bits < 64 && to.bits < 64;
  return [=](Thread &thread) {
    thread.out[0] = canonical && std::isnan(from.decode(thread.in[0]))
                        ? to.canonicalNaN()
                        : to.convert(from, thread.in[0]);
  };
}

/// `fptosi` and `fptoui`, which give poison for what the integer cannot hold.
static Model truncationModel(Number from, Number to) {
  double limit = std::ldexp(1.0, int(to.bits - to.isSigned));
  return reading([=](Thread &thread) {
    double whole = std::trunc(from.decode(thread.in[0]));
    return whole < limit && whole >= (to.isSigned ? -limit : 0)
               ? to.encode(whole)
               : thread.machine->junk();
  });
}

/// PTX's `cvt.rzi`, which saturates. From f64, or to 64 bits, a NaN gives the
/// top bit alone.
static Model nvvmTruncationModel(Number from, Number to) {
  uint64_t ofNaN =
      from.bits == 64 || to.bits == 64 ? uint64_t{1} << (to.bits - 1) : 0;
  return reading([=](Thread &thread) {
    double value = from.decode(thread.in[0]);
    return std::isnan(value) ? ofNaN : to.encode(value);
  });
}

static Model classTestModel(const llvm::Type &type) {
  const llvm::fltSemantics &semantics = type.getFltSemantics();
  return [&semantics](Thread &thread) {
    llvm::APInt bits(llvm::APFloat::getSizeInBits(semantics), thread.in[0]);
    thread.out[0] =
        (llvm::APFloat(semantics, bits).classify() & thread.in[1]) != 0;
  };
}

Model cpu::findMathModel(const llvm::Instruction &instruction,
                         const Chip &chip) {
  const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  unsigned arity = call ? call->arg_size() : instruction.getNumOperands();
  std::optional<Number> result = Number::of(
      instruction.getType(), !llvm::isa<llvm::FPToUIInst>(instruction));
  if (!result || arity == 0 || arity > 3)
    return nullptr;
  std::array<Number, 3> formats = {};
  for (unsigned i = 0; i < arity; ++i) {
    std::optional<Number> format =
        Number::of(instruction.getOperand(i)->getType(),
                   !llvm::isa<llvm::UIToFPInst>(instruction));
    if (!format)
      return nullptr;
    formats[i] = *format;
  }

  if (StringRef callee = call ? call->getCalledOperand()->getName() : "";
      (callee.consume_front("llvm.nvvm.f2") ||
       callee.consume_front("llvm.nvvm.d2")) &&
      callee.consume_back(".rz") && !result->isFloat()) {
    result->isSigned = !callee.starts_with("u");
    return nvvmTruncationModel(formats[0], *result);
  }
  MathFunction function = identify(instruction);
  StringRef name = function.name;
  if (instruction.isCast() || name == "fptosi" || name == "fptoui") {
    result->isSigned = name != "fptoui";
    return call || result->isFloat()
               ? conversionModel(formats[0], *result, chip)
               : truncationModel(formats[0], *result);
  }
  if (call && call->getIntrinsicID() == llvm::Intrinsic::is_fpclass)
    return classTestModel(*call->getArgOperand(0)->getType()->getScalarType());

  Unary unary = arity == 1 ? findUnary(name) : nullptr;
  Binary binary = arity == 2 ? findBinary(name) : nullptr;
  bool fused = arity == 3 && (name == "fma" || name == "fmuladd");
  if (!unary && !binary && !fused)
    return nullptr;

  bool canonical =
      chip.vendor == Vendor::NVIDIA && result->isFloat() && result->bits < 64;
  return [=, format = *result, flushes = function.flushes](Thread &thread) {
    auto operand = [&](unsigned i) {
      uint64_t bits = thread.in[i];
      return formats[i].decode(flushes ? formats[i].flush(bits) : bits);
    };
    double value = 0;
    if (unary)
      value = unary(operand(0));
    else if (binary)
      value = binary(operand(0), operand(1));
    else if (format.bits == 64)
      value = std::fma(operand(0), operand(1), operand(2));
    else
      value = narrowFMA(operand(0), operand(1), operand(2));
    uint64_t bits = canonical && std::isnan(value) ? format.canonicalNaN()
                                                   : format.encode(value);
    thread.out[0] = flushes ? format.flush(bits) : bits;
  };
}
