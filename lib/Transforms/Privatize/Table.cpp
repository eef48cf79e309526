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

Value Table::declare(Value buffer, int64_t start, int64_t count, Value used,
                     Value fill) {
  Value view =
      viewBytes(b, buffer, start, MemRefType::get(count, fill.getType()));
  b.loop(threads.rank, used, threads.count, {}, [&](Value i, ValueRange) {
    memref::StoreOp::create(b, fill, view, index(i));
    return Values();
  });
  return view;
}

void Table::declareValues(Value buffer, int64_t start) {
  values = declare(buffer, start, storage.getLength(), b.mul(length, replicas),
                   untouched);
  if (plan.addsHalves)
    halves =
        viewBytes(b, buffer, start,
                  MemRefType::get(2 * storage.getLength(), b.getI32Type()));
}

Table::Table(Emitter &b, Value buffer, const Plan &plan, const Threads &threads,
             Value span)
    : b(b), plan(plan), storage(*plan.copy), threads(threads),
      untouched(encode(b.constant(getIdentity(plan.how, plan.termType)))),
      length(
          b.bitAnd(b.add(span, storage.lineLength - 1), -storage.lineLength)),
      replicas(b.i32(1)) {
  for (int64_t more = 2; more <= plan.mostReplicas; more *= 2)
    replicas = b.select(b.ge(b.i32(plan.replicatedLength / more), length),
                        b.i32(more), replicas);
  declareValues(buffer, 0);
}

Table::Table(Emitter &b, Value buffer, const Plan &plan, const Threads &threads)
    : b(b), plan(plan), storage(*plan.cache), threads(threads),
      untouched(encode(b.constant(getIdentity(plan.how, plan.termType)))),
      length(b.i32(storage.getLength())), replicas(b.i32(1)) {
  int64_t start = plan.copy ? plan.copy->bytes : 0;
  declareValues(buffer, start);
  tags =
      declare(buffer, start + storage.getLength() * b.bytesOf(plan.storedType),
              2 * storage.lines, b.i32(2 * storage.lines), b.i32(kNoKey));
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

/// An element's replicas lie side by side, and a line is stored transposed.
/// Both are so that neighbouring lanes use neighbouring banks.
Value Table::locate(Value place, Value replica) {
  if (plan.runLength == 1)
    return index(
        b.add(b.mul(place, replicas), b.bitAnd(replica, b.sub(replicas, 1))));
  Value within = b.rem(place, storage.lineLength);
  Value moved = b.add(
      b.mul(b.rem(within, plan.runLength), storage.lineLength / plan.runLength),
      b.div(within, plan.runLength));
  return index(b.add(b.sub(place, within), moved));
}

void Table::update(Value place, Value term, Value on) {
  auto perform = [&](Value value, Value buffer, Value at) -> Value {
    auto op = emitInBlock<AtomicRMWOp>(b, value.getType(), value, buffer, at);
    op.setKind(plan.how.kind);
    return op;
  };
  b.ifThen(on, [&] {
    Value at = locate(place, threads.rank);
    if (!halves) {
      perform(encode(term), values, at);
      return;
    }
    // Nothing reads the sum before the flush, so its carry may come late.
    Values words = b.toWords(encode(term));
    Value old = perform(words[0], halves, b.mul(at, 2));
    Value carry = b.zext(b.lt(b.add(old, words[0]), old), b.getI32Type());
    perform(b.add(words[1], carry), halves, b.add(b.mul(at, 2), 1));
  });
}

/// Neighbouring lines never collide, so a destination that fits is held whole.
Value Table::findSlot(Value line) {
  int64_t bits = llvm::Log2_64(storage.lines);
  Value turn = b.shr(b.mul(b.shr(line, bits), kHashFactor), 32 - bits);
  return b.rem(b.add(line, turn), storage.lines);
}

Value Table::owns(Value slot, Value key) {
  Value line = b.div(key, storage.lineLength);
  Value ownerAt = index(slot), askerAt = index(b.add(slot, storage.lines));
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
              b.bitOr(b.lt(b.rem(key, storage.lineLength), plan.runLength),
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
    Value line = b.div(key, storage.lineLength);
    Value slot = findSlot(line);
    Value hits = owns(slot, key);
    b.ifThen(hits, [&] { use(b.mul(b.sub(slot, line), storage.lineLength)); });
    return {hits};
  };
  return b.ifElse(b.ne(key, kNoKey), attempt,
                  [&]() -> Values { return {b.flag(false)}; })[0];
}

/// Each lane starts at another replica, and so in another bank.
Value Table::read(Value place) {
  auto load = [&](Value step) -> Value {
    return memref::LoadOp::create(b, values,
                                  locate(place, b.add(threads.rank, step)));
  };
  Value first = load(b.i32(0));
  if (plan.mostReplicas == 1)
    return first;
  return b.loop(b.i32(1), replicas, 1, first, [&](Value i, ValueRange total) {
    return Values{combine(b, {plan.how.kind, {}}, total[0], load(i))};
  })[0];
}

void Table::flush(function_ref<void(Value, Value, Value)> perform) {
  Value runs = b.div(length, plan.runLength);
  b.loop(threads.rank, runs, threads.count, {}, [&](Value run, ValueRange) {
    Value place = b.mul(run, plan.runLength), any = b.flag(false);
    Values terms, changed;
    for (int64_t i = 0; i < plan.runLength; ++i) {
      Value stored = read(b.add(place, i));
      terms.push_back(decode(stored));
      changed.push_back(b.ne(b.toBits(stored), b.toBits(untouched)));
      any = b.bitOr(any, changed.back());
    }
    b.ifThen(any, [&] {
      Value key = place;
      if (tags) {
        Value line = memref::LoadOp::create(
            b, tags, index(b.div(place, storage.lineLength)));
        key = b.add(b.mul(line, storage.lineLength),
                    b.rem(place, storage.lineLength));
      }
      perform(key, b.concat(terms),
              plan.runLength == 1 ? Value() : b.concat(changed));
    });
    return Values();
  });
}
