//===- Movement.cpp - How far elements move between two layouts -----------===//

#include "tile/IR/Movement.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace mlir::tile;

SourceCoordinate SourceCoordinate::along(unsigned rank, unsigned axis,
                                         int64_t offset, int64_t step) {
  SourceCoordinate coordinate;
  coordinate.offset = offset;
  coordinate.weights.resize(rank);
  coordinate.weights[axis] = step;
  return coordinate;
}

CoordinateMap tile::getIdentityMap(unsigned rank) {
  CoordinateMap map;
  for (unsigned axis = 0; axis < rank; ++axis)
    map.push_back(SourceCoordinate::along(rank, axis));
  return map;
}

CoordinateMap tile::getReshapeMap(ArrayRef<int64_t> from,
                                  ArrayRef<int64_t> to) {
  SmallVector<int64_t> weights = computeStrides(to);
  CoordinateMap map;
  for (auto [extent, stride] : llvm::zip_equal(from, computeStrides(from)))
    map.push_back(
        SourceCoordinate{0, {weights.begin(), weights.end()}, stride, extent});
  return map;
}

static std::optional<int64_t> evaluate(const SourceCoordinate &coordinate,
                                       ArrayRef<int64_t> destination) {
  int64_t sum = coordinate.offset + linearize(destination, coordinate.weights);
  if (coordinate.modulus)
    return sum / coordinate.divisor % *coordinate.modulus;
  if (sum < 0 || sum % coordinate.divisor != 0)
    return std::nullopt;
  return sum / coordinate.divisor;
}

/// What each coordinate of `axis` adds to its holder's rank and register.
static std::vector<Movement::Source> locateAll(Movement::Tile tile,
                                               unsigned axis) {
  std::vector<Movement::Source> places(tile.shape[axis], {0, 0});
  int64_t weight = 1;
  for (Digit digit : tile.layout.getDigits(axis)) {
    for (auto [coordinate, place] : llvm::enumerate(places))
      (digit.isThread() ? place.thread : place.reg) += static_cast<int32_t>(
          coordinate / weight % digit.extent * digit.stride);
    weight *= digit.extent;
  }
  return places;
}

static SmallVector<int64_t> getOffsets(const Layout &layout,
                                       Digit::Source source, int64_t index) {
  SmallVector<int64_t> offsets;
  for (unsigned axis = 0; axis < layout.getRank(); ++axis)
    offsets.push_back(layout.getOffset(axis, source, index));
  return offsets;
}

Movement::Movement(Tile from, Tile to, const CoordinateMap &map,
                   int64_t threads)
    : threads(threads), sources(threads * to.layout.getNumRegisters()) {
  assert(map.size() == from.shape.size() && "one coordinate for each axis");
  SmallVector<std::vector<Source>> places;
  for (unsigned axis = 0; axis < map.size(); ++axis)
    places.push_back(locateAll(from, axis));
  for (Digit digit : from.layout.getDigits())
    if (digit.isThread() && !map[digit.axis])
      unknownDigits.push_back(digit);

  // `source` starts as a thread that differs from the holder in digits only.
  auto find = [&](Source source, ArrayRef<int64_t> destination) -> Source {
    for (auto [coordinate, ofAxis] : llvm::zip_equal(map, places)) {
      if (!coordinate)
        continue;
      std::optional<int64_t> at = evaluate(*coordinate, destination);
      if (!at || *at >= static_cast<int64_t>(ofAxis.size()))
        return {};
      source.thread += ofAxis[*at].thread;
      source.reg += ofAxis[*at].reg;
    }
    return source;
  };
  SmallVector<SmallVector<int64_t>, 0> registerOffsets;
  for (int64_t reg : llvm::seq(to.layout.getNumRegisters()))
    registerOffsets.push_back(getOffsets(to.layout, Digit::Register, reg));
  for (int64_t thread = 0; thread < threads; ++thread) {
    Source first = {static_cast<int32_t>(thread), 0};
    for (Digit digit : from.layout.getDigits())
      if (digit.isThread() && map[digit.axis])
        first.thread -= static_cast<int32_t>(digit.of(thread) * digit.stride);
    SmallVector<int64_t> starts = getOffsets(to.layout, Digit::Thread, thread);
    for (auto [reg, offsets] : llvm::enumerate(registerOffsets)) {
      SmallVector<int64_t> destination = starts;
      bool isReal = true;
      for (auto [at, offset, extent] :
           llvm::zip_equal(destination, offsets, to.shape))
        isReal &= (at += offset) < extent;
      if (isReal)
        sources[reg * threads + thread] = find(first, destination);
    }
  }
}

Reach Movement::getReach(int64_t warpSize) const {
  Reach reach = Reach::Registers;
  for (Digit digit : unknownDigits)
    reach =
        std::max(reach, threads <= warpSize ||
                                warpSize % (digit.stride * digit.extent) == 0
                            ? Reach::Lanes
                            : Reach::Warps);
  for (auto [position, source] : llvm::enumerate(sources)) {
    int64_t thread = static_cast<int64_t>(position) % threads;
    if (!source.exists() || source.thread == thread)
      continue;
    if (source.thread / warpSize != thread / warpSize)
      return Reach::Warps;
    reach = std::max(reach, Reach::Lanes);
  }
  return reach;
}
