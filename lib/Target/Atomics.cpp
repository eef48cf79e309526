//===- Atomics.cpp - The table of atomic instructions ---------------------===//

#include "tile/Target/Atomics.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
enum Element : uint8_t {
  I32 = 1U << 0,
  I64 = 1U << 1,
  I128 = 1U << 2,
  F16 = 1U << 3,
  BF16 = 1U << 4,
  F32 = 1U << 5,
  F64 = 1U << 6,
};

/// When an AMD instruction on global memory is safe. It does nothing, or is
/// atomic only within the device, on some host and peer memory.
enum Condition : uint8_t { Always, BelowSystemScope, CoarseGrained };

struct Instruction {
  unsigned families;
  Space space;
  unsigned kinds;
  unsigned elements;
  /// The vector lengths, which are powers of two, added up.
  unsigned lengths = 1;
  Condition condition = Always;
  AtomicSupport support = AtomicSupport::Exact;
};
} // namespace

static constexpr unsigned bit(Kind kind) {
  return 1U << static_cast<unsigned>(kind);
}

constexpr unsigned kAdd = bit(Kind::Add), kXchg = bit(Kind::Xchg);
constexpr unsigned kMinMax = bit(Kind::Min) | bit(Kind::Max);
constexpr unsigned kWraps = bit(Kind::Inc) | bit(Kind::Dec);
constexpr unsigned kLogic = kMinMax | bit(Kind::UMin) | bit(Kind::UMax) |
                            bit(Kind::And) | bit(Kind::Or) | bit(Kind::Xor);
constexpr unsigned kNVIDIA = Turing | Hopper;
constexpr unsigned kAMD = CDNA2 | CDNA3 | RDNA2 | RDNA3 | RDNA4;
/// These cannot reach host or peer memory with most atomics.
constexpr unsigned kOlderAMD = CDNA2 | RDNA2 | RDNA3;
constexpr Space kGlobal = Space::Global, kWorkgroup = Space::Workgroup;
/// Stands for both spaces.
constexpr Space kEither = Space::Generic;
constexpr AtomicSupport kFlushing = AtomicSupport::Flushing;

// Float min and max are listed only where they are IEEE's minimumNumber and
// maximumNumber. No chip has an atomic that propagates NaN.
//
// RDNA3's ISA guide says that its f32 add flushes subnormals, and LLVM that it
// does not. Taking it to flush is right either way. RDNA2 has no such add.
// clang-format off
constexpr Instruction kInstructions[] = {
    {kNVIDIA,       kEither,    kAdd | kXchg | kLogic, I32 | I64},
    {kNVIDIA,       kEither,    kWraps,                I32},
    {kNVIDIA,       kEither,    kAdd,                  F16,        1 + 2},
    {kNVIDIA,       kEither,    kAdd,                  F64},
    {kNVIDIA,       kWorkgroup, kAdd,                  F32},
    {kNVIDIA,       kGlobal,    kAdd,                  F32,        1, Always, kFlushing},
    {Hopper,        kEither,    kXchg,                 I128},
    {Hopper,        kEither,    kAdd,                  BF16,       1 + 2},
    {Hopper,        kGlobal,    kAdd,                  F32,        2 + 4, Always, kFlushing},
    {Hopper,        kGlobal,    kAdd | kMinMax,        F16 | BF16, 2 + 4 + 8},

    {kAMD,          kEither,    kAdd | kXchg,          I32 | I64},
    {kAMD,          kWorkgroup, kLogic | kWraps,       I32 | I64},
    {kAMD,          kWorkgroup, kAdd,                  F32},
    {CDNA2 | CDNA3, kWorkgroup, kAdd,                  F64},
    {CDNA3 | RDNA4, kWorkgroup, kAdd,                  F16 | BF16, 2},
    {RDNA4,         kWorkgroup, kMinMax,               F32 | F64},
    {kOlderAMD,     kGlobal,    kLogic | kWraps,       I32 | I64,  1, CoarseGrained},
    {CDNA2 | RDNA3, kGlobal,    kAdd,                  F32,        1, CoarseGrained, kFlushing},
    {CDNA2,         kGlobal,    kAdd,                  F64,        1, CoarseGrained},
    {CDNA2,         kGlobal,    kAdd,                  F16,        2, CoarseGrained},
    {CDNA3 | RDNA4, kGlobal,    kLogic | kWraps,       I32 | I64,  1, BelowSystemScope},
    {CDNA3 | RDNA4, kGlobal,    kAdd,                  F32,        1, BelowSystemScope},
    {CDNA3 | RDNA4, kGlobal,    kAdd,                  F16 | BF16, 2, BelowSystemScope},
    {CDNA3,         kGlobal,    kAdd,                  F64,        1, BelowSystemScope},
    {RDNA4,         kGlobal,    kMinMax,               F32,        1, BelowSystemScope},
};
// clang-format on

static unsigned classify(Type element) {
  if (element.isBF16())
    return BF16;
  bool isFloat = isa<FloatType>(element);
  switch (element.getIntOrFloatBitWidth()) {
  case 16:
    return isFloat ? F16 : 0;
  case 32:
    return isFloat ? F32 : I32;
  case 64:
    return isFloat ? F64 : I64;
  case 128:
    return I128;
  default:
    return 0;
  }
}

static AtomicSupport lookUp(const Chip &chip, const AtomicQuery &query,
                            Space space) {
  auto vector = dyn_cast<VectorType>(query.type);
  int64_t length = vector ? vector.getNumElements() : 1;
  if (query.nan == NanPolicy::Propagate || !llvm::isPowerOf2_64(length))
    return AtomicSupport::None;
  unsigned element = classify(getElementTypeOrSelf(query.type));
  for (const Instruction &row : kInstructions) {
    bool isSafe =
        row.condition == Always || query.coarseGrained ||
        (row.condition == BelowSystemScope && query.scope != Scope::System);
    if (isSafe && (row.families & chip.family) &&
        (row.kinds & bit(query.kind)) && (row.elements & element) &&
        (row.lengths & length) && (row.space == kEither || row.space == space))
      return row.support;
  }
  return AtomicSupport::None;
}

AtomicSupport tile::getAtomicSupport(const Chip &chip,
                                     const AtomicQuery &query) {
  if (query.space != Space::Generic)
    return lookUp(chip, query, query.space);
  return std::min(lookUp(chip, query, kGlobal),
                  lookUp(chip, query, kWorkgroup));
}

bool tile::retriesInWorkgroupMemory(const Chip &chip, Kind kind, Type type) {
  return (chip.vendor == Vendor::NVIDIA && !type.isInteger(32)) ||
         getAtomicSupport(chip, {kind, std::nullopt, type, kWorkgroup,
                                 Scope::Block, false}) == AtomicSupport::None;
}
