//===- Emitter.h - Terse, folding builders for thread code ------*- C++ -*-===//

#ifndef TILE_UTILS_EMITTER_H
#define TILE_UTILS_EMITTER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "tile/IR/Memory.h"

namespace mlir::tile {

using Values = SmallVector<Value>;

/// 1 for a scalar.
int64_t getLength(Type type);
/// `element` for a length of 1, and otherwise a vector of it.
Type withLength(Type element, int64_t length);
/// `element` in the shape of `type`.
Type withElement(Type type, Type element);

bool isTrue(Value condition);
bool isFalse(Value condition);

/// Every method folds, so what is known at compile time costs nothing.
class Emitter : public ImplicitLocOpBuilder {
public:
  /// A value, or a constant of the other operand's type.
  struct Operand {
    Operand(Value value) : value(value) {}
    Operand(int64_t number) : number(number) {}
    Operand(int number) : number(number) {}
    Operand(unsigned number) : number(number) {}
    Value value;
    int64_t number = 0;
  };

  /// Inserts before `op`, at its location.
  explicit Emitter(Operation *op, OpBuilder::Listener *listener = nullptr);

  template <typename Op, typename... Args>
  Value make(Args &&...args) {
    return createOrFold<Op>(std::forward<Args>(args)...);
  }

  Value constant(TypedAttr value);
  Value constant(Type type, int64_t value);
  Value i32(int64_t value) { return constant(getI32Type(), value); }
  Value index(int64_t value) { return constant(getIndexType(), value); }
  Value flag(bool value) { return constant(getI1Type(), value ? 1 : 0); }
  /// All-zero bits of any type that tile ops move.
  Value zero(Type type);

  // Integer arithmetic. Division, shifts and comparisons are unsigned.
  Value add(Value a, Operand b) { return binary<arith::AddIOp>(a, b); }
  Value sub(Value a, Operand b) { return binary<arith::SubIOp>(a, b); }
  Value mul(Value a, Operand b) { return binary<arith::MulIOp>(a, b); }
  Value div(Value a, Operand b) { return binary<arith::DivUIOp>(a, b); }
  Value rem(Value a, Operand b) { return binary<arith::RemUIOp>(a, b); }
  Value min(Value a, Operand b) { return binary<arith::MinUIOp>(a, b); }
  Value max(Value a, Operand b) { return binary<arith::MaxUIOp>(a, b); }
  Value shl(Value a, Operand b) { return binary<arith::ShLIOp>(a, b); }
  Value shr(Value a, Operand b) { return binary<arith::ShRUIOp>(a, b); }
  Value bitAnd(Value a, Operand b) { return binary<arith::AndIOp>(a, b); }
  Value bitOr(Value a, Operand b) { return binary<arith::OrIOp>(a, b); }
  Value bitXor(Value a, Operand b) { return binary<arith::XOrIOp>(a, b); }
  Value bitNot(Value a) { return bitXor(a, -1); }
  Value compare(arith::CmpIPredicate predicate, Value a, Operand b);
  Value eq(Value a, Operand b) {
    return compare(arith::CmpIPredicate::eq, a, b);
  }
  Value ne(Value a, Operand b) {
    return compare(arith::CmpIPredicate::ne, a, b);
  }
  Value lt(Value a, Operand b) {
    return compare(arith::CmpIPredicate::ult, a, b);
  }
  Value ge(Value a, Operand b) {
    return compare(arith::CmpIPredicate::uge, a, b);
  }
  Value isNaN(Value a);
  /// The conjunction of two conditions, where null is true.
  Value both(Value a, Value b);
  /// The same, but `b` may be poison where `a` is false.
  Value andThen(Value a, Value b);
  Value select(Value condition, Value a, Value b);
  Values select(Value condition, ValueRange a, ValueRange b);

  /// `choices[position]`, by selects, which keep the choices in registers.
  Value pick(Value position, ValueRange choices);

  /// Changes an integer's or index's width.
  Value zext(Value value, Type type);
  Value sext(Value value, Type type);

  // A scalar counts as a vector of length 1, and a slice of 1 is a scalar.
  Value slice(Value vector, int64_t start, int64_t length);
  Value element(Value vector, int64_t position) {
    return slice(vector, position, 1);
  }
  Values elements(Value vector);
  /// Joins scalars and vectors into one value of `type`.
  Value concat(ValueRange pieces, Type type);
  /// Joins scalars.
  Value concat(ValueRange scalars) {
    return concat(scalars, withLength(scalars[0].getType(), scalars.size()));
  }
  Value splat(Value scalar, Type type);

  /// The bits in one element of `type`.
  unsigned widthOf(Type type) const;
  unsigned bytesOf(Type type) const;
  /// The same shape, with signless integers of the elements' width.
  Value toBits(Value value);
  /// Reinterprets `value` as any type of the same total size.
  Value bitcast(Value value, Type type);
  /// Packs `value` into as few i32s as hold it, and back.
  Values toWords(Value value);
  Value fromWords(ValueRange words, Type type);

  Type pointerType(Space space);
  Value offsetBytes(Value pointer, Operand bytes);
  /// Plain accesses, of any type that tile ops move.
  Value load(Type type, Value pointer, unsigned alignment);
  void store(Value value, Value pointer, unsigned alignment);

  /// Runs one of the two, or only `then` if `condition` is null.
  Values ifElse(Value condition, function_ref<Values()> then,
                function_ref<Values()> otherwise);
  void ifThen(Value condition, function_ref<void()> then);
  Values loop(Value from, Operand to, Operand step, ValueRange carried,
              function_ref<Values(Value, ValueRange)> body);
  /// Runs `body` for each i32 from 0 to `count`. LLVM does not unroll it.
  Values rolledLoop(int64_t count, ValueRange carried,
                    function_ref<Values(Value, ValueRange)> body);
  /// Runs `body` until the condition that it returns first is false.
  Values doWhile(ValueRange carried,
                 function_ref<std::pair<Value, Values>(ValueRange)> body);
  void check(Value condition, const Twine &message);

private:
  Value resolve(Operand operand, Type type) {
    return operand.value ? operand.value : constant(type, operand.number);
  }
  template <typename Op>
  Value binary(Value a, Operand b) {
    return make<Op>(a, resolve(b, a.getType()));
  }
  Value fromBits(Value bits, Type type);

  /// The op whose data layout gives the width of `index`.
  Operation *scope;
};

} // namespace mlir::tile

#endif // TILE_UTILS_EMITTER_H
