//===- StagedRoute.cpp - Moves through workgroup memory -------------------===//
//
// Only the places that some thread reads are staged, so a slice of one row
// writes that row alone. What does not fit the scratch goes in rounds, each a
// window of places with a barrier of its own.
//
//===----------------------------------------------------------------------===//

#include "Distribute/Move/Move.h"

#include "Support/PassDialects.h"
#include "Support/WorkgroupMemory.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// One load or store of each thread.
struct Access {
  ArrayRef<int64_t> registers;
  /// Its place is that of the access `base`, plus `offset`.
  size_t base;
  int64_t offset = 0;
  /// The least and greatest place of any thread; `low > high` if there is none.
  int64_t low = INT64_MAX, high = -1;
  /// Whether every thread has a place.
  bool isTotal = true;
};

/// The accesses of one side, and their places.
class Side {
public:
  using GetPlaces = function_ref<SmallVector<int64_t, 0>(int64_t reg)>;
  using EmitCoordinate = std::function<Value(unsigned axis, int64_t reg)>;

  /// With `sharesBases`, `getPlaces` tells the places exactly, so accesses that
  /// are a constant apart in every thread can share their arithmetic.
  Side(const Staging &staging, ArrayRef<RegisterList> runs, GetPlaces getPlaces,
       EmitCoordinate emitCoordinate, bool sharesBases);

  /// Computes the places that the others are offsets from.
  void emitBases(Emitter &b);
  Value getPlace(Emitter &b, const Access &access, int64_t first) const {
    return b.add(bases.at(access.base), access.offset - first);
  }

  SmallVector<Access, 0> accesses;

private:
  const Staging &staging;
  EmitCoordinate emitCoordinate;
  DenseMap<size_t, Value> bases;
};
} // namespace

/// The constant by which `places` exceed `base` wherever they exist, if any.
static std::optional<int64_t> findOffset(ArrayRef<int64_t> base,
                                         ArrayRef<int64_t> places) {
  std::optional<int64_t> offset;
  for (auto [from, to] : llvm::zip_equal(base, places)) {
    if (to < 0)
      continue;
    if (from < 0 || offset.value_or(to - from) != to - from)
      return std::nullopt;
    offset = to - from;
  }
  return offset;
}

Side::Side(const Staging &staging, ArrayRef<RegisterList> runs,
           GetPlaces getPlaces, EmitCoordinate emitCoordinate, bool sharesBases)
    : staging(staging), emitCoordinate(std::move(emitCoordinate)) {
  SmallVector<std::pair<size_t, SmallVector<int64_t, 0>>, 0> known;
  for (const RegisterList &run : runs) {
    Access access = {run, accesses.size()};
    SmallVector<int64_t, 0> places = getPlaces(run[0]);
    for (int64_t place : places) {
      access.isTotal &= place >= 0;
      access.low = place < 0 ? access.low : std::min(access.low, place);
      access.high = std::max(access.high, place);
    }
    if (access.high < 0)
      continue;
    for (const auto &[number, basePlaces] : known)
      if (std::optional<int64_t> offset = findOffset(basePlaces, places)) {
        access.base = number;
        access.offset = *offset;
        break;
      }
    if (sharesBases && access.base == accesses.size())
      known.emplace_back(access.base, std::move(places));
    accesses.push_back(access);
  }
}

void Side::emitBases(Emitter &b) {
  for (auto [number, access] : llvm::enumerate(accesses)) {
    if (access.base != number)
      continue;
    Value dense = b.i32(0);
    for (auto [axis, pitch] : llvm::enumerate(staging.pitches))
      dense =
          b.add(dense, b.mul(emitCoordinate(axis, access.registers[0]), pitch));
    bases[number] =
        b.add(dense, b.mul(b.div(dense, staging.period), staging.padding));
  }
}

namespace {
class StagedMove {
public:
  StagedMove(const Move &move, const Staging &staging, const Tiles &tiles);

  Tiles emit(int64_t roundBytes, bool ordersMemory);

private:
  /// Whether the place of `access` is in this round, if it has one at all.
  Value isInRound(const Access &access, Value place) const;
  bool meetsRound(const Access &access) const {
    return access.high >= first && access.low < first + capacity;
  }
  Value getAddress(size_t tile, Value place) const;
  void write();
  void read();

  const Move &move;
  Emitter &b;
  const Tiles &tiles;
  SmallVector<int64_t> widths;
  Side writes, reads;
  Tiles results;
  DenseSet<int64_t> filled;
  /// The round's window of places, and its memory.
  int64_t first = 0, capacity = 0;
  Value scratch;
};
} // namespace

