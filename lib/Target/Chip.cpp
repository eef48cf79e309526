//===- Chip.cpp - The table of chips --------------------------------------===//

#include "tile/Target/Chip.h"

using namespace mlir;
using namespace mlir::tile;

constexpr uint32_t kSm75 = Match | VotingBarrier | MemberMasks | VectorLoads |
                           CompareAndSwap16 | AcquiringAtomics | CanonicalNaN |
                           MmaSync8;
constexpr uint32_t kSm80 = kSm75 | IntegerRedux | FloatExtrema | MmaSync16;
constexpr uint32_t kSm90 =
    kSm80 | Clusters | CompareAndSwap128 | Float8OCP | DependentLaunch;
constexpr uint32_t kCDNA =
    RowShuffles | RowBroadcast | LosesWriteBackWait | LaneOffsets | Mfma;
constexpr uint32_t kRDNA = RowShuffles | RowExchange | LaneOffsets;
constexpr unsigned kKiB = 1024;

// PTX 7.4 has the cache hints of non-temporal loads, and 8.6 the one-way
// fences.
// clang-format off
constexpr Chip kChips[] = {
    {"sm_75",   Vendor::NVIDIA, Turing, 32,  48 * kKiB,  64 * kKiB, 74, "+ptx78", kSm75},
    {"sm_80",   Vendor::NVIDIA, Turing, 32,  48 * kKiB, 163 * kKiB, 74, "+ptx78", kSm80},
    {"sm_86",   Vendor::NVIDIA, Turing, 32,  48 * kKiB,  99 * kKiB, 74, "+ptx78", kSm80},
    {"sm_87",   Vendor::NVIDIA, Turing, 32,  48 * kKiB, 163 * kKiB, 74, "+ptx78", kSm80},
    {"sm_89",   Vendor::NVIDIA, Turing, 32,  48 * kKiB,  99 * kKiB, 78, "+ptx78", kSm80 | Float8OCP},
    {"sm_90",   Vendor::NVIDIA, Hopper, 32,  48 * kKiB, 227 * kKiB, 78, "+ptx86", kSm90},
    {"sm_90a",  Vendor::NVIDIA, Hopper, 32,  48 * kKiB, 227 * kKiB, 80, "+ptx86", kSm90 | WarpgroupMma},
    {"sm_100",  Vendor::NVIDIA, Hopper, 32,  48 * kKiB, 227 * kKiB, 86, "+ptx86", kSm90},
    {"sm_100a", Vendor::NVIDIA, Hopper, 32,  48 * kKiB, 227 * kKiB, 86, "+ptx86", kSm90 | FloatRedux},
    {"sm_103",  Vendor::NVIDIA, Hopper, 32,  48 * kKiB, 227 * kKiB, 88, "+ptx88", kSm90},
    {"sm_103a", Vendor::NVIDIA, Hopper, 32,  48 * kKiB, 227 * kKiB, 88, "+ptx88", kSm90 | FloatRedux},
    {"sm_110",  Vendor::NVIDIA, Hopper, 32,  48 * kKiB, 227 * kKiB, 90, "+ptx90", kSm90},
    {"sm_110a", Vendor::NVIDIA, Hopper, 32,  48 * kKiB, 227 * kKiB, 90, "+ptx90", kSm90},
    {"sm_120",  Vendor::NVIDIA, Hopper, 32,  48 * kKiB,  99 * kKiB, 87, "+ptx87", kSm90},
    {"sm_120a", Vendor::NVIDIA, Hopper, 32,  48 * kKiB,  99 * kKiB, 87, "+ptx87", kSm90},
    {"sm_121",  Vendor::NVIDIA, Hopper, 32,  48 * kKiB,  99 * kKiB, 88, "+ptx88", kSm90},
    {"sm_121a", Vendor::NVIDIA, Hopper, 32,  48 * kKiB,  99 * kKiB, 88, "+ptx88", kSm90},
    {"gfx90a",  Vendor::AMD,    CDNA2,  64,  64 * kKiB,  64 * kKiB,  0, "",       kCDNA},
    {"gfx942",  Vendor::AMD,    CDNA3,  64,  64 * kKiB,  64 * kKiB,  0, "",       kCDNA | Float8FNUZ},
    {"gfx950",  Vendor::AMD,    CDNA3,  64, 160 * kKiB, 160 * kKiB,  0, "",       kCDNA | RowSwap | Float8OCP},
    {"gfx1030", Vendor::AMD,    RDNA2,  32,  64 * kKiB,  64 * kKiB,  0, "",       kRDNA},
    {"gfx1100", Vendor::AMD,    RDNA3,  32,  64 * kKiB,  64 * kKiB,  0, "",       kRDNA},
    {"gfx1101", Vendor::AMD,    RDNA3,  32,  64 * kKiB,  64 * kKiB,  0, "",       kRDNA},
    {"gfx1102", Vendor::AMD,    RDNA3,  32,  64 * kKiB,  64 * kKiB,  0, "",       kRDNA},
    {"gfx1150", Vendor::AMD,    RDNA3,  32,  64 * kKiB,  64 * kKiB,  0, "",       kRDNA},
    {"gfx1151", Vendor::AMD,    RDNA3,  32,  64 * kKiB,  64 * kKiB,  0, "",       kRDNA},
    {"gfx1200", Vendor::AMD,    RDNA4,  32,  64 * kKiB,  64 * kKiB,  0, "",       kRDNA | Float8OCP},
    {"gfx1201", Vendor::AMD,    RDNA4,  32,  64 * kKiB,  64 * kKiB,  0, "",       kRDNA | Float8OCP},
};
// clang-format on

StringRef Chip::triple() const {
  return vendor == Vendor::NVIDIA ? "nvptx64-nvidia-cuda" : "amdgcn-amd-amdhsa";
}

unsigned Chip::computeCapability() const {
  unsigned capability = 0;
  if (StringRef number = name; number.consume_front("sm_"))
    number.consumeInteger(10, capability);
  return capability;
}

bool Chip::isArchSpecific() const {
  return vendor == Vendor::NVIDIA && name.ends_with("a");
}

bool Chip::isPortableTo(const Chip &other) const {
  // These are selected only if all targets have them.
  uint32_t needed = features & ~(Float8OCP | Float8FNUZ | WarpgroupMma);
  if (vendor != other.vendor || (needed & ~other.features) != 0)
    return false;
  if (vendor == Vendor::NVIDIA)
    return computeCapability() <= other.computeCapability();
  return family == other.family && workgroupBytes <= other.workgroupBytes;
}

ArrayRef<Chip> tile::allChips() { return kChips; }

const Chip *tile::findChip(StringRef name) {
  const Chip *chip = llvm::find_if(
      kChips, [&](const Chip &chip) { return chip.name == name; });
  return chip == std::end(kChips) ? nullptr : chip;
}

const Chip *tile::findChip(StringRef name, Location loc) {
  if (const Chip *chip = findChip(name))
    return chip;
  InFlightDiagnostic error = emitError(loc)
                             << "unknown chip '" << name << "'; the chips are ";
  llvm::interleaveComma(kChips, error,
                        [&](const Chip &chip) { error << chip.name; });
  return nullptr;
}
