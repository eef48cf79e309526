//===- AMDModels.cpp - AMDGCN's intrinsics, after the CDNA and RDNA ISAs --===//

#include "Models.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::CallInst;
namespace Intrinsic = llvm::Intrinsic;

/// Source lanes that are no lane: one outside the row or wave, and one that
/// the manual does not name.
static constexpr int kOutOfRange = -1;
static constexpr int kUnspecified = -2;

/// The lane that each lane reads from.
using Sources = std::array<int8_t, 64>;

static unsigned immediate(const CallInst &call, unsigned position) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(position))
      ->getZExtValue();
}

/// An instruction that the lanes of the exec mask execute together.
template <typename Group>
static Model together(Group group) {
  return [group](Thread &thread) { thread.converge(group); };
}

/// The same, where `read(thread, lanes)` gives each lane's result.
template <typename Read>
static Model eachLane(Read read) {
  return together([read](Lanes lanes) {
    for (Thread &thread : lanes)
      thread.out[0] = read(thread, lanes);
  });
}

static bool isCDNA(const Chip &chip) {
  return chip.family == CDNA2 || chip.family == CDNA3;
}

/// The controls that only CDNA has, which cross rows.
static std::optional<int> waveSource(unsigned control, int lane) {
  switch (control) {
  case 0x130: // wave_shl:1
    return lane < 63 ? lane + 1 : kOutOfRange;
  case 0x134: // wave_rol:1
    return (lane + 1) & 63;
  case 0x138: // wave_shr:1
    return lane > 0 ? lane - 1 : kOutOfRange;
  case 0x13C: // wave_ror:1
    return (lane - 1) & 63;
  case 0x142: // row_bcast:15
    return lane >= 16 ? (lane & ~15) - 1 : kUnspecified;
  case 0x143: // row_bcast:31
    return lane >= 32 ? 31 : kUnspecified;
  default:
    return std::nullopt;
  }
}

static std::optional<int> dppSource(unsigned control, int lane,
                                    const Chip &chip) {
  int row = lane & ~15;
  int column = lane & 15;
  int n = int(control & 15);
  if (control <= 0xFF) // quad_perm
    return (lane & ~3) + int(control >> (2 * (lane & 3)) & 3);
  if (control > 0x100 && control <= 0x10F) // row_shl
    return column + n < 16 ? lane + n : kOutOfRange;
  if (control > 0x110 && control <= 0x11F) // row_shr
    return column >= n ? lane - n : kOutOfRange;
  if (control > 0x120 && control <= 0x12F) // row_ror
    return row + ((column - n) & 15);
  if (control == 0x140) // row_mirror
    return lane ^ 15;
  if (control == 0x141) // row_half_mirror
    return lane ^ 7;
  if (control >= 0x150 && control <= 0x15F) // row_share, or row_newbcast
    return row + n;
  if (isCDNA(chip))
    return waveSource(control, lane);
  if (control >= 0x160 && control <= 0x16F) // row_xmask
    return lane ^ n;
  return std::nullopt;
}

/// Operands: the old value, and the source.
static Model updateDPP(const CallInst &call, const Chip &chip) {
  Sources sources = {};
  uint64_t written = 0;
  for (int lane = 0; lane < 64; ++lane) {
    std::optional<int> source = dppSource(immediate(call, 2), lane, chip);
    if (!source)
      return nullptr;
    sources[lane] = int8_t(*source);
    // A bank is the same four lanes of every row.
    if (immediate(call, 3) >> (lane / 16) &
        immediate(call, 4) >> (lane / 4 % 4) & 1)
      written |= uint64_t{1} << lane;
  }
  bool boundControl = immediate(call, 5);
  return eachLane([=](Thread &thread, Lanes lanes) -> uint64_t {
    int8_t source = sources[thread.lane];
    if (!(written & thread.laneBit()))
      return thread.in[0];
    if (source == kUnspecified)
      return thread.machine->junk();
    if (lanes.has(source))
      return lanes[source].in[1];
    return boundControl ? 0 : thread.in[0];
  });
}

