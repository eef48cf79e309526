//===- Targets.cpp - Completing a lowered module's targets ----------------===//

#include "KernelsToLLVM/Targets.h"

#include "KernelsToLLVM/PTXVersion.h"
#include "tile/Target/ModuleTargets.h"
#include "tile/Utils/DynamicMemory.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult choosePTXVersion(ModuleTarget &target, const Chip &chip,
                                      const PTXNeeds &needs) {
  // A version from before the chip cannot be meant as a limit.
  if (unsigned stated = target.getPTXVersion(); stated >= chip.oldestPTX) {
    if (stated >= needs.version)
      return success();
    return emitError(needs.cause->getLoc(), "this needs PTX ")
           << formatPTXVersion(needs.version)
           << ", but the module's target or the driver allows only "
           << formatPTXVersion(stated);
  }
  target.setPTXVersion(needs.hasUnknownCode || target.link
                           ? std::max(getFullPTXVersion(chip), needs.version)
                           : std::max(chip.oldestPTX, needs.version));
  return success();
}

static LogicalResult completeAMDTarget(ModuleTarget &target, const Chip &chip,
                                       Location loc) {
  // Launch extents are read from the hidden arguments of these versions.
  if (target.abi != "500" && target.abi != "600")
    return emitError(loc, "this module's target has abi = \"")
           << target.abi << "\", but kernels need \"500\" or \"600\"";
  bool isWave64 = chip.warpSize == 64;
  auto hasFeature = [&](const Twine &feature) {
    return llvm::is_contained(llvm::split(target.features, ','), feature.str());
  };
  if (target.hasFlag(isWave64 ? "no_wave64" : "wave64") ||
      hasFeature("+wavefrontsize" + Twine(isWave64 ? 32 : 64)) ||
      hasFeature("-wavefrontsize" + Twine(chip.warpSize)))
    return emitError(loc, "this module's target asks for another wave size, "
                          "but kernels for ")
           << chip.name << " are lowered for " << chip.warpSize << " lanes";
  if (!isWave64) {
    NamedAttrList flags(target.flags);
    flags.set("no_wave64", UnitAttr::get(loc.getContext()));
    target.flags = flags.getDictionary(loc.getContext());
  }
  return success();
}

static SmallVector<ModuleTarget, 1> listTargets(gpu::GPUModuleOp module,
                                                const Chip &chip) {
  SmallVector<ModuleTarget, 1> targets;
  if (!module.getTargetsAttr()) {
    targets.emplace_back(chip).optLevel = 3;
    return targets;
  }
  // `resolveChip` has refused every other kind of target.
  for (Attribute attribute : module.getTargetsAttr())
    if (ModuleTarget &target =
            targets.emplace_back(*ModuleTarget::get(attribute));
        target.chip.empty())
      target.chip = chip.name;
  if (llvm::none_of(targets, [&](const ModuleTarget &target) {
        return target.chip == chip.name;
      })) {
    ModuleTarget added = targets.front();
    added.chip = chip.name;
    targets.push_back(added);
  }
  return targets;
}

/// A later chip may have less workgroup memory than the one lowered for.
static LogicalResult verifyDynamicMemory(gpu::GPUModuleOp module,
                                         const Chip &chip) {
  for (Operation &kernel : *module.getBody())
    if (int64_t bytes = getReservedBytes(&kernel);
        bytes > chip.totalWorkgroupBytes)
      return emitError(kernel.getLoc(), "this kernel needs ")
             << bytes << " bytes of workgroup memory, but the module's target "
             << chip.name << " has " << chip.totalWorkgroupBytes;
  return success();
}

LogicalResult tile::attachTargets(gpu::GPUModuleOp module, const Chip &chip) {
  bool isNVIDIA = chip.vendor == Vendor::NVIDIA;
  PTXNeeds needs = isNVIDIA ? findPTXNeeds(module) : PTXNeeds();
  SmallVector<Attribute> attributes;
  for (ModuleTarget &target : listTargets(module, chip)) {
    const Chip &own = *findChip(target.chip);
    if (target.triple != own.triple())
      return emitError(module.getLoc(), "this module's target has the triple ")
             << target.triple << ", but kernels are lowered for "
             << own.triple();
    if (failed(verifyDynamicMemory(module, own)) ||
        failed(isNVIDIA ? choosePTXVersion(target, own, needs)
                        : completeAMDTarget(target, own, module.getLoc())))
      return failure();
    attributes.push_back(target.toAttribute(module.getContext()));
  }
  module.setTargetsAttr(ArrayAttr::get(module.getContext(), attributes));
  return success();
}
