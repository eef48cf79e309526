//===- ChooseStaging.cpp - A layout in workgroup memory without conflicts -===//
//
// Two things are chosen: which axis of the source is contiguous, which decides
// how wide the accesses can be, and where padding goes. Each choice is priced
// by replaying one warp's accesses against the banks. Padding, unlike an XOR
// swizzle, leaves a thread's addresses a constant apart.
//
//===----------------------------------------------------------------------===//

#include "Distribute/Move/Move.h"

#include "Layouts/Costs.h"
#include "Support/AccessShape.h"

using namespace mlir;
using namespace mlir::tile;
using Places = SmallVector<int64_t, 0>;

/// Both vendors serve 32 banks of 4 bytes at once, to at most 32 lanes.
constexpr int64_t kBanks = 32;
/// A thread's later accesses repeat the pattern of its first few.
constexpr size_t kSampledAccesses = 8;

static int64_t getDenseOffset(const Move &move, ArrayRef<int64_t> pitches,
                              Digit::Source source, int64_t index,
                              bool isRead) {
  int64_t sum = 0;
  for (auto [axis, pitch] : llvm::enumerate(pitches))
    if (!isRead || move.isKnown(axis))
      sum += move.from.layout.getOffset(axis, source, index) * pitch;
  return sum;
}

Places Staging::getWrittenPlaces(const Move &move, int64_t reg) const {
  const ThreadShare &from = move.from;
  int64_t offset = getDenseOffset(move, pitches, Digit::Register, reg, false);
  Places places(from.threads, -1);
  for (auto [thread, place] : llvm::enumerate(places))
    if (from.owns(thread, reg))
      place = pad(offset +
                  getDenseOffset(move, pitches, Digit::Thread, thread, false));
  return places;
}

Places Staging::getReadPlaces(const Move &move, int64_t reg) const {
  return llvm::map_to_vector<0>(
      move.movement.getSources(reg), [&](Movement::Source source) -> int64_t {
        if (!source.exists())
          return -1;
        return pad(
            getDenseOffset(move, pitches, Digit::Thread, source.thread, true) +
            getDenseOffset(move, pitches, Digit::Register, source.reg, true));
      });
}

/// Whether, in every thread, `run` reads aligned neighbours or nothing.
static bool isContiguous(const Move &move, const Staging &staging,
                         ArrayRef<int64_t> run) {
  auto length = static_cast<int64_t>(run.size());
  for (auto [coordinates, pitch] :
       llvm::zip_equal(move.runTime, staging.pitches))
    if (!coordinates.empty() &&
        (pitch % length != 0 || !llvm::all_equal(gather(coordinates, run))))
      return false;
  Places firsts = staging.getReadPlaces(move, run[0]);
  if (llvm::any_of(firsts, [&](int64_t first) {
        return first >= 0 && first % length != 0;
      }))
    return false;
  for (int64_t i = 1; i < length; ++i)
    for (auto [first, place] :
         llvm::zip_equal(firsts, staging.getReadPlaces(move, run[i])))
      if (place != (first < 0 ? -1 : first + i))
        return false;
  return true;
}

static SmallVector<RegisterList>
findWidestReads(const Move &move, const Staging &staging, int64_t longest) {
  for (int64_t length = longest; length > 1; length /= 2)
    for (unsigned axis = 0; axis < move.to.layout.getRank(); ++axis) {
      SmallVector<RegisterList> runs = move.to.getRuns(axis, length);
      if (static_cast<int64_t>(runs[0].size()) == length &&
          llvm::all_of(runs, [&](const RegisterList &run) {
            return isContiguous(move, staging, run);
          }))
        return runs;
    }
  return move.to.getRuns(std::nullopt, 1);
}

namespace {
/// Some of the first warp's accesses of one kind, before padding.
struct Sample {
  Sample(ArrayRef<RegisterList> runs, int64_t elementBytes,
         function_ref<Places(int64_t)> getPlaces);

  /// How many times the banks are busy, for all the accesses.
  double countWavefronts(const Staging &staging) const;
  /// The distance between the first two lanes, or 1 if they have none.
  int64_t getLaneStride() const;

  int64_t elementBytes, runBytes;
  size_t accesses;
  SmallVector<Places, kSampledAccesses> lanes;
};
} // namespace