/// Operands: the old value, the source, and 16 selectors in two scalars.
static Model permuteRow(const CallInst &call, unsigned otherRow) {
  bool fetchInactive = immediate(call, 4);
  bool boundControl = immediate(call, 5);
  return eachLane([=](Thread &thread, Lanes lanes) -> uint64_t {
    uint64_t selectors = lanes.first().in[2] | lanes.first().in[3] << 32;
    unsigned source = ((thread.lane & ~15) ^ otherRow) +
                      (selectors >> (4 * (thread.lane & 15)) & 15);
    if (lanes.has(source))
      return lanes[source].in[1];
    if (fetchInactive)
      return thread.machine->junk();
    return boundControl ? 0 : thread.in[0];
  });
}

/// Swaps the upper lanes of the first operand with the lower lanes of the
/// second, `distance` apart. The manual leaves inactive partners open.
static Model swapRows(unsigned distance) {
  return together([distance](Lanes lanes) {
    for (Thread &thread : lanes) {
      unsigned partner = thread.lane ^ distance;
      bool upper = thread.lane & distance;
      thread.out[upper] = thread.in[upper];
      thread.out[!upper] = lanes.has(partner) ? lanes[partner].in[upper]
                                              : thread.machine->junk();
    }
  });
}

static Model swizzle(unsigned offset) {
  // The FFT mode is not modelled.
  if (offset >= 0xE000)
    return nullptr;
  Sources sources = {};
  unsigned low = offset & 31;
  unsigned middle = offset >> 5 & 31;
  for (unsigned lane = 0; lane < 64; ++lane) {
    unsigned source = ((lane & low) | middle) ^ (offset >> 10 & 31);
    if (offset >= 0xC000) {
      unsigned rotated = offset & 0x400 ? lane - middle : lane + middle;
      source = (lane & low) | (rotated & ~low);
    } else if (offset >= 0x8000) {
      source = (lane & ~3) + (offset >> (2 * (lane & 3)) & 3);
    }
    sources[lane] = int8_t((lane & 32) | (source & 31));
  }
  return eachLane([sources](Thread &thread, Lanes lanes) {
    int8_t source = sources[thread.lane];
    return lanes.has(source) ? lanes[source].in[0] : 0;
  });
}

/// `v_readlane` ignores the exec mask, so an inactive lane gives whatever its
/// register held.
static Model readLane(const Chip &chip) {
  return together([lanesInWave = chip.warpSize](Lanes lanes) {
    Thread &first = lanes.first();
    if (lanes.where([&](Thread &other) { return other.in[1] != first.in[1]; }))
      first.fail("readlane needs the same lane number in all lanes");
    unsigned source = first.in[1] % lanesInWave;
    lanes.broadcast(lanes.has(source) ? lanes[source].in[0]
                                      : first.machine->junk());
  });
}

/// The hardware counts waves, and would let a wave's inactive lanes slip by.
static void signalBarrier(Thread &thread) {
  thread.converge([](Lanes lanes) {
    Thread &first = lanes.first();
    if (uint64_t missing = first.warp->existing & ~lanes.mask())
      first.fail("some threads never reach this barrier: lane " +
                 llvm::Twine(llvm::countr_zero(missing)) + " is not active");
  });
  thread.arrive({});
}

static Model findCrossLaneModel(const CallInst &call, const Chip &chip) {
  switch (call.getIntrinsicID()) {
  case Intrinsic::amdgcn_ballot:
    if (call.getType()->getIntegerBitWidth() < chip.warpSize)
      return nullptr;
    return together([](Lanes lanes) {
      lanes.broadcast(lanes.where([](Thread &thread) { return thread.in[0]; }));
    });
  case Intrinsic::amdgcn_readfirstlane:
    return together([](Lanes lanes) { lanes.broadcast(lanes.first().in[0]); });
  case Intrinsic::amdgcn_readlane:
    return readLane(chip);
  case Intrinsic::amdgcn_update_dpp:
    return updateDPP(call, chip);
  case Intrinsic::amdgcn_permlane16:
    return isCDNA(chip) ? nullptr : permuteRow(call, 0);
  case Intrinsic::amdgcn_permlanex16:
    return isCDNA(chip) ? nullptr : permuteRow(call, 16);
  case Intrinsic::amdgcn_permlane16_swap:
    return chip.has(RowSwap) ? swapRows(16) : nullptr;
  case Intrinsic::amdgcn_permlane32_swap:
    return chip.has(RowSwap) ? swapRows(32) : nullptr;
  case Intrinsic::amdgcn_ds_swizzle:
    return swizzle(immediate(call, 1));
  case Intrinsic::amdgcn_ds_bpermute:
    // Both `ds` instructions define an inactive lane's value as zero.
    return eachLane([lanesInWave = chip.warpSize](Thread &thread, Lanes lanes) {
      unsigned source = thread.in[0] / 4 % lanesInWave;
      return lanes.has(source) ? lanes[source].in[1] : 0;
    });
  default:
    return nullptr;
  }
}

