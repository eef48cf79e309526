//===- Move.cpp - Moving elements between layouts -------------------------===//

#include "Distribute/Move/Move.h"

#include "Layouts/Costs.h"

using namespace mlir;
using namespace mlir::tile;

Move::Move(Emitter &b, const ThreadShare &from, const ThreadShare &to,
           CoordinateMap sourceMap, Tiles coordinates)
    : b(b), from(from), to(to), map(std::move(sourceMap)),
      runTime(std::move(coordinates)),
      movement({from.layout, from.type.getShape()},
               {to.layout, to.type.getShape()}, map, to.threads) {
  runTime.resize(map.size());
  for (auto [axis, registers] : llvm::enumerate(runTime)) {
    assert(registers.empty() == isKnown(axis) &&
           "each axis is in one of the two");
    // Equal coordinates stay one value, which tells that they can share work.
    DenseMap<Value, Value> clamped;
    for (Value &coordinate : registers) {
      Value &inside = clamped[coordinate];
      coordinate = inside =
          inside ? inside : b.min(coordinate, from.type.getDimSize(axis) - 1);
    }
  }
}

Value Move::emitCoordinate(unsigned axis, int64_t reg) const {
  if (!isKnown(axis))
    return runTime[axis][reg];
  const SourceCoordinate &coordinate = *map[axis];
  Value sum = b.i32(0);
  int64_t offset = coordinate.offset;
  for (auto [other, weight] : llvm::enumerate(coordinate.weights)) {
    sum = b.add(sum, b.mul(to.start(other), weight));
    offset += to.offset(other, reg) * weight;
  }
  Value quotient = b.div(b.add(sum, offset), coordinate.divisor);
  return coordinate.modulus ? b.rem(quotient, *coordinate.modulus) : quotient;
}

Registers tile::moveElements(const Move &move, const Registers &source,
                             Operation *op, const Chip &chip) {
  int64_t elementBytes = move.b.bytesOf(source[0].getType());
  std::optional<WarpRoute> direct;
  if (move.movement.getReach(chip.warpSize) != Reach::Warps)
    direct.emplace(move, chip.warpSize);
  double cost = direct ? direct->getCost(elementBytes)
                       : std::numeric_limits<double>::infinity();
  // Staging takes a barrier at least, so there is no need to plan it.
  if (cost <= kBarrierCost)
    return direct->emit(source);
  Staging staging = Staging::choose(move, elementBytes);
  if (cost <= staging.cost)
    return direct->emit(source);
  return emitStaged(move, staging, {source}, op, chip,
                    /*ordersMemory=*/false)[0];
}

Tiles tile::exchange(Emitter &b, Operation *op, const Chip &chip,
                     const Tiles &tiles, const ThreadShare &from,
                     const ThreadShare &to, bool ordersMemory) {
  int64_t widest = 1;
  for (const Registers &tile : tiles)
    widest = std::max<int64_t>(widest, b.bytesOf(tile[0].getType()));
  Move move(b, from, to, getIdentityMap(from.layout.getRank()));
  return emitStaged(move, Staging::choose(move, widest), tiles, op, chip,
                    ordersMemory);
}
