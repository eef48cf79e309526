//===- Models.h - What the hardware's primitives do -------------*- C++ -*-===//
//
// Models follow the vendors' manuals and know nothing of tile's lowering. A
// finder returns an empty model for what it does not know, or the chip lacks.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_CPU_MODELS_H
#define TILE_LIB_RUNTIME_CPU_MODELS_H

#include "Machine.h"
#include "Number.h"
#include "llvm/IR/Instructions.h"

namespace mlir::tile::cpu {

/// A model whose one result is `read(thread)`.
template <typename Read>
Model reading(Read read) {
  return [read](Thread &thread) { thread.out[0] = read(thread); };
}

// These take each of a call's arguments, but for immediates, in one `in` slot,
// and give each member of its result in one `out` slot.
Model findNVIDIAModel(const llvm::CallInst &call, const Chip &chip);
Model findAMDModel(const llvm::CallInst &call, const Chip &chip);
Model findFloat8Model(const llvm::CallInst &call, const Chip &chip);
Model findLibraryModel(const llvm::CallInst &call, const Chip &chip);
/// PTX's `mapa`, whose operands are an address and a block's rank.
Model findPeerAddressModel(const Chip &chip);

/// For one element of a floating-point instruction, conversion, intrinsic or
/// library call.
Model findMathModel(const llvm::Instruction &instruction, const Chip &chip);

/// One atomic instruction, on a scalar or a vector.
struct Atomic {
  using Bytes = std::array<char, 16>;
  enum Kind : uint8_t { Load, Update, CompareExchange };

  Kind kind = Load;
  /// A store is an exchange.
  llvm::AtomicRMWInst::BinOp operation = llvm::AtomicRMWInst::Xchg;
  Number element = {32};
  Access access = {};
  bool flushesOnGlobal = false;
  bool needsGlobal = false;
  bool givesCanonicalNaN = false;
  /// `onFailure` is for a compare-and-swap that does not write.
  Ordering ordering = {}, onFailure = {};
  /// What an `Update` is to the memory model.
  AccessKind updateKind = AccessKind::AtomicUpdate;

  /// Returns what memory held.
  Bytes perform(Thread &thread, uint64_t address, const Bytes &value,
                const Bytes &expected) const;

private:
  AccessKind kindOfAccess(bool writes) const;
};

/// A model that accesses its first pointer operand or is a fence, and what it
/// does.
struct MemoryModel {
  Model model = nullptr;
  std::optional<Atomic> atomic = std::nullopt;
  SmallVector<Ordering, 1> fences = {};
};

/// For one of LLVM's atomic instructions. The operands are the
/// address, the value and the expected value; the results are the old value
/// and whether it was the expected one.
MemoryModel findAtomicModel(const llvm::Instruction &instruction,
                            const Chip &chip);
/// Takes its operands as the models of calls do.
MemoryModel findInlinePTXModel(const llvm::CallInst &call, const Chip &chip);
/// For the inline PTX of the `tile.hw.mailbox` ops.
MemoryModel findMailboxModel(llvm::StringRef text, const Chip &chip);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_RUNTIME_CPU_MODELS_H
