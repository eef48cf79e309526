//===- Combine.cpp - What each kind and NaN policy means ------------------===//

#include "tile/Utils/Combine.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "tile/IR/TileOps.h"
#include "tile/Utils/Emitter.h"

using namespace mlir;
using namespace mlir::tile;

static bool isFloat(Type type) {
  return isa<FloatType>(getElementTypeOrSelf(type));
}

static Value makeConstant(ImplicitLocOpBuilder &b, TypedAttr value) {
  return arith::ConstantOp::create(b, value);
}

static TypedAttr splatTo(Type type, TypedAttr scalar) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? DenseElementsAttr::get(shaped, scalar) : scalar;
}

static Value makeInteger(ImplicitLocOpBuilder &b, Type type,
                         const APInt &value) {
  return makeConstant(
      b, splatTo(type, IntegerAttr::get(getElementTypeOrSelf(type), value)));
}

static unsigned getStorageWidth(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isIndex() ? IndexType::kInternalStorageBitWidth
                           : element.getIntOrFloatBitWidth();
}

static Value combineWrapping(ImplicitLocOpBuilder &b, Kind kind, Value old,
                             Value limit) {
  Type type = old.getType();
  Value zero = makeInteger(b, type, APInt(getStorageWidth(type), 0));
  Value one = makeInteger(b, type, APInt(getStorageWidth(type), 1));
  if (kind == Kind::Inc) {
    Value wraps =
        arith::CmpIOp::create(b, arith::CmpIPredicate::uge, old, limit);
    return arith::SelectOp::create(b, wraps, zero,
                                   arith::AddIOp::create(b, old, one));
  }
  // 0 - 1 is the largest unsigned value, so both reasons to wrap are a minimum.
  return arith::MinUIOp::create(b, arith::SubIOp::create(b, old, one), limit);
}

Value tile::combine(ImplicitLocOpBuilder &b, Combining how, Value lhs,
                    Value rhs) {
  bool floats = isFloat(lhs.getType());
  bool ignores = how.nan == NanPolicy::Ignore;
  switch (how.kind) {
  case Kind::Add:
  case Kind::AbsSum:
    return floats ? b.createOrFold<arith::AddFOp>(lhs, rhs)
                  : b.createOrFold<arith::AddIOp>(lhs, rhs);
  case Kind::Sub:
    return floats ? b.createOrFold<arith::SubFOp>(lhs, rhs)
                  : b.createOrFold<arith::SubIOp>(lhs, rhs);
  case Kind::Mul:
    return floats ? b.createOrFold<arith::MulFOp>(lhs, rhs)
                  : b.createOrFold<arith::MulIOp>(lhs, rhs);
  case Kind::Min:
    if (!floats)
      return b.createOrFold<arith::MinSIOp>(lhs, rhs);
    return ignores ? b.createOrFold<MinimumNumOp>(lhs, rhs)
                   : b.createOrFold<arith::MinimumFOp>(lhs, rhs);
  case Kind::Max:
  case Kind::AbsMax:
    if (!floats)
      return how.kind == Kind::AbsMax
                 ? b.createOrFold<arith::MaxUIOp>(lhs, rhs)
                 : b.createOrFold<arith::MaxSIOp>(lhs, rhs);
    return ignores ? b.createOrFold<MaximumNumOp>(lhs, rhs)
                   : b.createOrFold<arith::MaximumFOp>(lhs, rhs);
  case Kind::UMin:
    return b.createOrFold<arith::MinUIOp>(lhs, rhs);
  case Kind::UMax:
    return b.createOrFold<arith::MaxUIOp>(lhs, rhs);
  case Kind::And:
    return b.createOrFold<arith::AndIOp>(lhs, rhs);
  case Kind::Or:
    return b.createOrFold<arith::OrIOp>(lhs, rhs);
  case Kind::Xor:
    return b.createOrFold<arith::XOrIOp>(lhs, rhs);
  case Kind::Xchg:
    return rhs;
  case Kind::Inc:
  case Kind::Dec:
    return combineWrapping(b, how.kind, lhs, rhs);
  }
  llvm_unreachable("unknown kind");
}

