//===- ModuleTargets.cpp - The targets of a gpu.module --------------------===//

#include "tile/Target/ModuleTargets.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "llvm/ADT/StringExtras.h"

#include <map>
#include <mutex>

using namespace mlir;
using namespace mlir::tile;

constexpr StringLiteral kPTXFeature = "+ptx";

template <typename TargetAttr>
ModuleTarget::ModuleTarget(Vendor vendor, TargetAttr target)
    : vendor(vendor), triple(target.getTriple()), chip(target.getChip()),
      optLevel(target.getO()), features(target.getFeatures()),
      flags(target.getFlags()), link(target.getLink()) {
  if (chip == TargetAttr::get(target.getContext()).getChip())
    chip = "";
}

std::optional<ModuleTarget> ModuleTarget::get(Attribute target) {
  std::optional<ModuleTarget> fields;
  if (auto nvidia = dyn_cast<NVVM::NVVMTargetAttr>(target)) {
    fields = ModuleTarget(Vendor::NVIDIA, nvidia);
    fields->verifiesOps = nvidia.getVerifyTarget();
  } else if (auto amd = dyn_cast<ROCDL::ROCDLTargetAttr>(target)) {
    fields = ModuleTarget(Vendor::AMD, amd);
    fields->abi = amd.getAbi();
  }
  return fields;
}

Attribute ModuleTarget::toAttribute(MLIRContext *context) const {
  if (vendor == Vendor::NVIDIA) {
    context->getOrLoadDialect<NVVM::NVVMDialect>();
    return NVVM::NVVMTargetAttr::get(context, optLevel, triple, chip, features,
                                     flags, link, verifiesOps);
  }
  context->getOrLoadDialect<ROCDL::ROCDLDialect>();
  return ROCDL::ROCDLTargetAttr::get(context, optLevel, triple, chip, features,
                                     abi, flags, link);
}

unsigned ModuleTarget::getPTXVersion() const {
  unsigned newest = 0;
  for (StringRef feature : llvm::split(features, ','))
    if (unsigned version = 0; feature.consume_front(kPTXFeature) &&
                              llvm::to_integer(feature, version, 10))
      newest = std::max(newest, version);
  return newest;
}

void ModuleTarget::setPTXVersion(unsigned version) {
  SmallVector<std::string> kept;
  if (version != 0)
    kept.push_back((kPTXFeature + Twine(version)).str());
  for (StringRef feature : llvm::split(features, ','))
    if (!feature.empty() && !feature.starts_with(kPTXFeature))
      kept.push_back(feature.str());
  features = llvm::join(kept, ",");
}

unsigned tile::getFullPTXVersion(const Chip &chip) {
  ModuleTarget target(chip);
  target.features = chip.targetFeatures;
  return target.getPTXVersion();
}

std::string tile::formatPTXVersion(unsigned version) {
  return (Twine(version / 10) + "." + Twine(version % 10)).str();
}

namespace {
struct AttachedTarget {
  Location loc;
  Attribute attribute;
  std::optional<ModuleTarget> fields;

  StringRef chipName() const { return fields ? fields->chip : ""; }

  bool accepts(const Chip &lowered) const {
    if (chipName().empty())
      return fields && fields->vendor == lowered.vendor;
    const Chip *own = findChip(chipName());
    return own && lowered.isPortableTo(*own);
  }
};
} // namespace

static SmallVector<AttachedTarget, 1> collectTargets(Operation *op) {
  if (auto around = op->getParentOfType<gpu::GPUModuleOp>())
    op = around;
  SmallVector<AttachedTarget, 1> targets;
  op->walk<WalkOrder::PreOrder>([&](Operation *inner) {
    auto module = dyn_cast<gpu::GPUModuleOp>(inner);
    if (module && module.getTargetsAttr())
      for (Attribute target : module.getTargetsAttr())
        targets.push_back({module.getLoc(), target, ModuleTarget::get(target)});
    return isa<ModuleOp>(inner) ? WalkResult::advance() : WalkResult::skip();
  });
  return targets;
}

/// `chip`, less what one of `targets` lacks or its PTX version cannot express.
static const Chip *restrictToTargets(const Chip &chip,
                                     ArrayRef<AttachedTarget> targets) {
  constexpr unsigned kPTXWith128BitAtomics = 84;
  uint32_t features = chip.features;
  for (const AttachedTarget &target : targets) {
    unsigned version = target.fields->getPTXVersion();
    if (version >= chip.oldestPTX && version < kPTXWith128BitAtomics)
      features &= ~CompareAndSwap128;
    if (const Chip *own = findChip(target.chipName());
        own && !own->has(WarpgroupMma))
      features &= ~WarpgroupMma;
  }
  if (features == chip.features)
    return &chip;
  static std::mutex mutex;
  static std::map<std::pair<const Chip *, uint32_t>, Chip> restricted;
  std::scoped_lock lock(mutex);
  auto [entry, isNew] = restricted.try_emplace({&chip, features}, chip);
  if (isNew)
    entry->second.features = features;
  return &entry->second;
}

static const Chip *findCommonChip(ArrayRef<AttachedTarget> targets) {
  for (const AttachedTarget &candidate : targets)
    if (const Chip *chip = findChip(candidate.chipName());
        chip && llvm::all_of(targets, [&](const AttachedTarget &target) {
          return target.accepts(*chip);
        }))
      return restrictToTargets(*chip, targets);
  return nullptr;
}

const Chip *tile::inferChip(Operation *op) {
  return findCommonChip(collectTargets(op));
}

const Chip *tile::resolveChip(Operation *op, StringRef option) {
  SmallVector<AttachedTarget, 1> targets = collectTargets(op);
  if (option.empty())
    if (const Chip *common = findCommonChip(targets))
      return common;

  // With no option, the first chip that is named serves to word the error.
  StringRef name = option;
  for (const AttachedTarget &target : targets) {
    if (!target.chipName().empty() && !findChip(target.chipName(), target.loc))
      return nullptr;
    if (name.empty())
      name = target.chipName();
  }
  if (name.empty()) {
    emitError(op->getLoc(), "no chip is given; set the 'chip' option, or name "
                            "one in the gpu.module's target");
    return nullptr;
  }
  const Chip *chip = findChip(name, op->getLoc());
  if (!chip)
    return nullptr;
  for (const AttachedTarget &target : targets)
    if (!target.accepts(*chip)) {
      emitError(target.loc, "code that is lowered for ")
          << name << " cannot be compiled for this module's target "
          << target.attribute << "; give that target a gpu.module of its own";
      return nullptr;
    }
  return restrictToTargets(*chip, targets);
}
