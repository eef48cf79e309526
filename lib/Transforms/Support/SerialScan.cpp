//===- SerialScan.cpp - One thread's scan of published totals -------------===//

#include "Support/SerialScan.h"

using namespace mlir;
using namespace mlir::tile;

Prefix tile::scanSerially(Emitter &b, Value count, Value own, bool reverse,
                          function_ref<Values(Value)> read,
                          CombineValues combine) {
  auto inOrder = [&](Value i) {
    return reverse ? b.sub(b.sub(count, 1), i) : i;
  };
  Value earlier = inOrder(own);
  Values state = read(inOrder(b.i32(0)));
  size_t n = state.size();
  state.append(Values(state));
  state = b.loop(b.i32(1), count, 1, state, [&](Value i, ValueRange now) {
    Values total = now.drop_front(n);
    Values next = b.select(b.eq(i, earlier), total, now.take_front(n));
    next.append(combine(total, read(inOrder(i))));
    return next;
  });
  return {Values(ArrayRef(state).take_front(n)), b.ne(earlier, 0),
          Values(ArrayRef(state).drop_front(n))};
}
