//===- Exchange.cpp - Moving tiles between layouts ------------------------===//

#include "Distribute/Distribute.h"

#include "Support/AccessShape.h"
#include "Support/PassDialects.h"
#include "Support/TileRules.h"
#include "Support/WorkgroupMemory.h"
#include "tile/Utils/Threads.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;

/// The bytes after which workgroup memory's banks repeat.
constexpr int64_t kBankBytes = 128;

namespace {
/// Lays a tile out in scratch, in row-major order.
class Staging {
public:
  Staging(const ThreadShare &from, const ThreadShare &to, int64_t elementBytes);

  /// Calls `visit` for each run that some thread may hold in [first, end), with
  /// its place counted from `first` and whether this thread's is inside.
  void
  forEachRun(Emitter &b, const ThreadShare &share, int64_t first, int64_t end,
             function_ref<void(ArrayRef<int64_t>, Value, Value)> visit) const;

  SmallVector<int64_t> pitches;
  int64_t size = 1;
  int64_t longestRun;
};
} // namespace

/// Whether neighbouring lanes hold different rows.
static bool runsDownRows(const Layout &layout) {
  return llvm::any_of(layout.getDigits(), [&](Digit digit) {
    return digit.isThread() && digit.stride < 8 &&
           digit.axis + 1 != layout.getRank();
  });
}

Staging::Staging(const ThreadShare &from, const ThreadShare &to,
                 int64_t elementBytes)
    : pitches(from.type.getRank()), longestRun(kWidestAccess / elementBytes) {
  for (int64_t axis = from.type.getRank() - 1; axis >= 0; --axis) {
    // Such rows would all start in one bank.
    if (axis + 2 == from.type.getRank() &&
        size * elementBytes % kBankBytes == 0 &&
        (runsDownRows(from.layout) || runsDownRows(to.layout)))
      size += longestRun;
    pitches[axis] = size;
    size *= from.type.getDimSize(axis);
  }
}

void Staging::forEachRun(
    Emitter &b, const ThreadShare &share, int64_t first, int64_t end,
    function_ref<void(ArrayRef<int64_t>, Value, Value)> visit) const {
  Value start = b.i32(0);
  int64_t lastStart = 0;
  std::optional<unsigned> lastAxis;
  for (auto [axis, pitch] : llvm::enumerate(pitches)) {
    start = b.add(b.mul(share.start(axis), pitch), start);
    lastStart += share.lastStart(axis) * pitch;
    lastAxis = axis;
  }
  for (const RegisterList &run : share.getRuns(lastAxis, longestRun)) {
    int64_t offset = 0;
    for (auto [axis, pitch] : llvm::enumerate(pitches))
      offset += share.offset(axis, run[0]) * pitch;
    if (offset >= end || offset + lastStart < first)
      continue;
    Value place = b.add(start, offset - first);
    Value inside = share.isReal(run[0]);
    if (offset < first || (offset + lastStart >= end && end < size))
      inside = b.both(inside, b.lt(place, end - first));
    visit(run, place, inside);
  }
}

/// Both halves of the scratch fit beside the kernel's own buffers, if any do.
static int64_t getRoundBytes(Operation *op, const Chip &chip) {
  int64_t free =
      countRoomForScratch(op->getParentOfType<FunctionOpInterface>(), chip);
  return std::clamp<int64_t>(free / 2, 1024, 2 * kScratchRoundBytes);
}

