//===- ProgramTarget.cpp - The target options of a program ----------------===//

#include "ProgramTarget.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;

constexpr StringLiteral kPtxasOptions = "ptxas-cmd-options";

static SmallVector<ModuleTarget, 1> getTargets(gpu::GPUModuleOp module) {
  SmallVector<ModuleTarget, 1> targets;
  if (ArrayAttr attributes = module.getTargetsAttr())
    for (Attribute attribute : attributes)
      if (std::optional<ModuleTarget> target = ModuleTarget::get(attribute))
        targets.push_back(*target);
  return targets;
}

/// The targets of `module` whose options apply to `chip`, renamed to it.
static SmallVector<ModuleTarget, 1> findCandidates(gpu::GPUModuleOp module,
                                                   const Chip &chip) {
  SmallVector<ModuleTarget, 1> targets = getTargets(module);
  bool isNamed = llvm::any_of(targets, [&](const ModuleTarget &target) {
    return target.chip == chip.name;
  });
  llvm::erase_if(targets, [&](const ModuleTarget &target) {
    return target.vendor != chip.vendor ||
           (isNamed && target.chip != chip.name);
  });
  for (ModuleTarget &target : targets) {
    // Another chip's wave size says nothing of this one's.
    if (target.flags && !target.chip.empty() && target.chip != chip.name) {
      NamedAttrList flags(target.flags);
      flags.erase("wave64");
      flags.erase("no_wave64");
      target.flags =
          flags.empty() ? nullptr : flags.getDictionary(module.getContext());
    }
    target.chip = chip.name;
  }
  return targets;
}

static bool isKnownFlag(NamedAttribute flag, Vendor vendor) {
  constexpr StringLiteral kForAMD[] = {
      "daz",         "fast",        "finite_only", "no_wave64",
      "unsafe_math", "unsafe_sqrt", "wave64"};
  StringRef name = flag.getName();
  if (vendor == Vendor::AMD)
    return llvm::is_contained(kForAMD, name);
  if (name != kPtxasOptions)
    return name == "fast" || name == "ftz";
  auto words = dyn_cast<ArrayAttr>(flag.getValue());
  return words ? llvm::all_of(words, llvm::IsaPred<StringAttr>)
               : isa<StringAttr>(flag.getValue());
}

static LogicalResult verifyFlags(const ModuleTarget &target, Location loc) {
  if (target.flags)
    for (NamedAttribute flag : target.flags)
      if (!isKnownFlag(flag, target.vendor))
        return emitError(loc, "this module's target has the flag ")
               << flag.getName()
               << ", which is not supported here; lower with the tile-to-nvvm "
                  "or tile-to-rocdl pipeline, and use gpu-module-to-binary";
  return success();
}

/// Modules are compiled as one, but each may bring libraries of its own.
static bool canCompileTogether(const ModuleTarget &a, const ModuleTarget &b) {
  auto getOptions = [](const ModuleTarget &target) {
    return std::tie(target.triple, target.optLevel, target.features,
                    target.flags, target.abi);
  };
  return getOptions(a) == getOptions(b);
}

FailureOr<ModuleTarget> tile::chooseTarget(ModuleOp program, const Chip &chip) {
  std::optional<ModuleTarget> chosen;
  SetVector<Attribute> libraries;
  for (auto module : program.getOps<gpu::GPUModuleOp>()) {
    for (const ModuleTarget &target : findCandidates(module, chip)) {
      if (failed(verifyFlags(target, module.getLoc())))
        return failure();
      if (chosen && !canCompileTogether(*chosen, target))
        return emitError(module.getLoc(), "the options of ")
               << target.toAttribute(program.getContext())
               << " differ from those of "
               << chosen->toAttribute(program.getContext())
               << ", and one program is compiled with one set";
      chosen = target;
      if (target.link)
        libraries.insert_range(target.link);
    }
  }
  ModuleTarget target = chosen.value_or(ModuleTarget(chip));
  if (!libraries.empty())
    target.link = ArrayAttr::get(program.getContext(), libraries.getArrayRef());
  if (target.getPTXVersion() != 0 && target.getPTXVersion() < chip.oldestPTX)
    target.setPTXVersion(0);
  return target;
}

void tile::setTarget(ModuleOp program, const ModuleTarget &target) {
  MLIRContext *context = program.getContext();
  for (auto module : program.getOps<gpu::GPUModuleOp>())
    module.setTargetsAttr(ArrayAttr::get(context, target.toAttribute(context)));
}

unsigned tile::getPTXVersion(ModuleOp program) {
  unsigned version = 0;
  for (auto module : program.getOps<gpu::GPUModuleOp>())
    for (const ModuleTarget &target : getTargets(module))
      version = std::max(version, target.getPTXVersion());
  return version;
}

SmallVector<StringRef> tile::getPtxasOptions(const ModuleTarget &target) {
  SmallVector<StringRef> words;
  if (target.hasFlag(kPtxasOptions))
    target.flags.get(kPtxasOptions).walk([&](StringAttr text) {
      llvm::SplitString(text.getValue(), words);
    });
  return words;
}
