//===- Memory.h - The simulated address spaces ------------------*- C++ -*-===//
//
// Global addresses are the host's. Workgroup and private addresses have 32
// bits, and are generic once an aperture is added, as on the hardware. Kernels
// never use an address directly: `locate` checks it and finds its bytes. The
// address of a peer's memory names that block, above its 32 bits.
//
// A stray access must not land in a neighbour. Variables lie far apart. The
// caller's arrays may touch, so an address that the translator can trace to one
// array is checked against that array alone.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_CPU_MEMORY_H
#define TILE_LIB_RUNTIME_CPU_MEMORY_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Alignment.h"

#include <optional>
#include <string>
#include <vector>

namespace mlir::tile::cpu {

struct Thread;

/// `Cluster` is the workgroup memory of any block of the cluster.
enum class Space : uint8_t { Generic, Global, Workgroup, Private, Cluster };

/// Both vendors use the same numbers for these.
std::optional<Space> spaceOf(unsigned llvmAddressSpace);
/// What makes an address of `space` generic.
uint64_t apertureOf(Space space);
/// The space that an address of `space` points into. A peer's memory is in
/// `Workgroup` too.
Space resolve(Space space, uint64_t address);
/// What a workgroup address, generic or not, is in the block of rank `rank`.
uint64_t mapToPeer(uint64_t address, uint64_t rank);
/// Whether a workgroup address is in another block than the thread's.
bool isInOtherBlock(Thread &thread, uint64_t address);

/// Host memory that a kernel may use.
struct GlobalRange {
  uint64_t begin, end;
  std::string name;
  /// What the kernel is given. A memref's offset may put this outside.
  uint64_t base;
};

/// The variables of a block or a thread. Their addresses lie far apart, so an
/// overrun hits no neighbour, and are no more aligned than was asked.
struct Variables {
  static constexpr uint64_t kSpacing = 1 << 20;
  /// The local memory of one NVIDIA thread, and more than any block has.
  static constexpr uint64_t kMaxBytes = 512 << 10;

  struct Variable {
    uint64_t address, bytes, offset;
  };
  std::vector<Variable> list;
  std::vector<char> storage;

  /// Returns the new variable's address, unless all would exceed `totalBytes`.
  std::optional<uint64_t> add(uint64_t bytes, llvm::Align align,
                              uint64_t totalBytes = kMaxBytes);
  /// The variable that `address` is in or strayed from, or null.
  const Variable *findNear(uint64_t address) const;
  /// Gives an empty variable its size.
  void grow(size_t index, uint64_t bytes);
  /// Keeps the first `count` variables.
  void truncate(size_t count);
};

struct Access {
  Space space;
  uint64_t bytes;
  llvm::Align align;
  bool atomic = false;
};

/// The bit that marks an address of `width` bits as poison. No valid address
/// has it.
constexpr uint64_t poisonBit(unsigned width) {
  return uint64_t{1} << (width == 64 ? 62 : 31);
}

/// Whether `address` is in an array or just past its end, as `inbounds` asks.
bool isInBounds(Thread &thread, Space space, uint64_t address);

/// The ranges that the thread's current instruction may access.
llvm::ArrayRef<GlobalRange> reachableRanges(const Thread &thread);

/// The bytes at `address`. Fails the launch if the hardware would fault, or if
/// they are outside every array and variable.
char *locate(Thread &thread, const Access &what, uint64_t address);

/// These also tell the race checker. An atomic one is relaxed, at device scope.
const char *load(Thread &thread, const Access &what, uint64_t address);
void store(Thread &thread, const Access &what, uint64_t address,
           const char *bytes);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_RUNTIME_CPU_MEMORY_H
