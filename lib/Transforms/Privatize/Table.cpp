//===- Table.cpp - A block's partial results in workgroup memory ----------===//

#include "Privatize/Table.h"

#include "Support/PassDialects.h"
#include "Support/WorkgroupMemory.h"

using namespace mlir;
using namespace mlir::tile;

/// 2^32 over the golden ratio.
constexpr int64_t kHashFactor = 0x9E3779B1;

/// A relaxed atomic among the block's threads, within bounds.
template <typename Op>
static Op emitInBlock(Emitter &b, TypeRange results, ValueRange values,
                      Value buffer, Value index) {
  typename Op::Properties properties;
  properties.operandSegmentSizes.fill(0);
  std::fill_n(properties.operandSegmentSizes.begin(), values.size() + 2, 1);
  Values operands = values;
  operands.append({buffer, index});
  Op op = Op::create(b, results, operands, properties);
  op.setOrder(Order::Relaxed);
  op.setScope(Scope::Block);
  op.setInBounds(true);
  return op;
}

Table::Table(Emitter &b, Value buffer, const Plan &plan, const Threads &threads,
             Value span)
    : b(b), plan(plan), threads(threads) {
  auto declare = [&](int64_t start, int64_t count, Value used, Value fill) {
    Value view =
        viewBytes(b, buffer, start, MemRefType::get(count, fill.getType()));
    b.loop(threads.rank, used, threads.count, {}, [&](Value i, ValueRange) {
      memref::StoreOp::create(b, fill, view, index(i));
      return Values();
    });
    return view;
  };
  int64_t count = plan.lines * plan.lineLength;
  length = span ? b.bitAnd(b.add(span, plan.lineLength - 1), -plan.lineLength)
                : b.i32(count);
  untouched = encode(b.constant(getIdentity(plan.how, plan.termType)));
  values = declare(0, count, length, untouched);
  if (plan.storage == Plan::Storage::Cache)
    tags = declare(count * b.bytesOf(plan.storedType), 2 * plan.lines,
                   b.i32(2 * plan.lines), b.i32(kNoKey));
}

Value Table::encode(Value term) {
  if (isa<FloatType>(plan.termType) && plan.storedType.isInteger())
    term = toOrderKey(b, plan.how, term);
  return convertTerm(b, plan.how.kind, term, plan.storedType);
}

Value Table::decode(Value stored) {
  if (!isa<FloatType>(plan.termType) || !plan.storedType.isInteger())
    return convertTerm(b, plan.how.kind, stored, plan.termType);
  return fromOrderKey(
      b, b.zext(stored, b.getIntegerType(b.widthOf(plan.termType))),
      plan.termType);
}

/// A line is stored transposed, so that lanes with neighbouring runs use
/// neighbouring banks.
Value Table::locate(Value place) {
  if (plan.runLength == 1)
    return index(place);
  Value within = b.rem(place, plan.lineLength);
  Value moved = b.add(
      b.mul(b.rem(within, plan.runLength), plan.lineLength / plan.runLength),
      b.div(within, plan.runLength));
  return index(b.add(b.sub(place, within), moved));
}

void Table::update(Value place, Value term, Value on) {
  b.ifThen(on, [&] {
    emitInBlock<AtomicRMWOp>(b, plan.storedType, encode(term), values,
                             locate(place))
        .setKind(plan.how.kind);
  });
}

/// Neighbouring lines never collide, so a destination that fits is held whole.
Value Table::findSlot(Value line) {
  int64_t bits = llvm::Log2_64(plan.lines);
  Value turn = b.shr(b.mul(b.shr(line, bits), kHashFactor), 32 - bits);
  return b.rem(b.add(line, turn), plan.lines);
}

Value Table::owns(Value slot, Value key) {
  Value line = b.div(key, plan.lineLength);
  Value ownerAt = index(slot), askerAt = index(b.add(slot, plan.lines));
  Value owner = emitInBlock<AtomicLoadOp>(b, b.getI32Type(), {}, tags, ownerAt);
  auto ask = [&]() -> Values {
    Value asker =
        emitInBlock<AtomicLoadOp>(b, b.getI32Type(), {}, tags, askerAt);
    return b.ifElse(
        b.eq(asker, line),
        [&]() -> Values {
          Value seen =
              emitInBlock<AtomicCASOp>(b, {b.getI32Type(), b.getI1Type()},
                                       {owner, line}, tags, ownerAt)
                  .getResult();
          return {b.select(b.eq(seen, kNoKey), line, seen)};
        },
        [&]() -> Values {
          // An exchange, since NVIDIA's racecheck reports an atomic store. One
          // lane asks for all that share its line.
          Value speaks =
              b.bitOr(b.lt(b.rem(key, plan.lineLength), plan.runLength),
                      b.eq(threads.lane, 0));
          b.ifThen(speaks, [&] {
            emitInBlock<AtomicRMWOp>(b, b.getI32Type(), line, tags, askerAt)
                .setKind(Kind::Xchg);
          });
          return {owner};
        });
  };
  return b.eq(b.ifElse(b.eq(owner, kNoKey), ask,
                       [&]() -> Values { return {owner}; })[0],
              line);
}

Value Table::ifHeld(Value key, function_ref<void(Value shift)> use) {
  auto attempt = [&]() -> Values {
    Value line = b.div(key, plan.lineLength);
    Value slot = findSlot(line);
    Value hits = owns(slot, key);
    b.ifThen(hits, [&] { use(b.mul(b.sub(slot, line), plan.lineLength)); });
    return {hits};
  };
  return b.ifElse(b.ne(key, kNoKey), attempt,
                  [&]() -> Values { return {b.flag(false)}; })[0];
}

void Table::flush(function_ref<void(Value, Value, Value)> perform) {
  Value runs = b.div(length, plan.runLength);
  b.loop(threads.rank, runs, threads.count, {}, [&](Value run, ValueRange) {
    Value place = b.mul(run, plan.runLength), any = b.flag(false);
    Values terms, changed;
    for (int64_t i = 0; i < plan.runLength; ++i) {
      Value stored = memref::LoadOp::create(b, values, locate(b.add(place, i)));
      terms.push_back(decode(stored));
      changed.push_back(b.ne(b.toBits(stored), b.toBits(untouched)));
      any = b.bitOr(any, changed.back());
    }
    b.ifThen(any, [&] {
      Value key = place;
      if (tags) {
        Value line = memref::LoadOp::create(
            b, tags, index(b.div(place, plan.lineLength)));
        key =
            b.add(b.mul(line, plan.lineLength), b.rem(place, plan.lineLength));
      }
      perform(key, b.concat(terms),
              plan.runLength == 1 ? Value() : b.concat(changed));
    });
    return Values();
  });
}
