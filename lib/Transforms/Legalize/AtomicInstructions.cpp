//===- AtomicInstructions.cpp - One aligned piece of an atomic ------------===//

#include "Legalize/AtomicInstructions.h"

#include "Support/Addressing.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// The smallest unit that compare-and-swap takes, around a value of `type`.
class Word {
public:
  Word(Emitter &b, Value pointer, Type type)
      : address(pointer), b(b), type(type),
        bits(b.getIntegerType(8 * b.bytesOf(type))) {
    if (bits.getWidth() >= 32)
      return;
    Value byte = b.bitAnd(b.toBits(pointer), 3);
    address =
        b.offsetBytes(pointer, b.sub(b.constant(byte.getType(), 0), byte));
    shift = b.mul(b.zext(byte, b.getI32Type()), 8);
  }

  Type getType() const { return shift ? shift.getType() : Type(bits); }

  Value extract(Value word) {
    return b.bitcast(shift ? b.zext(b.shr(word, shift), bits) : word, type);
  }

  /// `word` with `value` in its place.
  Value insert(Value word, Value value) {
    value = b.bitcast(value, bits);
    if (!shift)
      return value;
    Value field = b.shl(b.i32((int64_t{1} << bits.getWidth()) - 1), shift);
    return b.bitOr(b.bitAnd(word, b.bitNot(field)),
                   b.shl(b.zext(value, b.getI32Type()), shift));
  }

  Value address;

private:
  Emitter &b;
  Type type;
  IntegerType bits;
  Value shift;
};
} // namespace

Values AtomicInstructions::withOrder(ArrayRef<int64_t> lengths,
                                     function_ref<Values(Order)> body) {
  return withOrder(info.order,
                   lengths.size() == 1 &&
                       strategy.getMethod(lengths[0]) != AtomicMethod::Loop,
                   body);
}

Values AtomicInstructions::withOrder(Order order, bool isOneInstruction,
                                     function_ref<Values(Order)> body) {
  if (isOneInstruction)
    return body(order);
  if (releases(order))
    FenceOp::create(b, order == Order::SeqCst ? order : Order::Release,
                    info.scope);
  if (!acquires(order) || info.access == AccessKind::AtomicStore)
    return body(Order::Relaxed);
  if (strategy.chip.has(AcquiringAtomics))
    return body(Order::Acquire);
  Values results = body(Order::Relaxed);
  FenceOp::create(b, Order::Acquire, info.scope);
  return results;
}

/// The type in which `tile.hw.load` and `tile.hw.store` move `type`. PTX
/// synchronises only accesses of one size, so whole words stay elements.
static Type getTransferType(Emitter &b, Type type, const Chip &chip) {
  unsigned width = 8 * b.bytesOf(type);
  unsigned word = std::max(32U, b.widthOf(getElementTypeOrSelf(type)));
  if (width <= word || !chip.has(VectorLoads))
    word = std::min(width, 64U);
  return withLength(b.getIntegerType(word), width / word);
}

Value AtomicInstructions::emitLoad(Value address, Type type, Order order) {
  return b.bitcast(HwLoadOp::create(b, getTransferType(b, type, strategy.chip),
                                    address, order, info.scope),
                   type);
}

Value AtomicInstructions::emitNative(Value address, Value operand,
                                     Order order) {
  return HwRMWOp::create(b, how.kind, operand, address, order, info.scope,
                         info.coarseGrained, isUpdateOnly);
}

Value AtomicInstructions::emitLoop(Value address, Value operand, Order order,
                                   Value held) {
  Word word(b, address, operand.getType());
  Value first = held ? b.bitcast(held, word.getType())
                     : emitLoad(word.address, word.getType(), Order::Relaxed);
  Values last = b.doWhile(first, [&](ValueRange state) {
    Value old = state[0];
    Value desired =
        word.insert(old, combine(b, how, word.extract(old), operand));
    Values seen = b.ifElse(
        isUpdateOnly ? b.ne(desired, old) : Value(),
        [&]() -> Values {
          return {HwCASOp::create(b, old, desired, word.address, order,
                                  info.scope)};
        },
        [&]() -> Values { return {old}; });
    // Bits are compared, so the loop also ends on a NaN.
    return std::pair(b.ne(seen[0], old), seen);
  });
  return word.extract(last[0]);
}

Value AtomicInstructions::loadIf(Value condition, Value address, Type type) {
  return b.ifElse(
      condition,
      [&]() -> Values { return {emitLoad(address, type, Order::Relaxed)}; },
      [&]() -> Values { return {b.zero(type)}; })[0];
}