Tiles tile::exchange(Emitter &b, Operation *op, const Chip &chip,
                     const Tiles &tiles, const ThreadShare &from,
                     const ThreadShare &to, bool ordersMemory) {
  auto widths =
      llvm::map_to_vector(tiles, [&](const Registers &tile) -> int64_t {
        return b.bytesOf(tile[0].getType());
      });
  Staging staging(from, to, *llvm::max_element(widths));
  int64_t bytesEach = llvm::sum_of(widths);
  int64_t capacity = std::min<int64_t>(
      llvm::alignTo(staging.size, kScratchAlignment),
      llvm::alignDown(getRoundBytes(op, chip) / bytesEach, kScratchAlignment));

  Tiles results = llvm::map_to_vector<2>(tiles, [&](const Registers &tile) {
    return Registers(to.size(), b.zero(tile[0].getType()));
  });
  DenseSet<int64_t> filled;
  for (int64_t first = 0; first < staging.size; first += capacity) {
    Value scratch = HwScratchOp::create(b, b.pointerType(Space::Workgroup),
                                        capacity * bytesEach);
    auto addressOf = [&](size_t tile, Value place) {
      int64_t before = llvm::sum_of(ArrayRef(widths).take_front(tile));
      return b.offsetBytes(
          scratch, b.add(b.mul(place, widths[tile]), before * capacity));
    };
    b.ifThen(from.isOwner(), [&] {
      staging.forEachRun(b, from, first, first + capacity,
                         [&](ArrayRef<int64_t> run, Value place, Value inside) {
                           b.ifThen(inside, [&] {
                             for (auto [i, tile] : llvm::enumerate(tiles))
                               b.store(b.concat(gather(tile, run)),
                                       addressOf(i, place),
                                       widths[i] * run.size());
                           });
                         });
    });
    if (ordersMemory && first == 0)
      gpu::BarrierOp::create(b);
    else
      HwBarrierOp::create(b);
    staging.forEachRun(
        b, to, first, first + capacity,
        [&](ArrayRef<int64_t> run, Value place, Value inside) {
          Value isNew = filled.insert(run[0]).second ? Value() : inside;
          for (auto [i, result] : llvm::enumerate(results)) {
            Value loaded =
                b.load(withLength(result[0].getType(), run.size()),
                       addressOf(i, b.select(inside, place, b.i32(0))),
                       widths[i] * run.size());
            for (auto [reg, value] : llvm::zip_equal(run, b.elements(loaded)))
              result[reg] = b.select(isNew, value, result[reg]);
          }
        });
  }
  return results;
}

/// Whether the ends of warps cut every group of `digit` at the same places.
static bool isCutAlike(Digit digit, int64_t warpSize) {
  int64_t span = digit.stride * digit.extent;
  return digit.stride >= warpSize || warpSize % span == 0 ||
         (span % warpSize == 0 && warpSize % digit.stride == 0);
}

// Groups that are cut differently add in different orders, and a block that
// branched on such a sum would diverge.
Tiles tile::reconcileCopies(Emitter &b, Operation *op, const Chip &chip,
                            unsigned axis, std::optional<Kind> kind,
                            Tiles results) {
  Type type = op->getResultTypes()[0];
  if (kind &&
      (isExtremum(*kind) || !isa<FloatType>(getElementTypeOrSelf(type))))
    return results;
  Type source = op->getOperand(0).getType();
  SmallVector<Digit> digits =
      llvm::filter_to_vector(getLayout(source).getDigits(axis),
                             [](Digit digit) { return digit.isThread(); });
  int64_t threads = *getKnownThreadCount(op);
  if (threads <= chip.warpSize || llvm::all_of(digits, [&](Digit digit) {
        return isCutAlike(digit, chip.warpSize);
      }))
    return results;
  // With one digit, only groups that copy each other hold the same results.
  const Layout &shared = getLayout(digits.size() == 1 ? source : type);
  if (shared.getNumOwners() == threads)
    return results;
  ThreadShare share(b, op, type);
  return exchange(b, op, chip, results, share, share);
}

/// The same elements in other registers, if no thread needs another's.
static std::optional<Registers> rename(const Registers &registers,
                                       const ThreadShare &from,
                                       const ThreadShare &to) {
  auto axes = llvm::seq<unsigned>(from.type.getRank());
  for (int64_t rank = 0; rank < from.threads; ++rank)
    for (unsigned axis : axes)
      if (from.start(axis, rank) != to.start(axis, rank))
        return std::nullopt;
  auto offsetsOf = [&](const ThreadShare &share, int64_t reg) {
    return llvm::map_to_vector(
        axes, [&](unsigned axis) { return share.offset(axis, reg); });
  };
  std::map<SmallVector<int64_t>, Value> held;
  for (auto [reg, value] : llvm::enumerate(registers))
    held[offsetsOf(from, reg)] = value;
  Registers renamed;
  for (int64_t reg = 0; reg < to.size(); ++reg) {
    Value value = held[offsetsOf(to, reg)];
    if (!value && !isFalse(to.isReal(reg)))
      return std::nullopt;
    renamed.push_back(value ? value : registers[0]);
  }
  return renamed;
}

Tiles tile::distribute(Emitter &b, ConvertLayoutOp op,
                       const Distribution &all) {
  ThreadShare from(b, op, op.getValue().getType()), to(b, op, op.getType());
  Registers registers = all.get(op.getValue());
  if (std::optional<Registers> renamed = rename(registers, from, to))
    return {*renamed};
  return exchange(b, op, all.chip, {registers}, from, to);
}