Sample::Sample(ArrayRef<RegisterList> runs, int64_t elementBytes,
               function_ref<Places(int64_t)> getPlaces)
    : elementBytes(elementBytes), runBytes(elementBytes * runs[0].size()),
      accesses(runs.size()) {
  for (const RegisterList &run : runs.take_front(kSampledAccesses))
    lanes.push_back(getPlaces(run[0]));
}

int64_t Sample::getLaneStride() const {
  ArrayRef<int64_t> places = lanes.front();
  return places.size() > 1 && places[0] >= 0 && places[1] > places[0]
             ? places[1] - places[0]
             : 1;
}

double Sample::countWavefronts(const Staging &staging) const {
  // Wide accesses are served to a part of the warp at a time.
  int64_t together = kBanks * kBankBytes / std::max(runBytes, kBankBytes);
  int64_t wavefronts = 0;
  for (ArrayRef<int64_t> places : lanes)
    for (places = places.take_front(kBanks); !places.empty();
         places =
             places.drop_front(std::min<size_t>(together, places.size()))) {
      // Lanes that want the same word share it. A wide access is aligned, so
      // its first word tells all its banks.
      llvm::SmallSetVector<int64_t, kBanks> words;
      for (int64_t place : places.take_front(together))
        if (place >= 0)
          words.insert(staging.pad(place) * elementBytes / kBankBytes);
      std::array<int64_t, kBanks> perBank = {};
      for (int64_t word : words)
        ++perBank[word % kBanks];
      wavefronts += *llvm::max_element(perBank);
    }
  return static_cast<double>(wavefronts * accesses) / lanes.size();
}

/// The best plan in which `innermost` is contiguous.
static Staging planAlong(const Move &move, std::optional<unsigned> innermost,
                         int64_t elementBytes) {
  ArrayRef<int64_t> shape = move.from.type.getShape();
  Staging dense;
  dense.pitches.resize(shape.size(), 1);
  int64_t row = innermost ? shape[*innermost] : 1, size = row;
  for (unsigned axis = shape.size(); axis-- > 0;)
    if (axis != innermost)
      dense.pitches[axis] = std::exchange(size, size * shape[axis]);
  int64_t longest = kWidestAccess / elementBytes;
  dense.writes = move.from.getRuns(innermost, longest);
  dense.reads = findWidestReads(move, dense, longest);

  Sample writes(dense.writes, elementBytes,
                [&](int64_t reg) { return dense.getWrittenPlaces(move, reg); });
  Sample reads(dense.reads, elementBytes,
               [&](int64_t reg) { return dense.getReadPlaces(move, reg); });
  auto price = [&](const Staging &staging) {
    // A shuffle is one wavefront through the same crossbar.
    return kBarrierCost + kAccessCost * (writes.accesses + reads.accesses) +
           kShuffleCost * (writes.countWavefronts(staging) +
                           reads.countWavefronts(staging));
  };
  Staging best = dense, padded;
  best.cost = price(dense);

  // Padding keeps every access aligned, and moves whole words.
  int64_t unit = llvm::divideCeilSigned(
      std::max({writes.runBytes, reads.runBytes, kBankBytes}), elementBytes);
  int64_t allBanks = kBanks * kBankBytes / elementBytes;
  // Lanes come back to the first bank after the odd part of their stride times
  // all the banks: those that are 24 words apart, after 96.
  llvm::SmallSetVector<int64_t, 4> periods;
  periods.insert_range(ArrayRef{row, allBanks});
  for (int64_t stride : {writes.getLaneStride(), reads.getLaneStride()})
    periods.insert((stride >> llvm::countr_zero<uint64_t>(stride)) * allBanks);
  for (padded.padding = unit; padded.padding < allBanks; padded.padding *= 2)
    for (int64_t first : periods)
      for (padded.period = first; padded.period < size; padded.period *= 2) {
        if (padded.period % unit != 0 || padded.period <= padded.padding)
          continue;
        if (double cost = price(padded); cost < best.cost) {
          best.cost = cost;
          best.period = padded.period;
          best.padding = padded.padding;
        }
      }
  return best;
}

Staging Staging::choose(const Move &move, int64_t elementBytes) {
  std::optional<Staging> best;
  for (unsigned axis = move.from.layout.getRank(); axis-- > 0;) {
    if (move.from.type.getDimSize(axis) == 1)
      continue;
    Staging plan = planAlong(move, axis, elementBytes);
    if (!best || plan.cost < best->cost)
      best = std::move(plan);
  }
  return best ? *best : planAlong(move, std::nullopt, elementBytes);
}
