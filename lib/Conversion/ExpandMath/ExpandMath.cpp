//===- ExpandMath.cpp - Replacing math ops by formulas --------------------===//

#include "Functions.h"
#include "SmallFloats.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "tile/Conversion/Passes.h"
#include "tile/IR/ModuleOptions.h"
#include "tile/IR/TileOps.h"
#include "tile/Target/ModuleTargets.h"

#include <cmath>

namespace mlir::tile {
#define GEN_PASS_DEF_TILEEXPANDMATH
#include "tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using formula::FormulaBuilder;
using formula::Scalar;
using formula::Scalars;

namespace {
using Formula = Scalar (*)(ArrayRef<Scalar>);

struct Recipe {
  StringLiteral name;
  Formula accurate;
  /// For `fastmath<afn>`, up to f32.
  Formula approximate = nullptr;
};

/// Builds each accurate formula once, as a function. A tile then costs one call
/// for each element until LLVM inlines them.
class Expander {
public:
  Expander(Operation *module, const Chip &chip)
      : symbols(module), chip(chip),
        usesVendorMath(module->hasAttr(kVendorMathAttr)) {}

  LogicalResult expand(Operation *op);

private:
  /// Converts all of a vector's elements, since instructions take two at once.
  Scalars convert(Operation *op, ArrayRef<Scalar> elements);
  Scalar compute(Operation *op, StringRef name, ArrayRef<Scalar> operands);
  Scalar call(const Recipe &recipe, ArrayRef<Scalar> operands);
  Scalar callLibrary(StringRef name, ArrayRef<Scalar> operands);