/// One loop for all pieces. Each turn issues the swaps that are still pending,
/// and only then looks at what they returned.
Values AtomicInstructions::emitLoops(ArrayRef<Piece> pieces) {
  SmallVector<Word, 4> words;
  Values state;
  for (const Piece &piece : pieces) {
    Word &word = words.emplace_back(b, piece.address, piece.operand.getType());
    state.push_back(loadIf(piece.condition, word.address, word.getType()));
  }
  for (const Piece &piece : pieces)
    state.push_back(piece.condition ? piece.condition : b.flag(true));
  size_t count = pieces.size();
  Values last = b.doWhile(state, [&](ValueRange now) {
    Values next;
    for (size_t i = 0; i < count; ++i) {
      Word &word = words[i];
      Value old = now[i];
      Value desired = word.insert(
          old, combine(b, how, word.extract(old), pieces[i].operand));
      next.append(b.ifElse(
          b.both(now[count + i], isUpdateOnly ? b.ne(desired, old) : Value()),
          [&]() -> Values {
            return {HwCASOp::create(b, old, desired, word.address,
                                    Order::Relaxed, info.scope)};
          },
          [&]() -> Values { return {old}; }));
    }
    Value again = b.flag(false);
    for (size_t i = 0; i < count; ++i) {
      next.push_back(b.ne(next[i], now[i]));
      again = b.bitOr(again, next.back());
    }
    return std::pair(again, next);
  });
  Values olds;
  for (size_t i = 0; i < count; ++i)
    olds.push_back(words[i].extract(last[i]));
  return olds;
}

/// Floats rank as signed integers against a positive operand, and in reverse as
/// unsigned ones against a negative. Returns the old bits. An instruction that
/// returns nothing took 6% less time on an H200, but would lose the update if
/// another thread stored a NaN at the same moment.
Value AtomicInstructions::emitIntegerExtremum(Value address, Value operand) {
  Value bits = b.toBits(operand);
  auto issue = [&](Kind as) -> Values {
    return {HwRMWOp::create(b, as, bits, address, Order::Relaxed, info.scope,
                            info.coarseGrained, /*update_only=*/false)};
  };
  return b.ifElse(
      b.compare(arith::CmpIPredicate::slt, bits, 0),
      [&] { return issue(how.kind == Kind::Max ? Kind::UMin : Kind::UMax); },
      [&] { return issue(how.kind); })[0];
}

/// Whether `bits` are a NaN that the integer instruction leaves in memory.
Value AtomicInstructions::isWinningNaN(Value bits) {
  bool isMax = how.kind == Kind::Max;
  Value infinity = b.toBits(b.constant(
      b.getFloatAttr(strategy.element, isMax ? INFINITY : -INFINITY)));
  return b.compare(isMax ? arith::CmpIPredicate::sgt
                         : arith::CmpIPredicate::ugt,
                   bits, infinity);
}

/// Most operands lose to what a load shows. A lone winner takes an integer
/// atomic, which costs the cache less than a wide swap; several share a swap.
void AtomicInstructions::emitWinners(ArrayRef<Piece> pieces) {
  struct Outcome {
    Value held, several, address, winner, old;
  };
  SmallVector<Outcome> outcomes;
  for (const Piece &piece : pieces)
    outcomes.emplace_back().held =
        loadIf(piece.condition, piece.address, piece.operand.getType());
  auto retryAfterNaN = [&](const Outcome &outcome) {
    b.ifThen(isWinningNaN(outcome.old), [&] {
      emitLoop(outcome.address, outcome.winner, Order::Relaxed);
    });
  };
  for (size_t n = 0; n < pieces.size(); ++n) {
    const Piece &piece = pieces[n];
    Outcome &outcome = outcomes[n];
    Value any = b.flag(false), several = any;
    Value winner = b.element(piece.operand, 0), offset = b.i32(0);
    for (auto [i, one] : llvm::enumerate(b.elements(piece.operand))) {
      Value old = b.element(outcome.held, i);
      Value next = combine(b, how, old, one);
      Value wins =
          b.both(b.bitNot(b.isNaN(one)), b.ne(b.toBits(next), b.toBits(old)));
      several = b.bitOr(several, b.both(any, wins));
      any = b.bitOr(any, wins);
      winner = b.select(wins, one, winner);
      offset = b.select(wins, b.i32(i * b.bytesOf(strategy.element)), offset);
    }
    Value isLone = b.andThen(piece.condition, b.both(any, b.bitNot(several)));
    outcome.several = b.andThen(piece.condition, several);
    outcome.winner = winner;
    // With nothing to overlap, the retry nests in the atomic's own branch.
    if (pieces.size() == 1) {
      b.ifThen(isLone, [&] {
        outcome.address = b.offsetBytes(piece.address, offset);
        outcome.old = emitIntegerExtremum(outcome.address, winner);
        retryAfterNaN(outcome);
      });
      continue;
    }
    outcome.address = b.offsetBytes(piece.address, offset);
    outcome.old = b.ifElse(
        isLone,
        [&]() -> Values {
          return {emitIntegerExtremum(outcome.address, winner)};
        },
        [&]() -> Values { return {b.toBits(b.zero(strategy.element))}; })[0];
  }
  for (size_t n = 0; n < pieces.size(); ++n) {
    if (pieces.size() > 1)
      retryAfterNaN(outcomes[n]);
    b.ifThen(outcomes[n].several, [&] {
      emitLoop(pieces[n].address, pieces[n].operand, Order::Relaxed,
               outcomes[n].held);
    });
  }
}

