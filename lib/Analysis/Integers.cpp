//===- Integers.cpp - Ranges, divisibility and alignment ------------------===//

#include "tile/Analysis/Integers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "tile/IR/Memory.h"
#include "tile/IR/Promises.h"
#include "tile/IR/TileOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::ConstantRange;
using llvm::KnownBits;

/// Indices are short expressions. This bounds the stack on long chains.
constexpr unsigned kDeepestExpression = 32;
constexpr unsigned kAddressWidth = 64;

//===----------------------------------------------------------------------===//
// KnownInteger
//===----------------------------------------------------------------------===//

/// Moves each end of `range` inwards, to a value with the known low bits.
static ConstantRange roundInwards(const ConstantRange &range,
                                  const KnownBits &bits) {
  unsigned low = (bits.Zero | bits.One).countr_one();
  if (low == 0 || range.isFullSet() || range.isEmptySet())
    return range;
  APInt mask = APInt::getLowBitsSet(bits.getBitWidth(), low);
  const APInt &first = range.getLower();
  APInt last = range.getUpper() - 1;
  APInt up = (bits.One - first) & mask, down = (last - bits.One) & mask;
  if (up.ugt(last - first))
    return range;
  return ConstantRange::getNonEmpty(first + up, last - down + 1);
}

KnownInteger::KnownInteger(const ConstantRange &stated, const KnownBits &given)
    : range(roundInwards(stated, given)
                .intersectWith(ConstantRange::fromKnownBits(given, true))),
      bits(given.unionWith(range.toKnownBits())) {
  // No value fits, so the code never runs or the value is poison.
  if (range.isEmptySet() || bits.hasConflict())
    *this = KnownInteger(given.getBitWidth());
}

std::optional<int64_t> KnownInteger::getConstant() const {
  const APInt *only = range.getSingleElement();
  return only ? only->trySExtValue() : std::nullopt;
}

static KnownInteger addKnown(const KnownInteger &a, const KnownInteger &b) {
  return {a.range.add(b.range), KnownBits::add(a.bits, b.bits)};
}

static KnownInteger multiplyKnown(const KnownInteger &a,
                                  const KnownInteger &b) {
  return {a.range.multiply(b.range), KnownBits::mul(a.bits, b.bits)};
}

static std::optional<KnownInteger> divideUp(const ConstantRange &a,
                                            const ConstantRange &b) {
  if (b.getUnsignedMin().isZero())
    return std::nullopt;
  auto divide = [](const APInt &x, const APInt &y) {
    return llvm::APIntOps::RoundingUDiv(x, y, APInt::Rounding::UP);
  };
  return KnownInteger(ConstantRange::getNonEmpty(
                          divide(a.getUnsignedMin(), b.getUnsignedMax()),
                          divide(a.getUnsignedMax(), b.getUnsignedMin()) + 1),
                      KnownBits(a.getBitWidth()));
}

static KnownInteger resizeKnown(const KnownInteger &a, unsigned width,
                                bool isSigned) {
  if (isSigned)
    return {a.range.sextOrTrunc(width), a.bits.sextOrTrunc(width)};
  return {a.range.zextOrTrunc(width), a.bits.zextOrTrunc(width)};
}

static KnownInteger getMultipleOf(uint64_t factor, unsigned width) {
  KnownBits bits(width);
  bits.Zero.setLowBits(std::min<unsigned>(llvm::countr_zero(factor), width));
  return {ConstantRange::getFull(width), bits};
}

