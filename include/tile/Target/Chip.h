//===- Chip.h - What each supported chip can do -----------------*- C++ -*-===//

#ifndef TILE_TARGET_CHIP_H
#define TILE_TARGET_CHIP_H

#include "mlir/IR/Diagnostics.h"
#include "mlir/Support/LLVM.h"

#include <cstdint>

namespace mlir::tile {

enum class Vendor : uint8_t { NVIDIA, AMD };

/// One bit for each thing that some chips have and others lack.
enum Feature : uint32_t {
  Clusters = 1U << 0,
  /// A warp-wide reduction of 32-bit integers in one instruction.
  IntegerRedux = 1U << 1,
  /// The same for f32 minimum and maximum.
  FloatRedux = 1U << 2,
  Match = 1U << 3,
  /// A block barrier that also counts or votes.
  VotingBarrier = 1U << 4,
  /// Lanes can read a neighbour in their row of 16 as part of an operation.
  RowShuffles = 1U << 5,
  /// DPP `row_bcast`.
  RowBroadcast = 1U << 6,
  /// DPP `row_xmask`, and `permlanex16`.
  RowExchange = 1U << 7,
  /// `permlane16_swap` and `permlane32_swap`.
  RowSwap = 1U << 8,
  /// Compare-and-swap of 128 bits.
  CompareAndSwap128 = 1U << 9,
  /// Acquiring is part of an atomic instruction, and cheaper than a fence.
  AcquiringAtomics = 1U << 10,
  /// f32 arithmetic gives one NaN, whatever its operands' payloads.
  CanonicalNaN = 1U << 11,
  /// LLVM 22 can lose the wait after a release's cache write-back.
  LosesWriteBackWait = 1U << 12,
  CompareAndSwap16 = 1U << 13,
  /// Atomic loads and stores of vectors of words, up to 16 bytes.
  VectorLoads = 1U << 14,
  /// One instruction for min and max under either NaN policy, up to f32.
  FloatExtrema = 1U << 15,
  /// Warp instructions name the lanes that take part.
  MemberMasks = 1U << 16,
  /// An access adds each lane's 32-bit offset to a base that the warp shares.
  LaneOffsets = 1U << 17,
  /// Converts pairs of f8E4M3FN and f8E5M2.
  Float8OCP = 1U << 18,
  /// Converts pairs of f8E4M3FNUZ and f8E5M2FNUZ.
  Float8FNUZ = 1U << 19,
  /// `mma.sync` of shape m16n8k8, for f16.
  MmaSync8 = 1U << 20,
  /// `mma.sync` of shape m16n8k16, for f16 and bf16.
  MmaSync16 = 1U << 21,
  /// MFMA for f16 and bf16.
  Mfma = 1U << 22,
  /// A kernel may start while the one before it in the stream ends.
  DependentLaunch = 1U << 23,
  /// `wgmma`: four warps multiply factors that lie in workgroup memory.
  WarpgroupMma = 1U << 24,
};

/// Chips of one family have the same atomic instructions.
enum Family : uint8_t {
  Turing = 1U << 0, // and Ampere and Ada
  Hopper = 1U << 1, // and Blackwell
  CDNA2 = 1U << 2,
  CDNA3 = 1U << 3, // and CDNA4
  RDNA2 = 1U << 4,
  RDNA3 = 1U << 5, // and RDNA3.5
  RDNA4 = 1U << 6,
};

struct Chip {
  StringLiteral name;
  Vendor vendor;
  Family family;
  unsigned warpSize;
  /// The statically allocated workgroup memory that one block may have.
  unsigned workgroupBytes;
  /// The same for static and dynamic workgroup memory together.
  unsigned totalWorkgroupBytes;
  /// The oldest PTX version that is emitted for the chip, such as 78 for 7.8.
  /// 0 on AMD.
  unsigned oldestPTX;
  /// LLVM's subtarget features, with a PTX version that has every instruction
  /// that `tile` cannot do without on the chip.
  StringLiteral targetFeatures;
  uint32_t features;

  bool has(Feature feature) const { return (features & feature) != 0; }
  StringRef triple() const;
  /// 90 for sm_90 and sm_90a. 0 on AMD.
  unsigned computeCapability() const;
  /// Whether this is an `a` form, whose PTX runs on no later GPU.
  bool isArchSpecific() const;
  /// Whether IR that was lowered for this chip can be compiled for `other`.
  bool isPortableTo(const Chip &other) const;
};

constexpr unsigned kMaxBlockThreads = 1024;
/// The registers of one multiprocessor.
constexpr int64_t kHopperRegisters = 65536;

ArrayRef<Chip> allChips();

/// Returns the chip called `name`, or null.
const Chip *findChip(StringRef name);

/// The same, but reports an unknown name at `loc` with the known ones.
const Chip *findChip(StringRef name, Location loc);

} // namespace mlir::tile

#endif // TILE_TARGET_CHIP_H