  SymbolTable symbols;
  const Chip &chip;
  bool usesVendorMath;
  DenseMap<std::pair<const Recipe *, Type>, LLVM::LLVMFuncOp> functions;
};
} // namespace

template <Scalar (*function)(Scalar)>
static Scalar unary(ArrayRef<Scalar> operands) {
  return function(operands[0]);
}

template <Scalar (*function)(Scalar, Scalar)>
static Scalar binary(ArrayRef<Scalar> operands) {
  return function(operands[0], operands[1]);
}

static const Recipe *findRecipe(StringRef name) {
  namespace f = formula;
  static constexpr Recipe kRecipes[] = {
      {"acos", unary<f::acos>},
      {"acosh", unary<f::acosh>},
      {"asin", unary<f::asin>},
      {"asinh", unary<f::asinh>},
      {"atan", unary<f::atan>},
      {"atan2", binary<f::atan2>},
      {"atanh", unary<f::atanh>},
      {"cbrt", unary<f::cbrt>},
      {"cos", unary<f::cos>, unary<f::fast::cos>},
      {"cosh", unary<f::cosh>},
      {"erf", unary<f::erf>},
      {"erfc", unary<f::erfc>},
      {"exp", unary<f::exp>, unary<f::fast::exp>},
      {"exp2", unary<f::exp2>, unary<f::fast::exp2>},
      {"expm1", unary<f::expm1>},
      {"fpowi", binary<f::powi>},
      {"ipowi", binary<f::powi>},
      {"log", unary<f::log>, unary<f::fast::log>},
      {"log10", unary<f::log10>, unary<f::fast::log10>},
      {"log1p", unary<f::log1p>},
      {"log2", unary<f::log2>, unary<f::fast::log2>},
      {"powf", binary<f::pow>, binary<f::fast::pow>},
      {"remf", binary<f::fmod>},
      {"rsqrt", unary<f::rsqrt>, unary<f::fast::rsqrt>},
      {"sin", unary<f::sin>, unary<f::fast::sin>},
      {"sinh", unary<f::sinh>},
      {"sqrt", unary<f::sqrt>, unary<f::fast::sqrt>},
      {"tan", unary<f::tan>, unary<f::fast::tan>},
      {"tanh", unary<f::tanh>, unary<f::fast::tanh>}};
  const Recipe *found = llvm::find_if(
      kRecipes, [&](const Recipe &recipe) { return recipe.name == name; });
  return found == std::end(kRecipes) ? nullptr : found;
}

Scalar Expander::call(const Recipe &recipe, ArrayRef<Scalar> operands) {
  FormulaBuilder &b = *operands[0].builder;
  auto values = llvm::map_to_vector(operands, [](Scalar x) { return x.value; });
  auto type = LLVM::LLVMFunctionType::get(
      operands[0].type(), llvm::to_vector(ValueRange(values).getTypes()));
  LLVM::LLVMFuncOp &function = functions[{&recipe, type}];
  if (!function) {
    OpBuilder::InsertionGuard guard(b);
    b.clearInsertionPoint();
    std::string name;
    llvm::raw_string_ostream(name)
        << "__tile_" << recipe.name << '_' << type.getReturnType();
    function = LLVM::LLVMFuncOp::create(b, name, type, LLVM::Linkage::Internal);
    symbols.insert(function);
    b.setInsertionPointToStart(function.addEntryBlock(b));
    Scalars arguments;
    for (Value argument : function.getArguments())
      arguments.emplace_back(b, argument);
    LLVM::ReturnOp::create(b, recipe.accurate(arguments).value);
  }
  return {b, LLVM::CallOp::create(b, function, values).getResult()};
}

/// Calls libdevice's or ocml's function for the op called `name`.
Scalar Expander::callLibrary(StringRef name, ArrayRef<Scalar> operands) {
  Scalar x = operands[0];
  FormulaBuilder &b = *x.builder;
  StringRef stem = name == "powf" ? "pow" : name == "remf" ? "fmod" : name;
  std::string symbol =
      x.isOnAMD() ? ("__ocml_" + stem + (x.isSingle() ? "_f32" : "_f64")).str()
                  : ("__nv_" + stem + (x.isSingle() ? "f" : "")).str();
  if (!symbols.lookup(symbol)) {
    OpBuilder detached(b.getContext());
    symbols.insert(LLVM::LLVMFuncOp::create(
        detached, b.getLoc(), symbol,
        LLVM::LLVMFunctionType::get(
            x.type(), SmallVector<Type>(operands.size(), x.type()))));
  }
  auto values = llvm::map_to_vector(operands, [](Scalar y) { return y.value; });
  // The module may have declared it already, by either dialect.
  if (auto declared = symbols.lookup<func::FuncOp>(symbol))
    return {b, func::CallOp::create(b, declared, values).getResult(0)};
  return {
      b,
      LLVM::CallOp::create(b, x.type(), StringRef(symbol), values).getResult()};
}

/// The exponent of a square, cube or fourth power, and otherwise 0.
static int getSmallExponent(Operation *op) {
  APFloat real(0.0);
  APInt whole;
  double exponent = 0;
  if (isa<math::PowFOp>(op) &&
      matchPattern(op->getOperand(1), m_ConstantFloat(&real)))
    exponent = real.convertToDouble();
  if (isa<math::FPowIOp>(op) &&
      matchPattern(op->getOperand(1), m_ConstantInt(&whole)))
    exponent = whole.signedRoundToDouble();
  return llvm::is_contained({2.0, 3.0, 4.0}, exponent) ? int(exponent) : 0;
}

/// The elements' type if it is a signed float of up to 8 bits, or null.
static FloatType getSmallFloat(Type type) {
  auto element = dyn_cast<FloatType>(getElementTypeOrSelf(type));
  bool isSmall = element && element.getWidth() <= 8 &&
                 APFloat::semanticsHasSignedRepr(element.getFloatSemantics());
  return isSmall ? element : nullptr;
}

static bool isFloatConversion(Operation *op) {
  return isa<arith::ExtFOp, arith::TruncFOp, TruncFSatOp>(op);
}

Scalars Expander::convert(Operation *op, ArrayRef<Scalar> elements) {
  auto from = cast<FloatType>(getElementTypeOrSelf(op->getOperand(0)));
  auto to = cast<FloatType>(getElementTypeOrSelf(op->getResult(0)));
  if (isa<arith::ExtFOp>(op))
    return formula::widenSmallFloats(elements, from,
                                     formula::hasConversions(op, chip, from));
  if (getSmallFloat(to))
    return formula::narrowToSmallFloats(
        elements, {from, to, /*saturates=*/isa<TruncFSatOp>(op),
                   formula::hasConversions(op, chip, to)});
  double largest = formula::getLargest(to);
  return llvm::map_to_vector<2>(
      elements, [&](Scalar x) { return formula::clamp(x, -largest, largest); });
}

Scalar Expander::compute(Operation *op, StringRef name,
                         ArrayRef<Scalar> operands) {
  Scalar x = operands[0];
  bool isVendors = usesVendorMath && !isa<math::FPowIOp, math::IPowIOp>(op);
  if (int exponent = isVendors ? 0 : getSmallExponent(op)) {
    Scalar square = x * x;
    return exponent == 2 ? square : square * (exponent == 3 ? x : square);
  }
  if (isa<math::IsInfOp>(op))
    return abs(x) == formula::kInfinity;
  if (isa<math::IsNormalOp>(op)) {
    auto type = cast<FloatType>(getElementTypeOrSelf(op->getOperand(0)));
    Scalar a = abs(x);
    Scalar isFinite = a < formula::kInfinity;
    return isFinite & (a >= std::ldexp(1, APFloat::semanticsMinExponent(
                                              type.getFloatSemantics())));
  }
  if (isa<math::ClampFOp>(op))
    return formula::intrinsic(
        "llvm.maximum",
        {formula::intrinsic("llvm.minimum", {x, operands[2]}), operands[1]});

  const Recipe &recipe = *findRecipe(name);
  auto flags = dyn_cast<arith::ArithFastMathInterface>(op);
  if (recipe.approximate && x.isSingle() &&
      bitEnumContainsAll(flags.getFastMathFlagsAttr().getValue(),
                         arith::FastMathFlags::afn))
    return recipe.approximate(operands);
  return isVendors ? callLibrary(name, operands) : call(recipe, operands);
}

static bool needsFormula(Operation *op) {
  if (auto widening = dyn_cast<arith::ExtFOp>(op))
    return getSmallFloat(widening.getIn().getType()) &&
           !getSmallFloat(widening.getType());
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op))
    return getSmallFloat(narrowing.getType()) && !narrowing.getRoundingmode();
  if (!isa_and_nonnull<math::MathDialect>(op->getDialect()))
    return isa<arith::RemFOp, TruncFSatOp>(op);
  return isa<math::IsInfOp, math::IsNormalOp, math::ClampFOp, math::SincosOp>(
             op) ||
         findRecipe(op->getName().stripDialect());
}

