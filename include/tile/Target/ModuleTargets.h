//===- ModuleTargets.h - The targets of a gpu.module ------------*- C++ -*-===//

#ifndef TILE_TARGET_MODULETARGETS_H
#define TILE_TARGET_MODULETARGETS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "tile/Target/Chip.h"

#include <optional>
#include <string>

namespace mlir::tile {

/// The fields of a `#nvvm.target` or a `#rocdl.target`.
struct ModuleTarget {
  /// A target for `chip` with no options.
  explicit ModuleTarget(const Chip &chip)
      : vendor(chip.vendor), triple(chip.triple()), chip(chip.name) {}
  /// Nothing for any other kind of target.
  static std::optional<ModuleTarget> get(Attribute target);
  Attribute toAttribute(MLIRContext *context) const;

  /// Such as 82 for the feature `+ptx82`, or 0 if there is none.
  unsigned getPTXVersion() const;
  void setPTXVersion(unsigned version);
  bool hasFlag(StringRef name) const { return flags && flags.contains(name); }

  Vendor vendor;
  StringRef triple;
  /// Empty for MLIR's default, which is older than every supported chip.
  StringRef chip;
  int optLevel = 2;
  std::string features;
  DictionaryAttr flags;
  ArrayAttr link;
  /// AMD's code object version. ROCm 6.0 reads none after 5.
  StringRef abi = "500";
  bool verifiesOps = true;

private:
  template <typename TargetAttr>
  ModuleTarget(Vendor vendor, TargetAttr target);
};

/// The first PTX version in which sm_89 converts 8-bit floats.
constexpr unsigned kPTXWithFloat8 = 81;

/// The PTX version of `chip.targetFeatures`.
unsigned getFullPTXVersion(const Chip &chip);

/// "8.2" for 82.
std::string formatPTXVersion(unsigned version);

/// The chip that a pass on `op` works for, or null after an error. `option` is
/// the pass's `chip` option. If that is empty, the targets of the `gpu.module`
/// around `op`, or of those in it, decide. One body is compiled for all of a
/// module's targets, so the chip must be portable to each of them. It lacks
/// the features that a target lacks, or that need a newer PTX version than it
/// states.
const Chip *resolveChip(Operation *op, StringRef option);

/// The chip that the targets alone decide on, or null, with no error.
const Chip *inferChip(Operation *op);

} // namespace mlir::tile

#endif // TILE_TARGET_MODULETARGETS_H
