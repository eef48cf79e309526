//===- Memory.cpp - The simulated address spaces --------------------------===//

#include "Memory.h"

#include "Races/RaceChecker.h"

using namespace mlir::tile;
using namespace mlir::tile::cpu;
using llvm::Twine;

/// These bits of a workgroup address hold a peer's rank plus one, or else 0.
constexpr unsigned kPeerShift = 32;
constexpr uint64_t kPeerMask = uint64_t{0xFF} << kPeerShift;

std::optional<Space> cpu::spaceOf(unsigned llvmAddressSpace) {
  switch (llvmAddressSpace) {
  case 0:
    return Space::Generic;
  case 1:
  case 4: // Constants.
    return Space::Global;
  case 3:
    return Space::Workgroup;
  case 5:
    return Space::Private;
  case 7:
    return Space::Cluster;
  default:
    return std::nullopt;
  }
}

uint64_t cpu::apertureOf(Space space) {
  // No host address has these top bits.
  if (space == Space::Workgroup || space == Space::Cluster)
    return 0xA3A3'0000'0000'0000;
  return space == Space::Private ? 0xA5A5'0000'0000'0000 : 0;
}

Space cpu::resolve(Space space, uint64_t address) {
  if (space != Space::Generic)
    return space == Space::Cluster ? Space::Workgroup : space;
  for (Space window : {Space::Workgroup, Space::Private})
    if (address - apertureOf(window) <= (kPeerMask | UINT32_MAX))
      return window;
  return Space::Global;
}

uint64_t cpu::mapToPeer(uint64_t address, uint64_t rank) {
  // A rank that does not fit stays out of every cluster's range.
  return (address & ~kPeerMask) | std::min((rank + 1) << kPeerShift, kPeerMask);
}

std::optional<uint64_t> Variables::add(uint64_t bytes, llvm::Align align,
                                       uint64_t totalBytes) {
  uint64_t address = ((list.size() + 1) * kSpacing) + align.value();
  if (bytes > kMaxBytes || storage.size() + bytes > totalBytes ||
      align.value() >= kSpacing / 4 || address >= poisonBit(32))
    return std::nullopt;
  // Storage holds whole words, for atomics on the word around an element.
  uint64_t offset = storage.size() + (address % 4);
  list.push_back({address, bytes, offset});
  storage.resize(llvm::alignTo(offset + bytes, 4));
  return address;
}

void Variables::grow(size_t index, uint64_t bytes) {
  Variable &variable = list[index];
  variable.bytes = bytes;
  variable.offset = storage.size() + (variable.address % 4);
  storage.resize(llvm::alignTo(variable.offset + bytes, 4));
}

void Variables::truncate(size_t count) {
  if (count >= list.size())
    return;
  storage.resize(llvm::alignDown(list[count].offset, 4));
  list.resize(count);
}

static bool covers(uint64_t begin, uint64_t end, const Access &what,
                   uint64_t address) {
  // A narrow atomic is built from one on its aligned word.
  if (what.atomic && what.bytes == 4 && begin != end) {
    begin = llvm::alignDown(begin, 4);
    end = llvm::alignTo(end, 4);
  }
  return address >= begin && address <= end && what.bytes <= end - address;
}

[[noreturn]] static void failOutside(Thread &thread, const Access &what,
                                     uint64_t address, uint64_t begin,
                                     uint64_t end, const Twine &name) {
  thread.fail("access of " + Twine(what.bytes) + " bytes at offset " +
              Twine(int64_t(address - begin)) + " is outside the " +
              Twine(end - begin) + " bytes of " + name);
}

[[noreturn]] static void failAstray(Thread &thread, const Access &what,
                                    uint64_t address, const Twine &space) {
  thread.fail("access of " + Twine(what.bytes) + " bytes at 0x" +
              Twine::utohexstr(address) + " is outside all " + space +
              " memory of the kernel");
}

llvm::ArrayRef<GlobalRange> cpu::reachableRanges(const Thread &thread) {
  const Machine &machine = *thread.machine;
  if (std::optional<unsigned> origin = thread.site->origin)
    if (const GlobalRange *range = machine.origins[*origin])
      return *range;
  return machine.ranges;
}

static char *findGlobal(Thread &thread, const Access &what, uint64_t address) {
  llvm::ArrayRef<GlobalRange> ranges = reachableRanges(thread);
  for (const GlobalRange &range : ranges)
    if (covers(range.begin, range.end, what, address))
      return llvm::bit_cast<char *>(address);

  const GlobalRange *nearest = nullptr;
  uint64_t least = UINT32_MAX;
  for (const GlobalRange &range : ranges) {
    uint64_t distance = address < range.begin
                            ? range.begin - address
                            : address - std::min(address, range.end);
    if (distance < least) {
      least = distance;
      nearest = &range;
    }
  }
  if (!nearest)
    failAstray(thread, what, address, "global");
  failOutside(thread, what, address, nearest->begin, nearest->end,
              nearest->name);
}

