//===- Layout.cpp - The algebra of layouts --------------------------------===//

#include "tile/IR/Layout.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::divideCeilSigned;
using Digits = SmallVector<Digit, 8>;

/// The stride of a new register digit that `withDenseRegisters` puts last.
constexpr int64_t kLastStride = INT64_MAX;

Layout::Layout(unsigned rank, ArrayRef<Digit> unordered) : rank(rank) {
  for (unsigned axis = 0; axis < rank; ++axis)
    for (Digit digit : unordered) {
      assert(digit.axis < rank && "a digit of an axis that does not exist");
      if (digit.axis != axis || digit.extent == 1)
        continue;
      if (!digits.empty() && digits.back().axis == axis &&
          digits.back().source == digit.source &&
          digits.back().stride * digits.back().extent == digit.stride)
        digits.back().extent *= digit.extent;
      else
        digits.push_back(digit);
    }
}

llvm::hash_code tile::hash_value(const Layout &layout) {
  llvm::hash_code hash = llvm::hash_value(layout.getRank());
  for (Digit digit : layout.getDigits())
    hash = llvm::hash_combine(hash, digit.tie());
  return hash;
}

/// Closes the gaps between the register digits' strides, keeping their order.
static Layout withDenseRegisters(unsigned rank, Digits digits) {
  SmallVector<Digit *, 8> registers;
  for (Digit &digit : digits)
    if (!digit.isThread())
      registers.push_back(&digit);
  llvm::sort(registers, [](Digit *a, Digit *b) {
    return std::pair(a->stride, a) < std::pair(b->stride, b);
  });
  int64_t stride = 1;
  for (Digit *digit : registers)
    digit->stride = std::exchange(stride, stride * digit->extent);
  return {rank, digits};
}

static int64_t multiplyExtents(ArrayRef<Digit> digits) {
  uint64_t extent = 1;
  for (Digit digit : digits)
    extent = llvm::SaturatingMultiply<uint64_t>(extent, digit.extent);
  return static_cast<int64_t>(std::min<uint64_t>(extent, INT64_MAX));
}

static Digits getThreadDigits(ArrayRef<Digit> digits) {
  return llvm::filter_to_vector<8>(
      digits, [](Digit digit) { return digit.isThread(); });
}

ArrayRef<Digit> Layout::getDigits(unsigned axis) const {
  auto isOnAxis = [&](Digit digit) { return digit.axis == axis; };
  return getDigits().drop_until(isOnAxis).take_while(isOnAxis);
}

int64_t Layout::getPaddedExtent(unsigned axis) const {
  return multiplyExtents(getDigits(axis));
}

static int64_t getSpan(ArrayRef<Digit> digits, Digit::Source source) {
  int64_t span = 1;
  for (Digit digit : digits)
    if (digit.source == source)
      span = std::max(span, digit.stride * digit.extent);
  return span;
}

int64_t Layout::getNumRegisters() const {
  return getSpan(digits, Digit::Register);
}

int64_t Layout::getNumThreads() const { return getSpan(digits, Digit::Thread); }

int64_t Layout::getNumOwners() const {
  return multiplyExtents(getThreadDigits(digits));
}

int64_t Layout::getOffset(unsigned axis, Digit::Source source,
                          int64_t index) const {
  int64_t sum = 0, weight = 1;
  for (Digit digit : getDigits(axis)) {
    sum += digit.source == source ? digit.of(index) * weight : 0;
    weight *= digit.extent;
  }
  return sum;
}

bool Layout::isRenumberingOf(const Layout &other) const {
  auto numberInOrder = [](const Layout &layout) {
    Digits digits = layout.digits;
    for (Digit &digit : digits)
      digit.stride = digit.isThread() ? digit.stride : kLastStride;
    return withDenseRegisters(layout.rank, digits);
  };
  return numberInOrder(*this) == numberInOrder(other);
}

Layout Layout::withAxis(unsigned axis, ArrayRef<Digit> replacement) const {
  Digits all = llvm::filter_to_vector<8>(
      digits, [&](Digit digit) { return digit.axis != axis; });
  llvm::append_range(all, replacement);
  return withDenseRegisters(rank, all);
}

Layout Layout::permute(ArrayRef<int64_t> order) const {
  assert(order.size() == rank && "not a permutation of the axes");
  Digits moved = digits;
  for (Digit &digit : moved)
    digit.axis = llvm::find(order, digit.axis) - order.begin();
  return {rank, moved};
}

/// Removes and returns the low digits that count up to exactly `extent`,
/// splitting one in two if need be.
static std::optional<Digits> takeLow(Digits &digits, int64_t extent) {
  Digits low;
  while (extent > 1) {
    if (digits.empty())
      return std::nullopt;
    Digit &next = digits.front();
    int64_t taken = std::min(next.extent, extent);
    if (next.extent % taken != 0 || extent % taken != 0)
      return std::nullopt;
    low.push_back({next.axis, next.source, taken, next.stride});
    extent /= taken;
    next.extent /= taken;
    next.stride *= taken;
    if (next.extent == 1)
      digits.erase(digits.begin());
  }
  return low;
}

