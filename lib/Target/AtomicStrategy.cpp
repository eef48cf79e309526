//===- AtomicStrategy.cpp - How a chip performs an atomic -----------------===//

#include "tile/Target/AtomicStrategy.h"

#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "tile/IR/Clusters.h"

using namespace mlir;
using namespace mlir::tile;

/// On an H200, f32 and f16 maxima of scattered rows ran 5 to 15% faster with
/// this many short swaps in flight than with one of 16 bytes. As many swaps of
/// 16 bytes were up to 24% slower, and short ones one at a time up to 21%.
constexpr size_t kSwapsInFlight = 4;
/// The short swaps that did best there.
constexpr int64_t kShortSwapOf32Bits = 1, kShortSwapOf16Bits = 4;

static unsigned getStoredWidth(Type element, Operation *op) {
  if (element.isIndex())
    return DataLayout::closest(op).getTypeSizeInBits(element);
  return isPointer(element) ? 64
                            : std::max(8U, element.getIntOrFloatBitWidth());
}

/// ptxas completes some updates of workgroup memory with a loop of its own. For
/// these it has none that serves a peer, whose memory it loads and stores.
static bool isAtomicOnPeer(Kind kind, Type type) {
  return kind == Kind::Xchg ||
         (kind == Kind::Add ? !isa<VectorType>(type) : type.isInteger(32));
}

AtomicStrategy::AtomicStrategy(const Chip &chip, const AccessInfo &info,
                               Space space)
    : chip(chip), info(info), space(space),
      kind(info.kind == Kind::Sub ? Kind::Add : info.kind),
      element(info.getElementType()) {
  assert(info.isAtomic() && "a plain access needs no strategy");
  if (kind == Kind::Xchg || !isa<FloatType>(element))
    element = IntegerType::get(element.getContext(),
                               getStoredWidth(element, info.op));
}

AtomicSupport AtomicStrategy::getSupport(Type type,
                                         std::optional<NanPolicy> nan) const {
  AtomicSupport support = getAtomicSupport(
      chip, {kind, nan, type, space, info.scope, info.coarseGrained});
  if (support != AtomicSupport::None && !isAtomicOnPeer(kind, type) &&
      mayReachPeer())
    return AtomicSupport::None;
  return support;
}

bool AtomicStrategy::mayReachPeer() const {
  return chip.has(Clusters) && space == Space::Generic &&
         namesPeer(SymbolTable::getNearestSymbolTable(info.op));
}

AtomicMethod AtomicStrategy::getMethod(int64_t length) const {
  unsigned width = element.getIntOrFloatBitWidth() * length;
  if (info.access == AccessKind::AtomicCAS)
    return length == 1 &&
                   (width >= 32 || (width == 16 && chip.has(CompareAndSwap16)))
               ? AtomicMethod::Native
               : AtomicMethod::Loop;
  if (info.access != AccessKind::AtomicRMW)
    return width <= (chip.has(VectorLoads) ? 128U : 64U) ? AtomicMethod::Native
                                                         : AtomicMethod::Loop;

  AtomicSupport support = getSupport(
      length == 1 ? element : VectorType::get(length, element), info.nan);
  if (support == AtomicSupport::Flushing && !info.mayFlush)
    return AtomicMethod::Guarded;
  if (support != AtomicSupport::None)
    return AtomicMethod::Native;
  auto hasInteger = [&](unsigned bits) {
    return getSupport(IntegerType::get(element.getContext(), bits), {}) !=
           AtomicSupport::None;
  };
  if ((isBitwise(kind) || kind == Kind::Xchg) && hasInteger(width))
    return AtomicMethod::OnBits;
  if (isBitwise(kind) && width < 32 && hasInteger(32))
    return AtomicMethod::OnWord;
  return AtomicMethod::Loop;
}

int64_t AtomicStrategy::choosePieceLength(int64_t limit) const {
  assert(limit >= 1 && "a piece has at least one element");
  if (info.access == AccessKind::AtomicCAS)
    return 1;
  unsigned width = element.getIntOrFloatBitWidth();
  int64_t widest = std::min<int64_t>(llvm::bit_floor<uint64_t>(limit),
                                     8 * kWidestAccess / width);
  for (int64_t length = widest; length >= 1; length /= 2)
    if (getMethod(length) != AtomicMethod::Loop)
      return length;
  unsigned swapWidth =
      chip.has(CompareAndSwap128) && !mayReachPeer() ? 128 : 64;
  return std::min<int64_t>(widest, swapWidth / width);
}

bool AtomicStrategy::retries() const {
  return getMethod(choosePieceLength(kWidestAccess)) == AtomicMethod::Loop;
}

std::optional<int64_t> AtomicStrategy::getShortSwapLength() const {
  // Overlapping takes more instructions, so it stays where it is known to pay.
  if (chip.family != Hopper || space != Space::Global ||
      info.access != AccessKind::AtomicRMW || !retries())
    return std::nullopt;
  switch (element.getIntOrFloatBitWidth()) {
  case 16:
    return kShortSwapOf16Bits;
  case 32:
    return kShortSwapOf32Bits;
  default:
    return std::nullopt;
  }
}

size_t AtomicStrategy::countPiecesInFlight(int64_t length) const {
  return length <= getShortSwapLength().value_or(0) ? kSwapsInFlight : 1;
}

bool AtomicStrategy::hasIntegerExtremum() const {
  unsigned width = element.getIntOrFloatBitWidth();
  return info.isUpdateOnly() && isExtremum(kind) &&
         info.nan == NanPolicy::Ignore && width >= 32 &&
         getSupport(IntegerType::get(element.getContext(), width), {}) !=
             AtomicSupport::None;
}