bool AtomicInstructions::picksWinners(int64_t length) const {
  // The swap of a pair is too narrow to be worth avoiding.
  return length != 2 && strategy.hasIntegerExtremum();
}

Value AtomicInstructions::negateIfSub(Value operand) {
  if (info.kind != Kind::Sub)
    return operand;
  return isa<FloatType>(strategy.element)
             ? b.make<arith::NegFOp>(operand)
             : b.sub(b.zero(operand.getType()), operand);
}

Values AtomicInstructions::emitTogether(ArrayRef<Piece> given) {
  Type type = given[0].operand.getType();
  int64_t length = getLength(type);
  assert(strategy.getMethod(length) == AtomicMethod::Loop &&
         info.order == Order::Relaxed);
  SmallVector<Piece> pieces(given);
  for (Piece &piece : pieces)
    piece.operand = negateIfSub(
        toStored(b, piece.operand, withLength(strategy.element, length)));
  Values olds;
  if (picksWinners(length))
    emitWinners(pieces);
  else
    olds = emitLoops(pieces);
  if (!givesResults())
    return {};
  for (size_t i = 0; i < olds.size(); ++i)
    olds[i] = b.select(pieces[i].condition, fromStored(b, olds[i], type),
                       b.zero(type));
  return olds;
}

/// An f32 add that flushes subnormals is exact for an operand of this magnitude
/// or more: a subnormal in memory is lost in rounding anyway, and the sum is
/// zero or normal.
constexpr double kLeastSafeAddend = 0x1p-100;

/// Whether every element of `operand` passes `predicate` against `bound`.
static Value compareMagnitude(Emitter &b, arith::CmpFPredicate predicate,
                              Value operand, double bound) {
  Value limit = b.constant(b.getF32FloatAttr(static_cast<float>(bound)));
  Value all;
  for (Value one : b.elements(operand))
    all = b.both(all, b.make<arith::CmpFOp>(predicate,
                                            b.make<math::AbsFOp>(one), limit));
  return all;
}

static Value isSafeAddend(Emitter &b, Value operand) {
  return compareMagnitude(b, arith::CmpFPredicate::UGE, operand,
                          kLeastSafeAddend);
}

static Value isZeroAddend(Emitter &b, Value operand) {
  return compareMagnitude(b, arith::CmpFPredicate::OEQ, operand, 0);
}

Value AtomicInstructions::emitCarefulAdd(Value address, Value operand,
                                         Order order) {
  auto addOne = [&](Value at, Value addend, Order left) {
    auto addZero = [&]() -> Values {
      if (isUpdateOnly)
        return {addend};
      // An integer add of 0 reads and writes, and flushes nothing.
      return {b.bitcast(emitNative(at, b.i32(0), left), strategy.element)};
    };
    return b.ifElse(
        isSafeAddend(b, addend),
        [&]() -> Values { return {emitNative(at, addend, left)}; },
        [&] {
          return b.ifElse(isZeroAddend(b, addend), addZero, [&]() -> Values {
            return {emitLoop(at, addend, left)};
          });
        })[0];
  };
  Values old = withOrder(order, /*isOneInstruction=*/false, [&](Order left) {
    Values results;
    for (auto [i, addend] : llvm::enumerate(b.elements(operand)))
      results.push_back(addOne(
          b.offsetBytes(address, static_cast<int64_t>(4 * i)), addend, left));
    return results;
  });
  return b.concat(old, operand.getType());
}

