//===- Backend.cpp - LLVM's optimiser and code generators -----------------===//

#include "Backend.h"

#include "Toolchain.h"
#include "mlir/Target/LLVM/NVVM/Utils.h"
#include "mlir/Target/LLVM/ROCDL/Utils.h"
#include "tile/IR/Memory.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace mlir;
using namespace mlir::tile;

std::unique_ptr<llvm::TargetMachine> tile::createTargetMachine(const Chip &chip,
                                                               Location loc) {
  // LLVM's registry must not be read while another thread adds to it.
  static const bool kOnce = [] {
    NVVM::SerializeGPUModuleBase::init();
    ROCDL::SerializeGPUModuleBase::init();
    return true;
  }();
  (void)kOnce;
  llvm::Triple triple(chip.triple());
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target) {
    emitError(loc, "LLVM has no back end for ") << chip.name << ": " << error;
    return nullptr;
  }
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, chip.name, chip.targetFeatures, {}, llvm::Reloc::PIC_,
      std::nullopt, llvm::CodeGenOptLevel::Aggressive));
}

static LogicalResult linkLibdevice(llvm::Module &module, Locator locate) {
  auto first = llvm::find_if(module, [](const llvm::Function &function) {
    return function.isDeclaration() && !function.use_empty() &&
           function.getName().starts_with("__nv_");
  });
  if (first == module.end())
    return success();
  std::optional<std::string> path = findLibdevice();
  if (!path)
    return emitError(locate(first->getName()), "this needs '")
           << first->getName()
           << "' from the CUDA Toolkit's libdevice, which was not found; set "
              "CUDA_HOME";
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> library =
      llvm::getLazyIRFileModule(*path, problem, module.getContext());
  if (!library)
    return emitError(locate(""), "cannot read ")
           << *path << ": " << problem.getMessage();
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

static LogicalResult verifyResolved(llvm::Module &module, const Chip &chip,
                                    Locator locate) {
  bool isNVIDIA = chip.vendor == Vendor::NVIDIA;
  for (const llvm::GlobalValue &global : module.global_values()) {
    if (!global.isDeclaration() || global.use_empty())
      continue;
    StringRef name = global.getName();
    bool isSupplied = global.getAddressSpace() == unsigned(Space::Workgroup);
    if (const auto *function = dyn_cast<llvm::Function>(&global))
      isSupplied =
          function->getIntrinsicID()
              ? !function->isTargetIntrinsic() ||
                    name.starts_with(isNVIDIA ? "llvm.nvvm." : "llvm.amdgcn.")
              : isNVIDIA && (name == "vprintf" || name == "__nvvm_reflect");
    if (!isSupplied)
      return emitError(locate(name), "this needs '")
             << name << "', which is not defined for " << chip.name;
  }
  return success();
}

void tile::optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;
  llvm::PipelineTuningOptions tuning;
  tuning.LoopVectorization = false;
  tuning.LoopInterleaving = false;
  llvm::PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);
  builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2)
      .run(module, modules);
}

namespace {
/// Without a handler, LLVM ends the process on an error.
struct ErrorForwarder : llvm::DiagnosticHandler {
  explicit ErrorForwarder(Locator locate) : locate(locate) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo &info) override {
    if (info.getSeverity() != llvm::DS_Error)
      return true;
    std::string text;
    llvm::raw_string_ostream stream(text);
    llvm::DiagnosticPrinterRawOStream printer(stream);
    info.print(printer);
    StringRef message = StringRef(text).trim();
    for (StringRef nowhere : {"<unknown>:0:0: ", "<unknown>:0: "})
      message.consume_front(nowhere);
    StringRef function;
    if (const auto *unsupported =
            dyn_cast<llvm::DiagnosticInfoUnsupported>(&info))
      function = unsupported->getFunction().getName();
    if (const auto *limit = dyn_cast<llvm::DiagnosticInfoResourceLimit>(&info))
      function = limit->getFunction().getName();
    emitError(locate(function), message);
    return true;
  }

  Locator locate;
};

/// LLVM 22's straight-line strength reduction takes time quadratic in a
/// kernel's accesses, whose addresses are mostly constant offsets already.
struct NoStrengthReduction : llvm::OptPassGate {
  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef pass, StringRef) const override {
    return pass != "slsr";
  }
};
} // namespace

FailureOr<std::string> tile::runBackend(llvm::Module &module, const Chip &chip,
                                        llvm::TargetMachine &machine,
                                        Output output, Locator locate) {
  Location loc = locate("");
  module.getContext().setDiagnosticHandler(
      std::make_unique<ErrorForwarder>(locate));
  static NoStrengthReduction gate;
  module.getContext().setOptPassGate(gate);
  if ((chip.vendor == Vendor::NVIDIA &&
       failed(linkLibdevice(module, locate))) ||
      failed(verifyResolved(module, chip, locate)))
    return failure();
  optimize(module, machine);

  SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  if (output == Output::LLVM) {
    stream << module;
  } else {
    llvm::legacy::PassManager passes;
    if (machine.addPassesToEmitFile(passes, stream, nullptr,
                                    output == Output::Object
                                        ? llvm::CodeGenFileType::ObjectFile
                                        : llvm::CodeGenFileType::AssemblyFile))
      return emitError(loc, "LLVM cannot generate code for ") << chip.name;
    passes.run(module);
  }
  if (module.getContext().getDiagHandlerPtr()->HasErrors)
    return failure();
  return code.str().str();
}