static KnownInteger fromPromise(RangeAttr promise, unsigned width) {
  auto clamp = [&](int64_t end) {
    APInt wide(std::max(width, 64U), end, /*isSigned=*/true);
    return wide.truncSSat(width);
  };
  return {ConstantRange::getNonEmpty(clamp(promise.getLowest()),
                                     clamp(promise.getHighest()) + 1),
          getMultipleOf(promise.getMultiple(), width).bits};
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

IntegerAnalysis::IntegerAnalysis(const Emitter &b)
    : indexWidth(b.widthOf(IndexType::get(b.getContext()))) {}

unsigned IntegerAnalysis::getWidth(Type type) const {
  if (type.isIndex())
    return indexWidth;
  return isPointer(type) ? kAddressWidth : type.getIntOrFloatBitWidth();
}

KnownInteger IntegerAnalysis::getIndex(int64_t value) const {
  return KnownInteger(
      APInt(indexWidth, value, /*isSigned=*/true, /*implicitTrunc=*/true));
}

KnownInteger IntegerAnalysis::of(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  if (depth == kDeepestExpression)
    return KnownInteger(getWidth(value.getType()));
  llvm::SaveAndRestore deeper(depth, depth + 1);
  KnownInteger inferred = infer(value);
  known.try_emplace(value, inferred);
  return inferred;
}

std::optional<bool> IntegerAnalysis::decide(Value condition) {
  std::optional<int64_t> bit = of(condition).getConstant();
  return bit ? std::optional(*bit != 0) : std::nullopt;
}

static KnownInteger inferInduction(const KnownInteger &from,
                                   const KnownInteger &to,
                                   const KnownInteger &step) {
  unsigned width = from.bits.getBitWidth();
  // Any number of steps keeps the bits below the step's lowest.
  KnownBits bits =
      KnownBits::add(from.bits, KnownBits::mul(step.bits, KnownBits(width)));
  APInt first = from.range.getSignedMin(), end = to.range.getSignedMax();
  if (!from.range.isAllNonNegative() || !to.range.isAllNonNegative() ||
      !step.range.isAllNonNegative() || end.sle(first) ||
      (end + step.range.getSignedMax()).isNegative())
    return {ConstantRange::getFull(width), bits};
  const APInt *stride = step.range.getSingleElement();
  if (from.range.isSingleElement() && stride && !stride->isZero())
    end -= (end - 1 - first).urem(*stride);
  return {ConstantRange(first, end), bits};
}

KnownInteger IntegerAnalysis::inferArgument(BlockArgument argument) {
  auto loop =
      dyn_cast_if_present<scf::ForOp>(argument.getOwner()->getParentOp());
  if (loop && argument == loop.getInductionVar())
    return inferInduction(of(loop.getLowerBound()), of(loop.getUpperBound()),
                          of(loop.getStep()));
  unsigned width = getWidth(argument.getType());
  RangeAttr promise = Promises::of(argument).range;
  return promise ? fromPromise(promise, width) : KnownInteger(width);
}

static llvm::CmpInst::Predicate toLLVM(arith::CmpIPredicate predicate) {
  using Compare = llvm::CmpInst;
  constexpr Compare::Predicate kInArithOrder[] = {
      Compare::ICMP_EQ,  Compare::ICMP_NE,  Compare::ICMP_SLT,
      Compare::ICMP_SLE, Compare::ICMP_SGT, Compare::ICMP_SGE,
      Compare::ICMP_ULT, Compare::ICMP_ULE, Compare::ICMP_UGT,
      Compare::ICMP_UGE};
  return kInArithOrder[static_cast<unsigned>(predicate)];
}

static KnownInteger compareKnown(arith::CmpIPredicate stated,
                                 const KnownInteger &a, const KnownInteger &b) {
  llvm::CmpInst::Predicate predicate = toLLVM(stated);
  if (a.range.icmp(predicate, b.range))
    return KnownInteger(APInt(1, 1));
  if (a.range.icmp(llvm::CmpInst::getInversePredicate(predicate), b.range))
    return KnownInteger(APInt(1, 0));
  return KnownInteger(1);
}

std::optional<KnownInteger> IntegerAnalysis::inferArithmetic(Operation *op) {
  using Result = std::optional<KnownInteger>;
  auto operand = [&](unsigned i) { return of(op->getOperand(i)); };
  auto binary = [&](ConstantRange (ConstantRange::*onRanges)(
                        const ConstantRange &) const,
                    auto onBits) {
    return [=](Operation *) -> Result {
      KnownInteger a = operand(0), b = operand(1);
      return KnownInteger((a.range.*onRanges)(b.range), onBits(a.bits, b.bits));
    };
  };
  auto resize = [&](bool isSigned) {
    return [=](Operation *) -> Result {
      return resizeKnown(operand(0), getWidth(op->getResult(0).getType()),
                         isSigned);
    };
  };
  using Bits = const KnownBits &;
  auto sub = [](Bits a, Bits b) { return KnownBits::sub(a, b); };
  auto udiv = [](Bits a, Bits b) { return KnownBits::udiv(a, b); };
  auto sdiv = [](Bits a, Bits b) { return KnownBits::sdiv(a, b); };
  auto shl = [](Bits a, Bits b) { return KnownBits::shl(a, b); };
  auto lshr = [](Bits a, Bits b) { return KnownBits::lshr(a, b); };
  auto ashr = [](Bits a, Bits b) { return KnownBits::ashr(a, b); };
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case([&](arith::AddIOp) { return addKnown(operand(0), operand(1)); })
      .Case(
          [&](arith::MulIOp) { return multiplyKnown(operand(0), operand(1)); })
      .Case<arith::SubIOp>(binary(&ConstantRange::sub, sub))
      .Case<arith::DivUIOp>(binary(&ConstantRange::udiv, udiv))
      .Case<arith::DivSIOp>(binary(&ConstantRange::sdiv, sdiv))
      .Case([&](arith::FloorDivSIOp) -> Result {
        if (!operand(0).bits.isNonNegative() ||
            !operand(1).bits.isNonNegative())
          return std::nullopt;
        return binary(&ConstantRange::udiv, udiv)(op);
      })
      .Case([&](arith::CeilDivUIOp) {
        return divideUp(operand(0).range, operand(1).range);
      })
      .Case([&](math::AbsIOp) {
        return KnownInteger(operand(0).range.abs(), operand(0).bits.abs());
      })
      .Case<arith::RemUIOp>(binary(&ConstantRange::urem, KnownBits::urem))
      .Case<arith::RemSIOp>(binary(&ConstantRange::srem, KnownBits::srem))
      .Case<arith::AndIOp>(binary(&ConstantRange::binaryAnd, std::bit_and()))
      .Case<arith::OrIOp>(binary(&ConstantRange::binaryOr, std::bit_or()))
      .Case<arith::XOrIOp>(binary(&ConstantRange::binaryXor, std::bit_xor()))
      .Case<arith::ShLIOp>(binary(&ConstantRange::shl, shl))
      .Case<arith::ShRUIOp>(binary(&ConstantRange::lshr, lshr))
      .Case<arith::ShRSIOp>(binary(&ConstantRange::ashr, ashr))
      .Case<arith::MinUIOp>(binary(&ConstantRange::umin, KnownBits::umin))
      .Case<arith::MaxUIOp>(binary(&ConstantRange::umax, KnownBits::umax))
      .Case<arith::MinSIOp>(binary(&ConstantRange::smin, KnownBits::smin))
      .Case<arith::MaxSIOp>(binary(&ConstantRange::smax, KnownBits::smax))
      .Case<arith::ExtSIOp, arith::IndexCastOp>(resize(/*isSigned=*/true))
      .Case<arith::ExtUIOp, arith::IndexCastUIOp, arith::TruncIOp,
            LLVM::PtrToIntOp>(resize(/*isSigned=*/false))
      .Case([&](arith::CmpIOp compare) {
        return compareKnown(compare.getPredicate(), operand(0), operand(1));
      })
      .Case([&](arith::SelectOp select) {
        if (std::optional<bool> isFirst = decide(select.getCondition()))
          return operand(*isFirst ? 1 : 2);
        KnownInteger a = operand(1), b = operand(2);
        return KnownInteger(a.range.unionWith(b.range),
                            a.bits.intersectWith(b.bits));
      })
      .Default(std::nullopt);
}

/// A thread's or block's id, or a size of the launch.
static KnownInteger inferLaunchValue(InferIntRangeInterface op,
                                     unsigned width) {
  KnownInteger result(width);
  op.inferResultRanges({}, [&](Value, const ConstantIntRanges &range) {
    auto wide = ConstantRange::getNonEmpty(range.umin(), range.umax() + 1);
    result = {wide.zextOrTrunc(width), KnownBits(width)};
  });
  return result;
}

KnownInteger IntegerAnalysis::infer(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return inferArgument(argument);
  unsigned width = getWidth(value.getType());
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return KnownInteger(constant.sextOrTrunc(width));
  Operation *op = value.getDefiningOp();
  if (isa<gpu::BlockDimOp, gpu::BlockIdOp, gpu::GridDimOp, gpu::ThreadIdOp>(op))
    return inferLaunchValue(cast<InferIntRangeInterface>(op), width);
  std::optional<KnownInteger> result = inferArithmetic(op);
  if (!result)
    result = inferFromMemory(cast<OpResult>(value));
  return result.value_or(KnownInteger(width));
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// The memref that `memref` renames, with the same elements in the same places.
static Value getRenamed(Value memref) {
  Operation *op = memref.getDefiningOp();
  if (!isa_and_nonnull<memref::AssumeAlignmentOp, memref::CastOp,
                       memref::DistinctObjectsOp>(op))
    return {};
  Value source = op->getOperand(cast<OpResult>(memref).getResultNumber());
  auto type = dyn_cast<MemRefType>(source.getType());
  return type && type.isStrided() ? source : Value();
}

/// The dimension of a subview's source that is its own `dimension`.
static int64_t getSourceDimension(memref::SubViewOp view, int64_t dimension) {
  llvm::SmallBitVector dropped = view.getDroppedDims();
  int64_t source = dropped.find_first_unset();
  while (dimension-- > 0)
    source = dropped.find_next_unset(source);
  return source;
}

KnownInteger IntegerAnalysis::ofSize(Value memref, int64_t dimension) {
  int64_t stated = cast<MemRefType>(memref.getType()).getDimSize(dimension);
  if (ShapedType::isStatic(stated))
    return getIndex(stated);
  if (Value source = getRenamed(memref))
    return ofSize(source, dimension);
  if (auto view = memref.getDefiningOp<memref::SubViewOp>())
    return of(view.getDynamicSize(getSourceDimension(view, dimension)));
  if (Promises promises = Promises::of(memref); !promises.sizes.empty())
    return fromPromise(promises.sizes[dimension], indexWidth);
  KnownBits nonNegative(indexWidth);
  nonNegative.makeNonNegative();
  return {ConstantRange::getFull(indexWidth), nonNegative};
}

KnownInteger IntegerAnalysis::ofStride(Value memref, int64_t dimension) {
  auto type = cast<MemRefType>(memref.getType());
  int64_t stated = type.getStridesAndOffset().first[dimension];
  if (ShapedType::isStatic(stated))
    return getIndex(stated);
  if (Value source = getRenamed(memref))
    return ofStride(source, dimension);
  if (auto view = memref.getDefiningOp<memref::SubViewOp>()) {
    int64_t source = getSourceDimension(view, dimension);
    return multiplyKnown(ofStride(view.getSource(), source),
                         view.isDynamicStride(source)
                             ? of(view.getDynamicStride(source))
                             : getIndex(view.getStaticStride(source)));
  }
  if (Promises promises = Promises::of(memref); !promises.strides.empty())
    return fromPromise(promises.strides[dimension], indexWidth);
  if (type.getLayout().isIdentity())
    return multiplyKnown(ofSize(memref, dimension + 1),
                         ofStride(memref, dimension + 1));
  return KnownInteger(indexWidth);
}

KnownInteger IntegerAnalysis::ofElement(Value memref,
                                        ArrayRef<KnownInteger> indices) {
  auto type = cast<MemRefType>(memref.getType());
  if (!type.isStrided() || !type.getElementType().isIntOrIndexOrFloat())
    return KnownInteger(kAddressWidth);
  KnownInteger address =
      getMultipleOf(Promises::of(memref).align, kAddressWidth);
  if (Value source = getRenamed(memref))
    address = ofElement(source);
  if (auto promise = memref.getDefiningOp<memref::AssumeAlignmentOp>())
    address = {address.range,
               address.bits.unionWith(
                   getMultipleOf(promise.getAlignment(), kAddressWidth).bits)};
  if (auto view = memref.getDefiningOp<memref::SubViewOp>())
    address = ofElement(
        view.getSource(),
        llvm::map_to_vector(view.getMixedOffsets(), [&](OpFoldResult offset) {
          std::optional<int64_t> constant = getConstantIntValue(offset);
          return constant ? getIndex(*constant) : of(cast<Value>(offset));
        }));

  KnownInteger bytes = getIndex(static_cast<int64_t>(llvm::PowerOf2Ceil(
      llvm::divideCeil(getWidth(type.getElementType()), 8))));
  for (auto [dimension, index] : llvm::enumerate(indices)) {
    KnownInteger offset =
        multiplyKnown(multiplyKnown(index, ofStride(memref, dimension)), bytes);
    address = addKnown(address, resizeKnown(offset, kAddressWidth, true));
  }
  return address;
}

std::optional<KnownInteger> IntegerAnalysis::inferFromMemory(OpResult result) {
  using Result = std::optional<KnownInteger>;
  return llvm::TypeSwitch<Operation *, Result>(result.getOwner())
      .Case([&](memref::DimOp op) -> Result {
        auto type = dyn_cast<MemRefType>(op.getSource().getType());
        std::optional<int64_t> dimension = op.getConstantIndex();
        if (!type || !dimension || *dimension < 0 ||
            *dimension >= type.getRank())
          return std::nullopt;
        return ofSize(op.getSource(), *dimension);
      })
      .Case([&](memref::ExtractStridedMetadataOp op) -> Result {
        for (auto [dimension, size, stride] :
             llvm::enumerate(op.getSizes(), op.getStrides())) {
          if (result == size)
            return ofSize(op.getSource(), dimension);
          if (result == stride)
            return ofStride(op.getSource(), dimension);
        }
        return std::nullopt;
      })
      .Case([&](HwAddressOp op) {
        return ofElement(op.getBase(),
                         llvm::map_to_vector(op.getIndices(), [&](Value index) {
                           return of(index);
                         }));
      })
      .Default(std::nullopt);
}

MemRefType IntegerAnalysis::getKnownType(Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  auto [strides, offset] = type.getStridesAndOffset();
  SmallVector<int64_t> sizes;
  for (auto [dimension, stride] : llvm::enumerate(strides)) {
    sizes.push_back(
        ofSize(memref, dimension).getConstant().value_or(ShapedType::kDynamic));
    stride = ofStride(memref, dimension)
                 .getConstant()
                 .value_or(ShapedType::kDynamic);
  }
  return MemRefType::Builder(type).setShape(sizes).setLayout(
      StridedLayoutAttr::get(type.getContext(), offset, strides));
}
