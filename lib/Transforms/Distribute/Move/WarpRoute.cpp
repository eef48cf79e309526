//===- WarpRoute.cpp - Moves by selects and shuffles ----------------------===//
//
// A shuffle names one register for all lanes. So where lanes want different
// registers, each candidate is shuffled, and the receiver selects.
//
//===----------------------------------------------------------------------===//

#include "Distribute/Move/Move.h"

#include "Layouts/Costs.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;

/// A comparison and a select.
constexpr double kChoiceCost = 2;
constexpr int64_t kShuffleBytes = 4;

/// What the coordinates that are known only at run time may add to a register.
static RegisterList getUnknownSteps(const Move &move) {
  RegisterList steps = {0};
  for (Digit digit : move.from.layout.getDigits())
    if (!digit.isThread() && !move.isKnown(digit.axis))
      for (size_t i = 0, known = steps.size(); i < known * (digit.extent - 1);
           ++i)
        steps.push_back(steps[i] + digit.stride);
  return steps;
}

WarpRoute::WarpRoute(const Move &move, int64_t warpSize)
    : move(move), warpSize(warpSize), candidates(move.to.size()) {
  RegisterList steps = getUnknownSteps(move);
  // Registers read the same lane if the known and the run-time parts both
  // agree.
  using Lane = std::pair<std::vector<int32_t>, std::vector<void *>>;
  std::map<Lane, size_t> numbers;
  for (auto [reg, wanted] : llvm::enumerate(candidates)) {
    Lane lane;
    for (Digit digit : move.from.layout.getDigits())
      if (digit.isThread() && !move.isKnown(digit.axis))
        lane.second.push_back(
            move.runTime[digit.axis][reg].getAsOpaquePointer());
    bool readsOwnThread = lane.second.empty();
    llvm::SmallSetVector<int64_t, 8> firsts;
    for (auto [thread, source] :
         llvm::enumerate(move.movement.getSources(reg))) {
      lane.first.push_back(source.thread);
      if (!source.exists())
        continue;
      firsts.insert(source.reg);
      readsOwnThread &= source.thread == static_cast<int32_t>(thread);
    }
    for (int64_t first : firsts)
      for (int64_t step : steps)
        wanted.push_back(first + step);
    auto [number, isNew] = numbers.try_emplace(std::move(lane), groups.size());
    if (isNew)
      groups.push_back({{}, {}, readsOwnThread});
    groups[number->second].destinations.push_back(reg);
    groups[number->second].sources.insert_range(wanted);
  }
}

double WarpRoute::getCost(int64_t elementBytes) const {
  double cost = 0;
  for (const RegisterList &wanted : candidates)
    cost += kChoiceCost * (std::max<size_t>(wanted.size(), 1) - 1);
  for (const Group &group : groups)
    if (!group.readsOwnThread)
      cost +=
          kShuffleCost *
          llvm::divideCeil(group.sources.size() * elementBytes, kShuffleBytes);
  return cost;
}

/// What the digits of one `source` add up to, for the element that `reg` wants.
Value WarpRoute::emitPlace(int64_t reg, Digit::Source source) const {
  Emitter &b = move.b;
  Value place = b.i32(0);
  for (unsigned axis = 0; axis < move.from.layout.getRank(); ++axis) {
    Value coordinate;
    int64_t weight = 1;
    for (Digit digit : move.from.layout.getDigits(axis)) {
      if (digit.source == source) {
        coordinate = coordinate ? coordinate : move.emitCoordinate(axis, reg);
        place =
            b.add(place, b.mul(b.rem(b.div(coordinate, weight), digit.extent),
                               digit.stride));
      }
      weight *= digit.extent;
    }
  }
  return place;
}

/// The group's source registers, as its lane holds them.
Registers WarpRoute::fetch(const Group &group, const Registers &source) const {
  Registers held = gather(source, group.sources.getArrayRef());
  if (group.readsOwnThread || held.empty())
    return held;
  Emitter &b = move.b;
  // Of the threads that hold copies, this is the one in the caller's own warp.
  Value holder =
      b.add(b.sub(move.from.getThreadRank(), move.from.getOwnerRank()),
            emitPlace(group.destinations.front(), Digit::Thread));
  // One vector, so that narrow elements share a word. Flags travel as bytes.
  Value sent = b.concat(held);
  Type type = sent.getType();
  bool areFlags = getElementTypeOrSelf(type).isInteger(1);
  if (areFlags)
    sent = b.zext(sent, withElement(type, b.getI8Type()));
  Value received =
      ShuffleOp::create(b, ShuffleKind::Idx, sent, b.rem(holder, warpSize),
                        /*width=*/nullptr, /*lanes=*/Value());
  return b.elements(areFlags ? b.zext(received, type) : received);
}

Registers WarpRoute::emit(const Registers &source) const {
  Emitter &b = move.b;
  Registers result(move.to.size(), b.zero(source[0].getType()));
  for (const Group &group : groups) {
    DenseMap<int64_t, Value> fetched;
    for (auto [reg, value] :
         llvm::zip_equal(group.sources, fetch(group, source)))
      fetched[reg] = value;
    for (int64_t reg : group.destinations) {
      ArrayRef<int64_t> wanted = candidates[reg];
      if (wanted.empty())
        continue;
      result[reg] = fetched[wanted.front()];
      Value chosen =
          wanted.size() > 1 ? emitPlace(reg, Digit::Register) : Value();
      for (int64_t other : wanted.drop_front())
        result[reg] =
            b.select(b.eq(chosen, other), fetched[other], result[reg]);
    }
  }
  return result;
}