static Model findSynchronizationModel(const CallInst &call, const Chip &chip) {
  auto namesWorkgroupBarrier = [&] {
    return chip.family == RDNA4 &&
           llvm::cast<llvm::ConstantInt>(call.getArgOperand(0))->isMinusOne();
  };
  switch (call.getIntrinsicID()) {
  case Intrinsic::amdgcn_s_barrier:
    return [](Thread &thread) {
      signalBarrier(thread);
      thread.awaitBarrier();
    };
  case Intrinsic::amdgcn_s_barrier_signal:
    return namesWorkgroupBarrier() ? Model(signalBarrier) : nullptr;
  case Intrinsic::amdgcn_s_barrier_wait:
    return namesWorkgroupBarrier() ? Model(&Thread::awaitBarrier) : nullptr;
  case Intrinsic::amdgcn_wave_barrier:
    return together([](Lanes lanes) { lanes.orderMemory(); });
  // Every access is complete before the next begins.
  case Intrinsic::amdgcn_s_waitcnt:
  case Intrinsic::amdgcn_s_wait_dscnt:
  case Intrinsic::amdgcn_s_wait_loadcnt:
  case Intrinsic::amdgcn_s_wait_storecnt:
  case Intrinsic::amdgcn_s_sleep:
  case Intrinsic::amdgcn_sched_barrier:
    return [](Thread &) {};
  default:
    return nullptr;
  }
}

static Model findLaneModel(const CallInst &call, const Chip &chip) {
  // The three forms of each id are numbered in a row.
  Intrinsic::ID id = call.getIntrinsicID();
  if (unsigned axis = id - Intrinsic::amdgcn_workitem_id_x; axis < 3)
    return reading([=](Thread &thread) { return thread.index[axis]; });
  if (unsigned axis = id - Intrinsic::amdgcn_workgroup_id_x; axis < 3)
    return reading([=](Thread &thread) { return thread.block->index[axis]; });

  switch (id) {
  case Intrinsic::amdgcn_wavefrontsize:
    return reading([size = chip.warpSize](Thread &) { return size; });
  case Intrinsic::amdgcn_mbcnt_lo:
  case Intrinsic::amdgcn_mbcnt_hi:
    return reading(
        [shift = id == Intrinsic::amdgcn_mbcnt_hi ? 32 : 0](Thread &thread) {
          return thread.in[1] +
                 llvm::popcount(thread.in[0] << shift & (thread.laneBit() - 1));
        });
  case Intrinsic::amdgcn_dispatch_ptr:
    return reading([](Thread &thread) {
      return reinterpret_cast<uint64_t>(thread.machine->dispatchPacket.data());
    });
  case Intrinsic::amdgcn_implicitarg_ptr:
    return reading([](Thread &thread) {
      return reinterpret_cast<uint64_t>(thread.machine->hiddenArguments.data());
    });
  case Intrinsic::amdgcn_is_shared:
  case Intrinsic::amdgcn_is_private:
    return reading([space = id == Intrinsic::amdgcn_is_shared
                                ? Space::Workgroup
                                : Space::Private](Thread &thread) {
      return resolve(Space::Generic, thread.in[0]) == space;
    });
  default:
    return nullptr;
  }
}

Model cpu::findAMDModel(const CallInst &call, const Chip &chip) {
  for (auto *find :
       {findLaneModel, findCrossLaneModel, findSynchronizationModel})
    if (Model model = find(call, chip))
      return model;
  return nullptr;
}
