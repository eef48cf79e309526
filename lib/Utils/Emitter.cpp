//===- Emitter.cpp - Terse, folding builders for thread code --------------===//

#include "tile/Utils/Emitter.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

int64_t tile::getLength(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

Type tile::withLength(Type element, int64_t length) {
  return length == 1 ? element : VectorType::get(length, element);
}

Type tile::withElement(Type type, Type element) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(element) : element;
}

bool tile::isTrue(Value condition) {
  return !condition || matchPattern(condition, m_One());
}

bool tile::isFalse(Value condition) {
  return condition && matchPattern(condition, m_Zero());
}

Emitter::Emitter(Operation *op, OpBuilder::Listener *listener)
    : ImplicitLocOpBuilder(op->getLoc(), op, listener),
      scope(op->getParentOp()) {}

Value Emitter::constant(TypedAttr value) {
  return arith::ConstantOp::create(*this, value);
}

Value Emitter::constant(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  unsigned width = element.isIndex() ? IndexType::kInternalStorageBitWidth
                                     : element.getIntOrFloatBitWidth();
  TypedAttr scalar = getIntegerAttr(
      element, APInt(width, value, /*isSigned=*/true, /*implicitTrunc=*/true));
  auto vector = dyn_cast<VectorType>(type);
  return constant(vector ? DenseElementsAttr::get(vector, scalar) : scalar);
}

Value Emitter::zero(Type type) {
  return fromBits(constant(withElement(type, getIntegerType(widthOf(type))), 0),
                  type);
}

Value Emitter::compare(arith::CmpIPredicate predicate, Value a, Operand b) {
  return make<arith::CmpIOp>(predicate, a, resolve(b, a.getType()));
}

Value Emitter::isNaN(Value a) {
  return make<arith::CmpFOp>(arith::CmpFPredicate::UNO, a, a);
}

Value Emitter::both(Value a, Value b) {
  if (isTrue(a) || isTrue(b))
    return isTrue(a) ? b : a;
  return bitAnd(a, b);
}

Value Emitter::andThen(Value a, Value b) {
  if (isTrue(a) || isTrue(b) || isFalse(a) || isFalse(b))
    return both(a, b);
  return select(a, b, flag(false));
}

Value Emitter::select(Value condition, Value a, Value b) {
  return condition ? make<arith::SelectOp>(condition, a, b) : a;
}

Values Emitter::select(Value condition, ValueRange a, ValueRange b) {
  Values chosen;
  for (auto [first, second] : llvm::zip_equal(a, b))
    chosen.push_back(select(condition, first, second));
  return chosen;
}

Value Emitter::pick(Value position, ValueRange choices) {
  Value chosen = choices[0];
  for (size_t i = 1; i < choices.size(); ++i)
    if (choices[i] != choices[i - 1])
      chosen =
          select(ge(position, static_cast<int64_t>(i)), choices[i], chosen);
  return chosen;
}

template <typename Extend, typename IndexCast>
static Value resize(Emitter &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (getElementTypeOrSelf(value).isIndex() ||
      getElementTypeOrSelf(type).isIndex())
    return b.make<IndexCast>(type, value);
  if (b.widthOf(type) < b.widthOf(value.getType()))
    return b.make<arith::TruncIOp>(type, value);
  return b.make<Extend>(type, value);
}

Value Emitter::zext(Value value, Type type) {
  return resize<arith::ExtUIOp, arith::IndexCastUIOp>(*this, value, type);
}

Value Emitter::sext(Value value, Type type) {
  return resize<arith::ExtSIOp, arith::IndexCastOp>(*this, value, type);
}

Value Emitter::slice(Value vector, int64_t start, int64_t length) {
  if (!isa<VectorType>(vector.getType()))
    return vector;
  if (length == 1)
    return make<vector::ExtractOp>(vector, start);
  if (length == getLength(vector.getType()))
    return vector;
  Values scalars;
  for (int64_t i = 0; i < length; ++i)
    scalars.push_back(element(vector, start + i));
  return concat(scalars, withLength(getElementTypeOrSelf(vector), length));
}

Values Emitter::elements(Value vector) {
  return llvm::map_to_vector(llvm::seq(getLength(vector.getType())),
                             [&](int64_t i) { return element(vector, i); });
}

