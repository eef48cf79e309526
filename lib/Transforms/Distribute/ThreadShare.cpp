//===- ThreadShare.cpp - The elements of a tile that a thread holds -------===//

#include "Distribute/ThreadShare.h"

#include "tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

ThreadShare::ThreadShare(Emitter &b, Operation *op, Type tile)
    : type(cast<RankedTensorType>(tile)), layout(getLayout(tile)),
      threads(getKnownThreadCount(op).value_or(1)), b(b),
      rank(emitThreadRank(b, op)) {
  for (unsigned axis = 0; axis < layout.getRank(); ++axis) {
    Value sum = b.i32(0);
    int64_t weight = 1;
    for (Digit digit : layout.getDigits(axis)) {
      if (digit.isThread())
        sum = b.add(b.mul(valueOf(digit), weight), sum);
      weight *= digit.extent;
    }
    starts.push_back(sum);
  }
}

Value ThreadShare::valueOf(Digit digit) const {
  Value quotient = b.div(rank, digit.stride);
  return digit.stride * digit.extent == threads ? quotient
                                                : b.rem(quotient, digit.extent);
}

int64_t ThreadShare::offset(unsigned axis, int64_t reg) const {
  return layout.getOffset(axis, Digit::Register, reg);
}

int64_t ThreadShare::start(unsigned axis, int64_t rank) const {
  return layout.getOffset(axis, Digit::Thread, rank);
}

int64_t ThreadShare::lastStart(unsigned axis) const {
  return start(axis, threads - 1);
}

Value ThreadShare::coordinate(unsigned axis, int64_t reg) const {
  return b.add(starts[axis], offset(axis, reg));
}

Value ThreadShare::isReal(unsigned axis, int64_t reg) const {
  int64_t room = type.getDimSize(axis) - offset(axis, reg);
  if (room > lastStart(axis))
    return {};
  return room <= 0 ? b.flag(false) : b.lt(starts[axis], room);
}

Value ThreadShare::isReal(int64_t reg) const {
  Value all;
  for (unsigned axis = 0; axis < layout.getRank(); ++axis)
    all = b.both(all, isReal(axis, reg));
  return all;
}

bool ThreadShare::hasCopies() const { return layout.getNumOwners() != threads; }

Value ThreadShare::isOwner() const {
  if (!hasCopies())
    return {};
  if (layout.getNumOwners() == layout.getNumThreads())
    return b.lt(rank, layout.getNumThreads());
  return b.eq(rank, getOwnerRank());
}

Value ThreadShare::getOwnerRank() const {
  if (!hasCopies())
    return rank;
  Value owner = b.i32(0);
  for (Digit digit : layout.getDigits())
    if (digit.isThread())
      owner = b.add(b.mul(valueOf(digit), digit.stride), owner);
  return owner;
}

bool ThreadShare::owns(int64_t rank, int64_t reg) const {
  int64_t owner = 0;
  for (Digit digit : layout.getDigits())
    owner += digit.isThread() ? digit.of(rank) * digit.stride : 0;
  return owner == rank &&
         llvm::all_of(llvm::seq(layout.getRank()), [&](unsigned axis) {
           return start(axis, rank) + offset(axis, reg) < type.getDimSize(axis);
         });
}

SmallVector<RegisterList> ThreadShare::getLines(unsigned axis) const {
  // A line's first register has no digit of the axis set, and dropping the axis
  // keeps such registers in order.
  RegisterList steps = {0};
  for (Digit digit : layout.getDigits(axis))
    for (size_t i = 0, known = steps.size();
         !digit.isThread() && i < known * (digit.extent - 1); ++i)
      steps.push_back(steps[i] + digit.stride);
  SmallVector<RegisterList> lines;
  for (int64_t reg = 0; reg < size(); ++reg)
    if (offset(axis, reg) == 0)
      lines.push_back(llvm::map_to_vector<8>(
          steps, [&](int64_t step) { return reg + step; }));
  return lines;
}

SmallVector<RegisterList> ThreadShare::getRuns(std::optional<unsigned> axis,
                                               int64_t limit,
                                               bool mayBeCut) const {
  ArrayRef<Digit> digits = axis ? layout.getDigits(*axis) : ArrayRef<Digit>();
  int64_t length = 1, stride = 1;
  if (!digits.empty() && !digits[0].isThread()) {
    length = std::gcd(limit, digits[0].extent);
    if (!mayBeCut)
      length = std::gcd(length, type.getDimSize(*axis));
    stride = digits[0].stride;
  }
  SmallVector<RegisterList> runs;
  for (int64_t reg = 0; reg < size(); ++reg)
    if (reg / stride % length == 0)
      runs.push_back(llvm::map_to_vector<8>(
          llvm::seq(length), [&](int64_t i) { return reg + i * stride; }));
  return runs;
}