static APFloat getFloatIdentity(Combining how,
                                const llvm::fltSemantics &format) {
  if (isExtremum(how.kind) && how.nan == NanPolicy::Ignore)
    return APFloat::getQNaN(format);
  if (how.kind == Kind::Min || how.kind == Kind::Max) {
    bool isNegative = how.kind == Kind::Max;
    return APFloat::semanticsHasInf(format)
               ? APFloat::getInf(format, isNegative)
               : APFloat::getLargest(format, isNegative);
  }
  return how.kind == Kind::Mul ? APFloat::getOne(format)
                               : APFloat::getZero(format);
}

static APInt getIntegerIdentity(Kind kind, unsigned width) {
  switch (kind) {
  case Kind::Mul:
    return {width, 1};
  case Kind::Min:
    return APInt::getSignedMaxValue(width);
  case Kind::Max:
    return APInt::getSignedMinValue(width);
  case Kind::UMin:
  case Kind::And:
    return APInt::getAllOnes(width);
  default:
    return APInt::getZero(width);
  }
}

TypedAttr tile::getIdentity(Combining how, Type type) {
  Type element = getElementTypeOrSelf(type);
  if (auto format = dyn_cast<FloatType>(element))
    return splatTo(
        type, FloatAttr::get(
                  element, getFloatIdentity(how, format.getFloatSemantics())));
  return splatTo(
      type, IntegerAttr::get(
                element, getIntegerIdentity(how.kind, getStorageWidth(type))));
}

TypedAttr tile::getNeutral(Combining how, Type type) {
  if (isFloat(type) && how.kind == Kind::Add)
    return splatTo(type, FloatAttr::get(getElementTypeOrSelf(type), -0.0));
  return getIdentity(how, type);
}

Type tile::getAccumulatorType(Kind kind, Type type) {
  if (isFloat(type) && !isExtremum(kind) && getStorageWidth(type) < 32)
    return withElement(type, Float32Type::get(type.getContext()));
  if (isFloat8(getElementTypeOrSelf(type)))
    return withElement(type, Float16Type::get(type.getContext()));
  return type;
}

Value tile::convertTerm(ImplicitLocOpBuilder &b, Kind kind, Value value,
                        Type type) {
  Type from = value.getType();
  if (from == type)
    return value;
  bool widens = getStorageWidth(type) > getStorageWidth(from);
  if (auto format = dyn_cast<FloatType>(getElementTypeOrSelf(type))) {
    if (widens)
      return b.createOrFold<arith::ExtFOp>(type, value);
    // The accumulator's identity, an infinity, must become that of `type`.
    if (isExtremum(kind) &&
        !APFloat::semanticsHasInf(format.getFloatSemantics()))
      return b.createOrFold<TruncFSatOp>(type, value);
    return b.createOrFold<arith::TruncFOp>(type, value);
  }
  bool isUnsigned = kind == Kind::UMin || kind == Kind::UMax ||
                    takesMagnitudes(kind) ||
                    (getStorageWidth(from) == 1 && !isExtremum(kind));
  if (getElementTypeOrSelf(from).isIndex() ||
      getElementTypeOrSelf(type).isIndex())
    return isUnsigned ? b.createOrFold<arith::IndexCastUIOp>(type, value)
                      : b.createOrFold<arith::IndexCastOp>(type, value);
  if (!widens)
    return b.createOrFold<arith::TruncIOp>(type, value);
  return isUnsigned ? b.createOrFold<arith::ExtUIOp>(type, value)
                    : b.createOrFold<arith::ExtSIOp>(type, value);
}

Value tile::makeTerm(ImplicitLocOpBuilder &b, Combining how, Value value,
                     Type type) {
  // The least integer is its own absolute value, which is right when it is
  // read as unsigned.
  if (takesMagnitudes(how.kind) && !isFloat(type))
    value = b.createOrFold<math::AbsIOp>(value);
  Value term = convertTerm(b, how.kind, value, type);
  if (takesMagnitudes(how.kind) && isFloat(type))
    term = b.createOrFold<math::AbsFOp>(term);
  if (how.nan != NanPolicy::Ignore || isExtremum(how.kind))
    return term;
  Value skipped =
      b.createOrFold<arith::CmpFOp>(arith::CmpFPredicate::UNO, term, term);
  return b.createOrFold<arith::SelectOp>(
      skipped, makeConstant(b, getIdentity(how, type)), term);
}

Combining tile::getTermCombining(Combining how) {
  // Floats have a NaN policy here, and integers have none.
  if (how.kind == Kind::AbsMax)
    return {how.nan ? Kind::Max : Kind::UMax, how.nan};
  if (isExtremum(how.kind))
    return how;
  return {how.kind == Kind::AbsSum ? Kind::Add : how.kind, std::nullopt};
}