Value Emitter::concat(ValueRange pieces, Type type) {
  if (pieces[0].getType() == type)
    return pieces[0];
  Values scalars;
  for (Value piece : pieces)
    llvm::append_range(scalars, elements(piece));
  if (!isa<VectorType>(type))
    return scalars[0];
  // Taking a vector apart and putting it together again gives the vector.
  auto first = scalars[0].getDefiningOp<vector::ExtractOp>();
  if (first && first.getSource().getType() == type &&
      llvm::all_of(llvm::enumerate(scalars), [&](auto entry) {
        auto extract =
            entry.value().template getDefiningOp<vector::ExtractOp>();
        return extract && extract.getSource() == first.getSource() &&
               extract.getStaticPosition() ==
                   ArrayRef(static_cast<int64_t>(entry.index()));
      }))
    return first.getSource();
  return make<vector::FromElementsOp>(type, scalars);
}

Value Emitter::splat(Value scalar, Type type) {
  return scalar.getType() == type ? scalar
                                  : make<vector::BroadcastOp>(type, scalar);
}

unsigned Emitter::widthOf(Type type) const {
  Type element = getElementTypeOrSelf(type);
  if (element.isIndex())
    return DataLayout::closest(scope).getTypeSizeInBits(element);
  return isPointer(element) ? 64 : element.getIntOrFloatBitWidth();
}

unsigned Emitter::bytesOf(Type type) const {
  return llvm::PowerOf2Ceil(llvm::divideCeil(widthOf(type), 8)) *
         getLength(type);
}

Value Emitter::toBits(Value value) {
  Type element = getElementTypeOrSelf(value);
  Type bits = withElement(value.getType(), getIntegerType(widthOf(element)));
  if (element.isSignlessIntOrIndex())
    return sext(value, bits);
  if (isPointer(element))
    return make<LLVM::PtrToIntOp>(bits, value);
  if (isa<FloatType>(element))
    return make<arith::BitcastOp>(bits, value);
  // Signed and unsigned integers, which become signless in LLVM.
  return UnrealizedConversionCastOp::create(*this, bits, value).getResult(0);
}

Value Emitter::fromBits(Value bits, Type type) {
  Type element = getElementTypeOrSelf(type);
  if (element.isSignlessIntOrIndex())
    return sext(bits, type);
  if (isPointer(element))
    return make<LLVM::IntToPtrOp>(type, bits);
  if (isa<FloatType>(element))
    return make<arith::BitcastOp>(type, bits);
  return UnrealizedConversionCastOp::create(*this, type, bits).getResult(0);
}

Value Emitter::bitcast(Value value, Type type) {
  if (value.getType() == type)
    return value;
  Value bits = toBits(value);
  Type wanted = withElement(type, getIntegerType(widthOf(type)));
  if (bits.getType() != wanted)
    bits = make<LLVM::BitcastOp>(wanted, bits);
  return fromBits(bits, type);
}

/// How many elements of `width` bits travel together, and in how many words.
static std::pair<int64_t, int64_t> getWordPacking(unsigned width) {
  if (width == 8 || width == 16)
    return {32 / width, 1};
  return {1, llvm::divideCeil(width, 32)};
}

Values Emitter::toWords(Value value) {
  unsigned width = widthOf(value.getType());
  auto [packed, wordsEach] = getWordPacking(width);
  int64_t length = getLength(value.getType());
  Values words;
  for (int64_t i = 0; i < length; i += packed) {
    int64_t count = std::min(packed, length - i);
    Value bits = bitcast(slice(value, i, count), getIntegerType(count * width));
    bits = zext(bits, getIntegerType(32 * wordsEach));
    llvm::append_range(
        words, elements(bitcast(bits, withLength(getI32Type(), wordsEach))));
  }
  return words;
}

Value Emitter::fromWords(ValueRange words, Type type) {
  unsigned width = widthOf(type);
  auto [packed, wordsEach] = getWordPacking(width);
  int64_t length = getLength(type);
  Values pieces;
  for (int64_t i = 0; i < length; i += packed) {
    int64_t count = std::min(packed, length - i);
    Value bits = concat(words.slice(i / packed * wordsEach, wordsEach),
                        withLength(getI32Type(), wordsEach));
    bits = zext(bitcast(bits, getIntegerType(32 * wordsEach)),
                getIntegerType(count * width));
    pieces.push_back(
        bitcast(bits, withLength(getElementTypeOrSelf(type), count)));
  }
  return concat(pieces, type);
}

