//===- Chip.cpp - The table of chips --------------------------------------===//

#include "tile/Target/Chip.h"

using namespace mlir;
using namespace mlir::tile;

constexpr uint32_t kSm75 = Match | VotingBarrier | MemberMasks | VectorLoads |
                           CompareAndSwap16 | AcquiringAtomics | CanonicalNaN;
constexpr uint32_t kSm80 = kSm75 | IntegerRedux | FloatExtrema;
constexpr uint32_t kSm90 = kSm80 | Clusters | CompareAndSwap128;
constexpr uint32_t kGfx9 =
    RowShuffles | RowBroadcast | LosesWriteBackWait | LaneOffsets;
constexpr uint32_t kGfx11 = RowShuffles | RowExchange | LaneOffsets;
constexpr unsigned kKiB = 1024;

// PTX 8.6 brings the one-way fences and 128-bit atomics at system scope.
// clang-format off
constexpr Chip kChips[] = {
    {"sm_75",   Vendor::NVIDIA, Turing, 32,  48 * kKiB, "+ptx78", kSm75},
    {"sm_80",   Vendor::NVIDIA, Turing, 32,  48 * kKiB, "+ptx78", kSm80},
    {"sm_86",   Vendor::NVIDIA, Turing, 32,  48 * kKiB, "+ptx78", kSm80},
    {"sm_89",   Vendor::NVIDIA, Turing, 32,  48 * kKiB, "+ptx78", kSm80},
    {"sm_90",   Vendor::NVIDIA, Hopper, 32,  48 * kKiB, "+ptx86", kSm90},
    {"sm_90a",  Vendor::NVIDIA, Hopper, 32,  48 * kKiB, "+ptx86", kSm90},
    {"sm_100",  Vendor::NVIDIA, Hopper, 32,  48 * kKiB, "+ptx86", kSm90},
    {"sm_100a", Vendor::NVIDIA, Hopper, 32,  48 * kKiB, "+ptx86", kSm90 | FloatRedux},
    {"sm_120",  Vendor::NVIDIA, Hopper, 32,  48 * kKiB, "+ptx87", kSm90},
    {"sm_120a", Vendor::NVIDIA, Hopper, 32,  48 * kKiB, "+ptx87", kSm90},
    {"gfx90a",  Vendor::AMD,    CDNA2,  64,  64 * kKiB, "",       kGfx9},
    {"gfx942",  Vendor::AMD,    CDNA3,  64,  64 * kKiB, "",       kGfx9},
    {"gfx950",  Vendor::AMD,    CDNA3,  64, 160 * kKiB, "",       kGfx9 | RowSwap},
    {"gfx1100", Vendor::AMD,    RDNA3,  32,  64 * kKiB, "",       kGfx11},
    {"gfx1201", Vendor::AMD,    RDNA4,  32,  64 * kKiB, "",       kGfx11},
};
// clang-format on

StringRef Chip::triple() const {
  return vendor == Vendor::NVIDIA ? "nvptx64-nvidia-cuda" : "amdgcn-amd-amdhsa";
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
