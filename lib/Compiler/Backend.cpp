//===- Backend.cpp - LLVM's optimiser and code generators -----------------===//

#include "Backend.h"

#include "Toolchain.h"
#include "mlir/Target/LLVM/NVVM/Utils.h"
#include "mlir/Target/LLVM/ROCDL/Utils.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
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

static LogicalResult linkLibdevice(llvm::Module &module, Location loc) {
  std::optional<std::string> path;
  if (llvm::any_of(module, [](const llvm::Function &function) {
        return function.isDeclaration() &&
               function.getName().starts_with("__nv_");
      }))
    path = findLibdevice();
  if (!path)
    return success();
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> library =
      llvm::getLazyIRFileModule(*path, problem, module.getContext());
  if (!library)
    return emitError(loc, "cannot read ")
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

static void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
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
  explicit ErrorForwarder(Location loc) : loc(loc) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo &info) override {
    if (info.getSeverity() != llvm::DS_Error)
      return true;
    std::string text;
    llvm::raw_string_ostream stream(text);
    llvm::DiagnosticPrinterRawOStream printer(stream);
    info.print(printer);
    emitError(loc, text);
    return true;
  }

  Location loc;
};
} // namespace

FailureOr<std::string> tile::runBackend(llvm::Module &module, const Chip &chip,
                                        Output output, Location loc) {
  module.getContext().setDiagnosticHandler(
      std::make_unique<ErrorForwarder>(loc));
  std::unique_ptr<llvm::TargetMachine> machine = createTargetMachine(chip, loc);
  if (!machine || failed(linkLibdevice(module, loc)))
    return failure();
  optimize(module, *machine);

  SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  if (output == Output::LLVM) {
    stream << module;
  } else {
    llvm::legacy::PassManager passes;
    if (machine->addPassesToEmitFile(passes, stream, nullptr,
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
