//===- Ordering.h - Orders and scopes of the memory models ------*- C++ -*-===//
//
// What PTX's memory model and LLVM's model for AMDGPU have in common. Models
// describe their accesses and fences in these terms to the race checker.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_CPU_ORDERING_H
#define TILE_LIB_RUNTIME_CPU_ORDERING_H

#include "llvm/ADT/DenseSet.h"

#include <bitset>

namespace llvm {
class Instruction;
} // namespace llvm

namespace mlir::tile::cpu {

/// Each includes those before it. A launch has one device, so `Device` also
/// stands for the system.
enum class Scope : uint8_t { Thread, Warp, Block, Cluster, Device };
constexpr size_t kScopeCount = 5;

/// `seq_cst` counts as both an acquire and a release.
struct Ordering {
  bool acquires = false, releases = false;
  Scope scope = Scope::Device;
  /// AMD's fences can leave out an address space.
  bool ordersGlobal = true, ordersWorkgroup = true;
  /// AMD's `one-as` scopes: an atomic orders only the space that it accesses.
  bool ordersOwnSpaceOnly = false;
};

enum class AccessKind : uint8_t {
  Load,
  Store,
  /// Also a compare-and-swap that fails.
  AtomicLoad,
  AtomicStore,
  /// Reads and writes.
  AtomicUpdate,
  /// PTX's `red`. It continues a release sequence, but does not count as a
  /// read.
  AtomicReduction,
};

constexpr bool isAtomic(AccessKind kind) {
  return kind >= AccessKind::AtomicLoad;
}
constexpr bool isWrite(AccessKind kind) {
  return kind != AccessKind::Load && kind != AccessKind::AtomicLoad;
}
constexpr bool isAtomicRead(AccessKind kind) {
  return kind == AccessKind::AtomicLoad || kind == AccessKind::AtomicUpdate;
}

/// What a kernel's instructions can do. The race checker skips the work that
/// none of them could need.
struct Capabilities {
  void addFence(const Ordering &ordering);
  void addAtomic(const Ordering &ordering, uint64_t bytes);

  /// The scopes at which something acquires or releases.
  std::bitset<kScopeCount> scopes;
  bool hasAcquireFence = false;
  /// The size of the narrowest atomic access, up to a word.
  uint64_t atomicBytes = 4;
  /// Each `Site::origin` through which global memory may be written.
  llvm::DenseSet<unsigned> writtenOrigins;
  bool writesUnknownOrigin = false;
};

/// For one of LLVM's atomic instructions. The second form is what a
/// compare-and-swap does when it fails.
Ordering orderingOf(const llvm::Instruction &atomic);
Ordering failureOrderingOf(const llvm::Instruction &atomic);

/// The ordering of LLVM's `fence`, or of an intrinsic that is one.
std::optional<Ordering> findFence(const llvm::Instruction &instruction);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_RUNTIME_CPU_ORDERING_H
