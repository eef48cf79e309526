//===- Backend.cpp - LLVM's optimiser and code generators -----------------===//

#include "Backend.h"

#include "EarlyStart.h"
#include "mlir/Target/LLVM/NVVM/Utils.h"
#include "mlir/Target/LLVM/ROCDL/Utils.h"
#include "tile/IR/Memory.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::tile;

std::unique_ptr<llvm::TargetMachine>
tile::createTargetMachine(const ModuleTarget &target, Location loc) {
  // LLVM's registry must not be read while another thread adds to it.
  static const bool kOnce = [] {
    NVVM::SerializeGPUModuleBase::init();
    ROCDL::SerializeGPUModuleBase::init();
    return true;
  }();
  (void)kOnce;
  llvm::Triple triple(target.triple);
  std::string error;
  const llvm::Target *backEnd =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!backEnd) {
    emitError(loc, "LLVM has no back end for ") << target.chip << ": " << error;
    return nullptr;
  }
  using Level = llvm::CodeGenOptLevel;
  constexpr Level kLevels[] = {Level::None, Level::Less, Level::Aggressive,
                               Level::Aggressive};
  return std::unique_ptr<llvm::TargetMachine>(backEnd->createTargetMachine(
      triple, target.chip, target.features, {}, llvm::Reloc::PIC_, std::nullopt,
      kLevels[target.optLevel]));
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

void tile::optimize(llvm::Module &module, llvm::TargetMachine &machine,
                    const ModuleTarget &target) {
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
  using Level = llvm::OptimizationLevel;
  const Level levels[] = {Level::O0, Level::O1, Level::O2, Level::O3};
  builder.buildPerModuleDefaultPipeline(levels[target.optLevel])
      .run(module, modules);
}

namespace {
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

ScopedErrorForwarder::ScopedErrorForwarder(llvm::LLVMContext &context,
                                           Locator locate)
    : context(context), previous(context.getDiagnosticHandler()) {
  context.setDiagnosticHandler(std::make_unique<ErrorForwarder>(locate));
}

ScopedErrorForwarder::~ScopedErrorForwarder() {
  context.setDiagnosticHandler(std::move(previous));
}

FailureOr<std::string> tile::runBackend(llvm::Module &module, const Chip &chip,
                                        const ModuleTarget &target,
                                        Output output, Locator locate) {
  Location loc = locate("");
  ScopedErrorForwarder forwarder(module.getContext(), locate);
  static NoStrengthReduction gate;
  module.getContext().setOptPassGate(gate);
  std::unique_ptr<llvm::TargetMachine> machine =
      createTargetMachine(target, loc);
  if (!machine || failed(verifyResolved(module, chip, locate)))
    return failure();
  optimize(module, *machine, target);
  if (output == Output::WaitingPTX)
    awaitEarlierKernels(module);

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