static bool isSupported(Type type) {
  if (auto vector = dyn_cast<VectorType>(type);
      vector && !vector.isScalable() &&
      vector.getNumElements() <= kMaxThreadElements)
    type = vector.getElementType();
  return type.isF16() || type.isBF16() || type.isF32() || type.isF64() ||
         type.isIndex() ||
         (type.isSignlessInteger() && type.getIntOrFloatBitWidth() > 1 &&
          type.getIntOrFloatBitWidth() <= 64);
}

/// One element of `value`, in a type that formulas take.
static Scalar getElement(FormulaBuilder &b, Value value, int64_t position) {
  if (auto vector = dyn_cast<VectorType>(value.getType()))
    value = b.createOrFold<vector::ExtractOp>(
        value, delinearize(position, computeStrides(vector.getShape())));
  if (value.getType().isIndex())
    value = arith::IndexCastOp::create(b, b.getI64Type(), value);
  if (FloatType small = getSmallFloat(value.getType()))
    value =
        arith::BitcastOp::create(b, b.getIntegerType(small.getWidth()), value);
  Scalar x(b, value);
  return x.type().isF16() || x.type().isBF16() ? x.to(b.getF32Type()) : x;
}

static Value fromElement(Scalar x, Type type) {
  if (type.isIndex())
    return arith::IndexCastOp::create(*x.builder, type, x.value);
  if (getSmallFloat(type))
    return arith::BitcastOp::create(*x.builder, type, x.value);
  return x.to(type).value;
}