std::optional<Layout> Layout::reshape(ArrayRef<int64_t> from,
                                      ArrayRef<int64_t> to) const {
  assert(from.size() == rank &&
         llvm::product_of(from) == llvm::product_of(to) &&
         "the shapes differ in size");
  // From the innermost axis out, `pool` holds the digits of the `pooled`
  // coordinates that no new axis has taken yet.
  Digits result, pool;
  int64_t pooled = 1;
  unsigned source = rank;
  for (unsigned axis = to.size(); axis-- > 0;) {
    while (pooled % to[axis] != 0) {
      if (multiplyExtents(pool) != pooled)
        return std::nullopt;
      llvm::append_range(pool, getDigits(--source));
      pooled *= from[source];
    }
    pooled /= to[axis];
    // The last axis to draw on the pool takes its padding too.
    std::optional<Digits> taken =
        pooled == 1 ? std::exchange(pool, {}) : takeLow(pool, to[axis]);
    if (!taken)
      return std::nullopt;
    for (Digit digit : *taken)
      result.push_back({axis, digit.source, digit.extent, digit.stride});
  }
  // What is left has extent 1, so a digit there is all padding.
  if (llvm::any_of(digits, [&](Digit digit) { return digit.axis < source; }))
    return std::nullopt;
  return Layout(to.size(), result);
}

/// Replaces the register digits above the highest thread digit by one that
/// makes the digits cover `extent`. Returns what those below it cover.
static int64_t refitTop(Digits &digits, unsigned axis, int64_t extent) {
  int64_t stride = kLastStride;
  while (!digits.empty() && !digits.back().isThread())
    stride = digits.pop_back_val().stride;
  int64_t period = multiplyExtents(digits);
  digits.push_back(
      {axis, Digit::Register, divideCeilSigned(extent, period), stride});
  return period;
}

std::optional<Layout> Layout::slice(unsigned axis, AxisSlice part) const {
  Digits along(getDigits(axis));
  if (getThreadDigits(along).empty()) {
    refitTop(along, axis, part.size);
    return withAxis(axis, along);
  }
  std::optional<Digits> skipped =
      part.step > 0 ? takeLow(along, part.step) : std::nullopt;
  if (!skipped || !getThreadDigits(*skipped).empty())
    return std::nullopt;
  int64_t period = refitTop(along, axis, part.size);
  // A part far shorter than the threads' period would leave most of them idle.
  if (part.offset / part.step % period != 0 || 2 * part.size <= period)
    return std::nullopt;
  return withAxis(axis, along);
}

std::optional<Layout> Layout::embed(unsigned axis, AxisSlice part,
                                    int64_t extent) const {
  Digits along(getDigits(axis));
  if (getThreadDigits(along).empty())
    return slice(axis, {0, extent, 1});
  if (part.step < 1)
    return std::nullopt;
  along.insert(along.begin(), {axis, Digit::Register, part.step, 0});
  int64_t period = refitTop(along, axis, extent);
  if (part.offset % period >= part.step)
    return std::nullopt;
  return withAxis(axis, along);
}

Layout Layout::compose(const Layout &outer) const {
  assert(outer.rank == rank && "the layouts differ in rank");
  Digits all = digits;
  for (Digit digit : outer.digits) {
    digit.stride *= getSpan(digits, digit.source);
    all.push_back(digit);
  }
  return {rank, all};
}

Layout Layout::resize(unsigned axis, int64_t extent) const {
  Digits along = getThreadDigits(getDigits(axis));
  refitTop(along, axis, extent);
  return withAxis(axis, along);
}

Layout Layout::dropAxis(unsigned axis) const {
  Digits kept = withAxis(axis, {}).digits;
  for (Digit &digit : kept)
    digit.axis -= digit.axis > axis ? 1 : 0;
  return {rank - 1, kept};
}

Layout Layout::keepAxis(unsigned axis) const {
  Digits kept(getDigits(axis));
  for (Digit &digit : kept)
    digit.axis = 0;
  return withDenseRegisters(1, kept);
}

SmallVector<Layout, 0> Layout::insertAxis(unsigned axis, int64_t extent,
                                          int64_t run, int64_t threads) const {
  Digits others = digits, along = {{axis, Digit::Register, run, 0}};
  for (Digit &digit : others)
    digit.axis += digit.axis >= axis ? 1 : 0;
  SmallVector<Layout, 0> layouts;
  auto offer = [&] {
    Digits all = along;
    refitTop(all, axis, extent);
    all.append(others);
    Layout layout = withDenseRegisters(rank + 1, all);
    if (layouts.empty() || layouts.back() != layout)
      layouts.push_back(layout);
  };

  // Threads hold copies wherever the thread digits leave a gap in the ranks.
  Digits taken = getThreadDigits(digits);
  llvm::sort(taken, [](Digit a, Digit b) { return a.stride < b.stride; });
  taken.push_back({0, Digit::Thread, 1, threads});
  int64_t start = 1;
  for (Digit next : taken) {
    offer();
    int64_t gap = next.stride / start;
    int64_t used =
        std::min(gap, divideCeilSigned(extent, multiplyExtents(along)));
    while (gap % used != 0)
      ++used;
    if (used > 1)
      along.push_back({axis, Digit::Thread, used, start});
    start = next.stride * next.extent;
  }
  offer();
  return layouts;
}