Type Emitter::pointerType(Space space) {
  return LLVM::LLVMPointerType::get(getContext(), static_cast<unsigned>(space));
}

Value Emitter::offsetBytes(Value pointer, Operand bytes) {
  Value offset = resolve(bytes, getI64Type());
  if (matchPattern(offset, m_Zero()))
    return pointer;
  if (offset.getType().isIndex())
    offset = toBits(offset);
  return LLVM::GEPOp::create(*this, pointer.getType(), getI8Type(), pointer,
                             offset);
}

/// The type in which LLVM loads and stores `type`, a whole number of bytes
/// each.
static Type getStorageType(Emitter &b, Type type) {
  Type element = getElementTypeOrSelf(type);
  if (element.isF16() || element.isBF16() || element.isF32() || element.isF64())
    return type;
  return withElement(type, b.getIntegerType(8 * b.bytesOf(element)));
}

Value Emitter::load(Type type, Value pointer, unsigned alignment) {
  Value stored = LLVM::LoadOp::create(*this, getStorageType(*this, type),
                                      pointer, alignment);
  if (stored.getType() == type)
    return stored;
  return fromBits(
      zext(stored, withElement(type, getIntegerType(widthOf(type)))), type);
}

void Emitter::store(Value value, Value pointer, unsigned alignment) {
  Type stored = getStorageType(*this, value.getType());
  if (stored != value.getType())
    value = zext(toBits(value), stored);
  LLVM::StoreOp::create(*this, value, pointer, alignment);
}

Values Emitter::ifElse(Value condition, function_ref<Values()> then,
                       function_ref<Values()> otherwise) {
  if (isTrue(condition))
    return then();
  if (isFalse(condition))
    return otherwise();
  auto branch = [&](function_ref<Values()> body) {
    return [this, body](OpBuilder &nested, Location) {
      InsertionGuard guard(*this);
      restoreInsertionPoint(nested.saveInsertionPoint());
      scf::YieldOp::create(*this, body());
    };
  };
  return scf::IfOp::create(*this, condition, branch(then), branch(otherwise))
      .getResults();
}

void Emitter::ifThen(Value condition, function_ref<void()> then) {
  if (isTrue(condition))
    return then();
  if (isFalse(condition))
    return;
  auto op = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPoint(op.thenYield());
  then();
}

Values Emitter::loop(Value from, Operand to, Operand step, ValueRange carried,
                     function_ref<Values(Value, ValueRange)> body) {
  Value end = resolve(to, from.getType());
  Value stride = resolve(step, from.getType());
  auto buildBody = [&](OpBuilder &nested, Location, Value i, ValueRange state) {
    InsertionGuard guard(*this);
    restoreInsertionPoint(nested.saveInsertionPoint());
    scf::YieldOp::create(*this, body(i, state));
  };
  return scf::ForOp::create(*this, from, end, stride, carried, buildBody)
      .getResults();
}

Values Emitter::rolledLoop(int64_t count, ValueRange carried,
                           function_ref<Values(Value, ValueRange)> body) {
  if (count == 1)
    return body(i32(0), carried);
  Values results = loop(i32(0), count, 1, carried, body);
  auto never = LLVM::LoopUnrollAttr::get(
      getContext(), /*disable=*/getBoolAttr(true), {}, {}, {}, {}, {}, {});
  std::prev(getInsertionPoint())
      ->setAttr("loop_annotation", LLVM::LoopAnnotationAttr::get(
                                       getContext(), {}, {}, {}, never, {}, {},
                                       {}, {}, {}, {}, {}, {}, {}, {}, {}));
  return results;
}

Values
Emitter::doWhile(ValueRange carried,
                 function_ref<std::pair<Value, Values>(ValueRange)> body) {
  auto before = [&](OpBuilder &nested, Location, ValueRange state) {
    InsertionGuard guard(*this);
    restoreInsertionPoint(nested.saveInsertionPoint());
    auto [again, next] = body(state);
    scf::ConditionOp::create(*this, again, next);
  };
  auto after = [](OpBuilder &nested, Location loc, ValueRange state) {
    scf::YieldOp::create(nested, loc, state);
  };
  return scf::WhileOp::create(*this, carried.getTypes(), carried, before, after)
      .getResults();
}

void Emitter::check(Value condition, const Twine &message) {
  if (!isTrue(condition))
    cf::AssertOp::create(*this, condition, getStringAttr(message));
}