Value AtomicInstructions::callCarefulAdd(Value address, Value operand,
                                         Order order) {
  Type type = operand.getType();
  std::string name = llvm::formatv(
      "__tile_add_{0}xf32_p{1}_{2}_{3}{4}{5}", getLength(type),
      static_cast<unsigned>(strategy.space), stringifyOrder(order),
      stringifyScope(info.scope), info.coarseGrained ? "_coarse" : "",
      isUpdateOnly ? "_update" : "");
  Operation *module = SymbolTable::getNearestSymbolTable(info.op);
  auto function =
      dyn_cast_or_null<func::FuncOp>(SymbolTable::lookupSymbolIn(module, name));
  if (!function) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(&module->getRegion(0).front());
    function = func::FuncOp::create(
        b, name,
        b.getFunctionType({address.getType(), type},
                          isUpdateOnly ? TypeRange() : TypeRange(type)));
    function.setPrivate();
    // The conversion to LLVM drops `no_inline`.
    function->setAttr("passthrough", b.getStrArrayAttr({"noinline"}));
    function->setAttr(
        "llvm.linkage",
        LLVM::LinkageAttr::get(b.getContext(), LLVM::Linkage::Internal));
    b.setInsertionPointToStart(function.addEntryBlock());
    Value old =
        emitCarefulAdd(function.getArgument(0), function.getArgument(1), order);
    func::ReturnOp::create(b, isUpdateOnly ? ValueRange() : ValueRange(old));
  }
  auto call = func::CallOp::create(b, function, ValueRange{address, operand});
  return isUpdateOnly ? Value() : call.getResult(0);
}

Value AtomicInstructions::emitGuardedAdd(Value address, Value operand,
                                         Order order) {
  auto keep = [&](Value old) {
    return givesResults() ? Values{old} : Values();
  };
  Values old = b.ifElse(
      isSafeAddend(b, operand),
      [&] { return keep(emitNative(address, operand, order)); },
      [&] {
        if (!isUpdateOnly)
          return keep(callCarefulAdd(address, operand, order));
        b.ifThen(b.bitNot(isZeroAddend(b, operand)),
                 [&] { callCarefulAdd(address, operand, order); });
        return Values();
      });
  return old.empty() ? Value() : old[0];
}

Value AtomicInstructions::emitUpdate(Value address, Value operand,
                                     Order order) {
  Type type = operand.getType();
  Type bits = b.getIntegerType(8 * b.bytesOf(type));
  operand = negateIfSub(operand);
  switch (strategy.getMethod(getLength(type))) {
  case AtomicMethod::Loop:
    if (!picksWinners(getLength(type)))
      return emitLoop(address, operand, order);
    emitWinners(Piece{{}, address, operand});
    return {};
  case AtomicMethod::OnBits:
    return b.bitcast(emitNative(address, b.bitcast(operand, bits), order),
                     type);
  case AtomicMethod::OnWord: {
    Word word(b, address, type);
    Value others = b.constant(getIdentity(how, word.getType()));
    return word.extract(
        emitNative(word.address, word.insert(others, operand), order));
  }
  case AtomicMethod::Guarded:
    return emitGuardedAdd(address, operand, order);
  case AtomicMethod::Native:
    break;
  }
  if (!isUpdateOnly || !isExtremum(how.kind) || strategy.space != Space::Global)
    return emitNative(address, operand, order);
  // Most operands of a min or max lose, and a load is cheaper than an atomic.
  Value old = emitLoad(address, type, Order::Relaxed);
  Value next = combine(b, how, old, operand);
  b.ifThen(b.ne(b.bitcast(next, bits), b.bitcast(old, bits)),
           [&] { emitNative(address, operand, order); });
  return {};
}

Value AtomicInstructions::emitCompareAndSwap(Value address, Value expected,
                                             Value desired, Order order) {
  if (strategy.getMethod(1) == AtomicMethod::Native)
    return HwCASOp::create(b, expected, desired, address, order, info.scope);
  Word word(b, address, strategy.element);
  Value first = emitLoad(word.address, word.getType(), Order::Relaxed);
  Values last = b.doWhile(first, [&](ValueRange state) {
    Value guess = word.insert(state[0], expected);
    Value seen = HwCASOp::create(b, guess, word.insert(state[0], desired),
                                 word.address, order, info.scope);
    // A failure that only the neighbours caused is not the user's.
    Value again = b.both(b.ne(seen, guess), b.eq(word.extract(seen), expected));
    return std::pair(again, Values{seen});
  });
  return word.extract(last[0]);
}

Values AtomicInstructions::emitPiece(Value address, int64_t length,
                                     ValueRange operands, Order order) {
  Type type = withLength(strategy.element, length);
  Values inputs = llvm::map_to_vector(
      operands, [&](Value operand) { return toStored(b, operand, type); });
  Values results;
  if (info.access == AccessKind::AtomicRMW) {
    results = {emitUpdate(address, inputs[0], order)};
  } else if (info.access == AccessKind::AtomicCAS) {
    Value old = emitCompareAndSwap(address, inputs[0], inputs[1], order);
    results = {old, b.eq(old, inputs[0])};
  } else if (info.access == AccessKind::AtomicLoad) {
    results = {emitLoad(address, type, order)};
  } else {
    HwStoreOp::create(
        b, b.bitcast(inputs[0], getTransferType(b, type, strategy.chip)),
        address, order, info.scope);
  }
  if (!givesResults())
    return {};
  results[0] =
      fromStored(b, results[0], withLength(info.getElementType(), length));
  return results;
}