const Variables::Variable *Variables::findNear(uint64_t address) const {
  // An address a little before a variable is blamed on that variable.
  uint64_t index = ((address + (kSpacing / 4)) / kSpacing) - 1;
  return index < list.size() ? &list[index] : nullptr;
}

static Variables &variablesOf(Thread &thread, Space space) {
  return space == Space::Workgroup ? thread.block->memory : thread.memory;
}

static Block &findPeer(Thread &thread, uint64_t address) {
  llvm::ArrayRef<Block *> blocks = thread.block->cluster->blocks;
  uint64_t rank = ((address & kPeerMask) >> kPeerShift) - 1;
  if (rank >= blocks.size())
    thread.fail(
        "access to a peer whose rank is not below the cluster's size, " +
        Twine(blocks.size()));
  Block &peer = *blocks[rank];
  if (!peer.hasStarted || !peer.live)
    thread.fail("access to the memory of the peer of rank " + Twine(rank) +
                ", which has " + (peer.live ? "not started" : "exited") +
                "; add a cluster barrier");
  return peer;
}

bool cpu::isInOtherBlock(Thread &thread, uint64_t address) {
  return (address & kPeerMask) && &findPeer(thread, address) != thread.block;
}

static char *findVariable(Thread &thread, const Access &what, uint64_t address,
                          Space space) {
  const char *name = space == Space::Workgroup ? "workgroup" : "private";
  // An access that names the block's own workgroup memory reaches no peer's.
  bool isPeers = space == Space::Workgroup && what.space != Space::Workgroup &&
                 (address & kPeerMask);
  Variables &variables =
      isPeers ? findPeer(thread, address).memory : variablesOf(thread, space);
  if (isPeers)
    address &= ~kPeerMask;
  const Variables::Variable *variable = variables.findNear(address);
  if (!variable)
    failAstray(thread, what, address, name);
  uint64_t begin = variable->address, end = begin + variable->bytes;
  if (!covers(begin, end, what, address))
    failOutside(thread, what, address, begin, end,
                "a " + Twine(name) + " buffer");
  return variables.storage.data() + (variable->offset + address - begin);
}

/// The space that `address` points into, and the address within that space.
static std::pair<Space, uint64_t> removeAperture(Space space,
                                                 uint64_t address) {
  Space resolved = resolve(space, address);
  return {resolved,
          space == Space::Generic ? address - apertureOf(resolved) : address};
}

bool cpu::isInBounds(Thread &thread, Space space, uint64_t address) {
  std::tie(space, address) = removeAperture(space, address);
  if (space == Space::Global)
    return llvm::any_of(reachableRanges(thread), [&](const GlobalRange &range) {
      return address >= std::min(range.begin, range.base) &&
             address <= std::max(range.end, range.base);
    });
  // All blocks have their buffers at the same addresses.
  if (space == Space::Workgroup)
    address &= ~kPeerMask;
  const Variables::Variable *variable =
      variablesOf(thread, space).findNear(address);
  return variable && address - variable->address <= variable->bytes;
}

char *cpu::locate(Thread &thread, const Access &what, uint64_t address) {
  if (!llvm::isAligned(what.align, address))
    thread.fail("misaligned " + Twine(what.atomic ? "atomic" : "access") +
                " of " + Twine(what.bytes) + " bytes: the address is " +
                Twine(address % what.align.value()) + " past a multiple of " +
                Twine(what.align.value()));
  auto [space, local] = removeAperture(what.space, address & ~poisonBit(64));
  bool isPoison = address & poisonBit(64);
  if (space != Space::Global && (local & poisonBit(32))) {
    isPoison = true;
    local &= ~poisonBit(32);
  }
  char *bytes = space == Space::Global
                    ? findGlobal(thread, what, local)
                    : findVariable(thread, what, local, space);
  if (isPoison)
    thread.fail("the address is poison: an offset that is marked 'inbounds' or "
                "'nuw' starts outside the array, or is negative");
  return bytes;
}

const char *cpu::load(Thread &thread, const Access &what, uint64_t address) {
  const char *memory = locate(thread, what, address);
  if (RaceChecker *races = thread.machine->races.get())
    races->access(thread,
                  {what.atomic ? AccessKind::AtomicLoad : AccessKind::Load,
                   resolve(what.space, address), memory, what.bytes});
  return memory;
}

void cpu::store(Thread &thread, const Access &what, uint64_t address,
                const char *bytes) {
  char *memory = locate(thread, what, address);
  if (RaceChecker *races = thread.machine->races.get())
    races->access(thread,
                  {what.atomic ? AccessKind::AtomicStore : AccessKind::Store,
                   resolve(what.space, address), memory, what.bytes, bytes});
  std::memmove(memory, bytes, what.bytes);
  ++thread.machine->version;
}
