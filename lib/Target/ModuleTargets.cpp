//===- ModuleTargets.cpp - The chip that a gpu.module targets -------------===//

#include "tile/Target/ModuleTargets.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

using namespace mlir;
using namespace mlir::tile;

std::optional<Vendor> tile::getTargetVendor(Attribute target) {
  if (isa<NVVM::NVVMTargetAttr>(target))
    return Vendor::NVIDIA;
  if (isa<ROCDL::ROCDLTargetAttr>(target))
    return Vendor::AMD;
  return std::nullopt;
}

template <typename TargetAttr>
static StringRef getStatedChip(TargetAttr target) {
  StringRef byDefault = TargetAttr::get(target.getContext()).getChip();
  return target.getChip() == byDefault ? "" : target.getChip();
}

StringRef tile::getTargetChipName(Attribute target) {
  if (auto nvidia = dyn_cast<NVVM::NVVMTargetAttr>(target))
    return getStatedChip(nvidia);
  if (auto amd = dyn_cast<ROCDL::ROCDLTargetAttr>(target))
    return getStatedChip(amd);
  return "";
}

namespace {
struct ModuleTarget {
  gpu::GPUModuleOp module;
  Attribute attribute;

  const Chip *chip() const { return findChip(getTargetChipName(attribute)); }

  bool accepts(const Chip &lowered) const {
    if (getTargetChipName(attribute).empty())
      return getTargetVendor(attribute) == lowered.vendor;
    return chip() && lowered.isPortableTo(*chip());
  }
};
} // namespace

static SmallVector<ModuleTarget> collectTargets(Operation *op) {
  if (auto around = op->getParentOfType<gpu::GPUModuleOp>())
    op = around;
  SmallVector<ModuleTarget> targets;
  op->walk<WalkOrder::PreOrder>([&](Operation *inner) {
    auto module = dyn_cast<gpu::GPUModuleOp>(inner);
    if (module && module.getTargetsAttr())
      for (Attribute target : module.getTargetsAttr())
        targets.push_back({module, target});
    return isa<ModuleOp>(inner) ? WalkResult::advance() : WalkResult::skip();
  });
  return targets;
}

static const Chip *findCommonChip(ArrayRef<ModuleTarget> targets) {
  for (const ModuleTarget &candidate : targets)
    if (const Chip *chip = candidate.chip();
        chip && llvm::all_of(targets, [&](const ModuleTarget &target) {
          return target.accepts(*chip);
        }))
      return chip;
  return nullptr;
}

const Chip *tile::inferChip(Operation *op) {
  return findCommonChip(collectTargets(op));
}

const Chip *tile::resolveChip(Operation *op, StringRef option) {
  SmallVector<ModuleTarget> targets = collectTargets(op);
  if (option.empty())
    if (const Chip *common = findCommonChip(targets))
      return common;

  // With no option, only the error is left to find.
  StringRef name = option;
  for (const ModuleTarget &target : targets) {
    StringRef stated = getTargetChipName(target.attribute);
    if (!stated.empty() && !findChip(stated, target.module->getLoc()))
      return nullptr;
    if (name.empty())
      name = stated;
  }
  if (name.empty()) {
    emitError(op->getLoc(), "no chip is given; set the 'chip' option, or name "
                            "one in the gpu.module's target");
    return nullptr;
  }
  const Chip *chip = findChip(name, op->getLoc());
  if (!chip)
    return nullptr;
  for (const ModuleTarget &target : targets)
    if (!target.accepts(*chip)) {
      emitError(target.module->getLoc(), "code that is lowered for ")
          << name << " cannot be compiled for this module's target "
          << target.attribute << "; give that target a gpu.module of its own";
      return nullptr;
    }
  return chip;
}