LogicalResult Expander::expand(Operation *op) {
  for (Type type : op->getOperandTypes()) {
    if (isa<arith::ExtFOp>(op))
      type = op->getResult(0).getType();
    if (!isSupported(type))
      return op->emitOpError("cannot be computed on ")
             << type
             << "; it takes f16, bf16, f32, f64 and integers of up to 64 bits, "
                "alone or in vectors of up to "
             << kMaxThreadElements;
  }
  FormulaBuilder b(op, chip.vendor, symbols);
  for (OpResult result : op->getResults()) {
    StringRef name = op->getName().stripDialect();
    if (isa<math::SincosOp>(op))
      name = result.getResultNumber() == 0 ? "sin" : "cos";
    auto vector = dyn_cast<VectorType>(result.getType());
    Type type = getElementTypeOrSelf(result);
    Scalars results;
    for (int64_t i : llvm::seq(vector ? vector.getNumElements() : 1)) {
      Scalars operands;
      for (Value operand : op->getOperands())
        operands.push_back(getElement(b, operand, i));
      results.push_back(isFloatConversion(op) ? operands[0]
                                              : compute(op, name, operands));
    }
    if (isFloatConversion(op))
      results = convert(op, results);
    auto elements = llvm::map_to_vector(
        results, [&](Scalar x) { return fromElement(x, type); });
    result.replaceAllUsesWith(
        vector ? vector::FromElementsOp::create(b, vector, elements)
               : elements[0]);
  }
  op->erase();
  return success();
}

static bool holdsFloat8(Type type) {
  return !isa<TensorType>(type) && isFloat8(getElementTypeOrSelf(type));
}

/// No chip has arithmetic on 8-bit floats. Their subnormals are normal f32s, so
/// `math.isnormal` cannot be widened.
static bool computesOnFloat8(Operation *op) {
  return (llvm::any_of(op->getOperandTypes(), holdsFloat8) ||
          llvm::any_of(op->getResultTypes(), holdsFloat8)) &&
         op->hasTrait<OpTrait::Elementwise>() &&
         isa_and_nonnull<arith::ArithDialect, math::MathDialect, TileDialect>(
             op->getDialect()) &&
         !isFloatConversion(op) &&
         !isa<arith::BitcastOp, arith::SelectOp, arith::ScalingExtFOp,
              arith::ScalingTruncFOp, math::IsNormalOp>(op);
}

/// Widens the 8-bit operands of `op`, and rounds its results back.
static void computeInF32(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto widen = [&](Type type) -> Type {
    auto vector = dyn_cast<VectorType>(type);
    return vector ? Type(vector.clone(b.getF32Type())) : b.getF32Type();
  };
  for (OpOperand &operand : op->getOpOperands())
    if (Type type = operand.get().getType(); holdsFloat8(type))
      operand.set(arith::ExtFOp::create(b, widen(type), operand.get()));
  b.setInsertionPointAfter(op);
  for (Value result : op->getResults())
    if (Type type = result.getType(); holdsFloat8(type)) {
      result.setType(widen(type));
      auto rounded = arith::TruncFOp::create(b, type, result);
      result.replaceAllUsesExcept(rounded, rounded);
    }
}

namespace {
struct ExpandMath : tile::impl::TileExpandMathBase<ExpandMath> {
  using Base::Base;

  void runOnOperation() override {
    const Chip *target = resolveChip(getOperation(), chip);
    if (!target)
      return signalPassFailure();
    getOperation()->walk([](Operation *op) {
      if (computesOnFloat8(op))
        computeInF32(op);
    });
    SmallVector<Operation *> pending;
    getOperation()->walk([&](Operation *op) {
      // That is the default, and LLVM would call a library for it.
      if (auto narrowing = dyn_cast<arith::TruncFOp>(op);
          narrowing &&
          narrowing.getRoundingmode() == arith::RoundingMode::to_nearest_even)
        narrowing.removeRoundingmodeAttr();
      if (needsFormula(op))
        pending.push_back(op);
    });
    Expander expander(getOperation(), *target);
    for (Operation *op : pending)
      if (failed(expander.expand(op)))
        return signalPassFailure();
  }
};
} // namespace
