//===- Libraries.cpp - Linking bitcode libraries --------------------------===//

#include "Libraries.h"

#include "Toolchain.h"
#include "mlir/Dialect/AMDGPU/Utils/Chipset.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace mlir;
using namespace mlir::tile;

/// `entry` is a path, or a resource that holds the file's contents.
static std::unique_ptr<llvm::Module>
readLibrary(Attribute entry, llvm::LLVMContext &context, Locator locate) {
  llvm::SMDiagnostic problem("", llvm::SourceMgr::DK_Error,
                             "it is neither a path nor a resource with data");
  std::unique_ptr<llvm::Module> library;
  if (auto path = dyn_cast<StringAttr>(entry)) {
    library = llvm::getLazyIRFileModule(path.getValue(), problem, context);
  } else if (auto resource = dyn_cast<DenseResourceElementsAttr>(entry)) {
    if (const AsmResourceBlob *blob = resource.getRawHandle().getBlob())
      library = llvm::getLazyIRModule(
          llvm::MemoryBuffer::getMemBufferCopy(
              StringRef(blob->getData().data(), blob->getData().size())),
          problem, context);
  }
  if (!library)
    emitError(locate(""), "cannot read the library ")
        << entry << ": " << problem.getMessage();
  return library;
}

static LogicalResult linkNeededParts(llvm::Module &module,
                                     std::unique_ptr<llvm::Module> library) {
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  auto internalize = [](llvm::Module &linked, const StringSet<> &imported) {
    llvm::internalizeModule(linked, [&](const llvm::GlobalValue &global) {
      return !imported.contains(global.getName());
    });
  };
  return failure(llvm::Linker::linkModules(
      module, std::move(library), llvm::Linker::LinkOnlyNeeded, internalize));
}

static LogicalResult linkMathLibrary(llvm::Module &module, const Chip &chip,
                                     Locator locate) {
  bool isNVIDIA = chip.vendor == Vendor::NVIDIA;
  auto first = llvm::find_if(module, [&](const llvm::Function &function) {
    return function.isDeclaration() && !function.use_empty() &&
           function.getName().starts_with(isNVIDIA ? "__nv_" : "__ocml_");
  });
  if (first == module.end())
    return success();
  Location loc = locate("");
  std::optional<std::string> path = isNVIDIA ? findLibdevice() : findOcml();
  if (!path)
    return emitError(locate(first->getName()), "this needs '")
           << first->getName() << "' from "
           << (isNVIDIA ? "the CUDA Toolkit's libdevice" : "ROCm's ocml")
           << ", which was not found; set "
           << (isNVIDIA ? "CUDA_HOME" : "ROCM_PATH");
  std::unique_ptr<llvm::Module> library = readLibrary(
      StringAttr::get(loc.getContext(), *path), module.getContext(), locate);
  return library ? linkNeededParts(module, std::move(library)) : failure();
}

/// ROCm's libraries read their settings from these variables.
static void defineControlVariables(llvm::Module &module, const Chip &chip,
                                   const ModuleTarget &target) {
  amdgpu::Chipset isa = *amdgpu::Chipset::parse(chip.name);
  auto allows = [&](StringRef flag) {
    return target.hasFlag(flag) || target.hasFlag("fast");
  };
  const std::pair<StringRef, unsigned> settings[] = {
      {"__oclc_ABI_version", getCodeObjectVersion(target)},
      {"__oclc_ISA_version", (1000 * isa.majorVersion) +
                                 (100 * isa.minorVersion) +
                                 isa.steppingVersion},
      {"__oclc_wavefrontsize64", chip.warpSize == 64},
      {"__oclc_daz_opt", allows("daz")},
      {"__oclc_finite_only_opt", allows("finite_only")},
      {"__oclc_unsafe_math_opt", allows("unsafe_math")},
      {"__oclc_correctly_rounded_sqrt32", !allows("unsafe_sqrt")}};
  for (auto [name, value] : settings) {
    llvm::GlobalVariable *variable = module.getGlobalVariable(name);
    if (!variable || !variable->isDeclaration() ||
        !variable->getValueType()->isIntegerTy())
      continue;
    variable->setInitializer(
        llvm::ConstantInt::get(variable->getValueType(), value));
    variable->setConstant(true);
    variable->setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

LogicalResult tile::linkLibraries(llvm::Module &module, const Chip &chip,
                                  const ModuleTarget &target,
                                  Libdevice libdevice, Locator locate) {
  for (Attribute entry :
       target.link ? target.link.getValue() : ArrayRef<Attribute>()) {
    std::unique_ptr<llvm::Module> library =
        readLibrary(entry, module.getContext(), locate);
    if (!library)
      return failure();
    const llvm::Function *probe = library->getFunction("__nv_expf");
    bool isLibdevice = probe && !probe->isDeclaration();
    if ((libdevice == Libdevice::Link || !isLibdevice) &&
        failed(linkNeededParts(module, std::move(library))))
      return failure();
  }
  if (libdevice == Libdevice::Link &&
      failed(linkMathLibrary(module, chip, locate)))
    return failure();
  if (chip.vendor == Vendor::AMD) {
    defineControlVariables(module, chip, target);
    return success();
  }
  if (target.hasFlag("ftz"))
    module.setModuleFlag(llvm::Module::Override, "nvvm-reflect-ftz", 1U);
  return success();
}