/// Flips the magnitude of negative values, which is its own inverse.
static Value flipNegatives(ImplicitLocOpBuilder &b, Value bits) {
  Type type = bits.getType();
  unsigned width = getStorageWidth(type);
  Value sign = b.createOrFold<arith::ShRSIOp>(
      bits, makeInteger(b, type, APInt(width, width - 1)));
  Value magnitude = makeInteger(b, type, APInt::getSignedMaxValue(width));
  return b.createOrFold<arith::XOrIOp>(
      bits, b.createOrFold<arith::AndIOp>(sign, magnitude));
}

/// Tests a 16-bit float by its key. ptxas 13.0 joins two `setp.nan.f16` into
/// one packed comparison, and may place it after an operand's bits have been
/// flipped in place, so that a subnormal reads as NaN.
static Value isNaNWithKey(ImplicitLocOpBuilder &b, Value value, Value key) {
  auto element = cast<FloatType>(getElementTypeOrSelf(value));
  if (element.getWidth() != 16)
    return b.createOrFold<arith::CmpFOp>(arith::CmpFPredicate::UNO, value,
                                         value);
  APInt infinity =
      APFloat::getInf(element.getFloatSemantics()).bitcastToAPInt();
  auto compare = [&](arith::CmpIPredicate predicate, const APInt &bound) {
    return b.createOrFold<arith::CmpIOp>(predicate, key,
                                         makeInteger(b, key.getType(), bound));
  };
  Value isAbove = compare(arith::CmpIPredicate::sgt, infinity);
  return b.createOrFold<arith::OrIOp>(
      isAbove, compare(arith::CmpIPredicate::slt, ~infinity));
}

Value tile::toOrderKey(ImplicitLocOpBuilder &b, Combining how, Value value) {
  unsigned width = getStorageWidth(value.getType());
  assert(width > 8 && "8-bit floats are ranked in their accumulator's type");
  Type type = withElement(value.getType(), b.getIntegerType(width));
  Value key = flipNegatives(b, b.createOrFold<arith::BitcastOp>(type, value));
  // Both ends of the integers are the keys of NaNs.
  bool ranksLast = (how.kind == Kind::Min) == (how.nan == NanPolicy::Ignore);
  APInt nanKey = ranksLast ? APInt::getSignedMaxValue(width)
                           : APInt::getSignedMinValue(width);
  Value isNaN = isNaNWithKey(b, value, key);
  return b.createOrFold<arith::SelectOp>(isNaN, makeInteger(b, type, nanKey),
                                         key);
}

Value tile::fromOrderKey(ImplicitLocOpBuilder &b, Value key, Type type) {
  return b.createOrFold<arith::BitcastOp>(type, flipNegatives(b, key));
}

bool tile::isSpeculatableCombiner(Region &combiner) {
  return llvm::all_of(combiner.front().without_terminator(), [](Operation &op) {
    return op.getNumRegions() == 0 && isPure(&op);
  });
}

SmallVector<Value> tile::applyCombiner(OpBuilder &builder, Region &combiner,
                                       ValueRange lhs, ValueRange rhs) {
  IRMapping mapping;
  mapping.map(combiner.getArguments().take_front(lhs.size()), lhs);
  mapping.map(combiner.getArguments().drop_front(lhs.size()), rhs);
  for (Operation &op : combiner.front().without_terminator()) {
    auto isConstant = [&](Value operand) {
      return matchPattern(mapping.lookupOrDefault(operand), m_Constant());
    };
    if (!isa<arith::ArithDialect>(op.getDialect()) ||
        op.getNumOperands() == 0 ||
        !llvm::all_of(op.getOperands(), isConstant)) {
      builder.clone(op, mapping);
      continue;
    }
    // A count that starts as a constant stays one, and so need not travel.
    Operation *copy = op.clone(mapping);
    SmallVector<Value> folded;
    if (failed(builder.tryFold(copy, folded)) || folded.empty()) {
      builder.insert(copy);
      continue;
    }
    mapping.map(op.getResults(), folded);
    copy->erase();
  }
  return llvm::map_to_vector(
      combiner.front().getTerminator()->getOperands(),
      [&](Value result) { return mapping.lookupOrDefault(result); });
}