StagedMove::StagedMove(const Move &move, const Staging &staging,
                       const Tiles &tiles)
    : move(move), b(move.b), tiles(tiles),
      writes(
          staging, staging.writes,
          [&](int64_t reg) { return staging.getWrittenPlaces(move, reg); },
          [&move](unsigned axis, int64_t reg) {
            return move.from.coordinate(axis, reg);
          },
          /*sharesBases=*/true),
      reads(
          staging, staging.reads,
          [&](int64_t reg) { return staging.getReadPlaces(move, reg); },
          [&move](unsigned axis, int64_t reg) {
            return move.emitCoordinate(axis, reg);
          },
          move.isFullyKnown()) {
  for (const Registers &tile : tiles) {
    widths.push_back(b.bytesOf(tile[0].getType()));
    results.emplace_back(move.to.size(), b.zero(tile[0].getType()));
  }
  // A coordinate that is known only at run time may be any of its axis.
  int64_t spread = 0;
  for (auto [axis, pitch] : llvm::enumerate(staging.pitches))
    spread +=
        move.isKnown(axis) ? 0 : (move.from.type.getDimSize(axis) - 1) * pitch;
  int64_t last = staging.pad(move.from.type.getNumElements() - 1);
  if (spread != 0)
    for (Access &access : reads.accesses)
      access.high =
          std::min(last, access.high + staging.pad(spread) + staging.padding);
}

Value StagedMove::isInRound(const Access &access, Value place) const {
  bool isAlways = access.low >= first && access.high < first + capacity;
  return isAlways ? Value() : b.lt(place, capacity);
}

Value StagedMove::getAddress(size_t tile, Value place) const {
  int64_t before = llvm::sum_of(ArrayRef(widths).take_front(tile));
  return b.offsetBytes(scratch,
                       b.add(b.mul(place, widths[tile]), before * capacity));
}

void StagedMove::write() {
  for (const Access &access : writes.accesses) {
    if (!meetsRound(access))
      continue;
    Value place = writes.getPlace(b, access, first);
    b.ifThen(
        b.both(move.from.isReal(access.registers[0]), isInRound(access, place)),
        [&] {
          for (auto [i, tile] : llvm::enumerate(tiles))
            b.store(b.concat(gather(tile, access.registers)),
                    getAddress(i, place), widths[i] * access.registers.size());
        });
  }
}

void StagedMove::read() {
  for (const Access &access : reads.accesses) {
    if (!meetsRound(access))
      continue;
    auto length = static_cast<int64_t>(access.registers.size());
    Value place = reads.getPlace(b, access, first);
    Value inside = isInRound(access, place);
    // A thread with nothing to read may have any place, even a misaligned one.
    if (!access.isTotal)
      place = b.bitAnd(place, -length);
    if (inside || !access.isTotal)
      place = b.min(place, capacity - length);
    Value isNew = filled.insert(access.registers[0]).second ? Value() : inside;
    for (auto [i, result] : llvm::enumerate(results)) {
      Value loaded = b.load(withLength(result[0].getType(), length),
                            getAddress(i, place), widths[i] * length);
      for (auto [reg, value] :
           llvm::zip_equal(access.registers, b.elements(loaded)))
        result[reg] = b.select(isNew, value, result[reg]);
    }
  }
}

Tiles StagedMove::emit(int64_t roundBytes, bool ordersMemory) {
  int64_t low = INT64_MAX, end = 0;
  for (const Access &access : reads.accesses) {
    low = std::min(low, access.low);
    end = std::max<int64_t>(end, access.high + access.registers.size());
  }
  // Windows start and end where no access straddles them.
  low = llvm::alignDown(std::min(low, end), kScratchAlignment);
  int64_t bytesEach = llvm::sum_of(widths);
  int64_t rounds = llvm::divideCeilSigned(
      end - low, static_cast<int64_t>(llvm::alignDown(roundBytes / bytesEach,
                                                      kScratchAlignment)));
  assert(rounds > 0 && "a move that reads nothing needs no staging");
  capacity = llvm::alignTo(llvm::divideCeilSigned(end - low, rounds),
                           kScratchAlignment);
  writes.emitBases(b);
  reads.emitBases(b);
  for (first = low; first < end; first += capacity) {
    if (llvm::none_of(reads.accesses,
                      [&](const Access &access) { return meetsRound(access); }))
      continue;
    scratch = HwScratchOp::create(b, b.pointerType(Space::Workgroup),
                                  capacity * bytesEach);
    b.ifThen(move.from.isOwner(), [&] { write(); });
    if (std::exchange(ordersMemory, false))
      gpu::BarrierOp::create(b);
    else
      HwBarrierOp::create(b);
    read();
  }
  return results;
}

Tiles tile::emitStaged(const Move &move, const Staging &staging,
                       const Tiles &tiles, Operation *op, const Chip &chip,
                       bool ordersMemory) {
  int64_t roundBytes = getRoundBytes(op, chip), bytesEach = 0;
  for (const Registers &tile : tiles)
    bytesEach += move.b.bytesOf(tile[0].getType());
  if (bytesEach * move.from.type.getNumElements() <= roundBytes)
    return StagedMove(move, staging, tiles).emit(roundBytes, ordersMemory);
  // A round of a whole tile needs no test of which places are in its window.
  Tiles results;
  for (const Registers &tile : tiles)
    results.append(StagedMove(move, staging, {tile})
                       .emit(roundBytes, std::exchange(ordersMemory, false)));
  return results;
}
