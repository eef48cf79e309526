//===- Program.cpp - Kernels lowered for one chip -------------------------===//

#include "tile/Compiler/Program.h"

#include "Backend.h"
#include "EarlyStart.h"
#include "LaunchNeeds.h"
#include "Libraries.h"
#include "ProgramParts.h"
#include "ProgramTarget.h"
#include "Recovery.h"
#include "Toolchain.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Conversion/Passes.h"
#include "tile/IR/Promises.h"
#include "tile/Utils/Kernels.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::tile;

/// From the first of the attributes `names` that the kernel has.
static std::optional<std::array<unsigned, 3>>
getKnownSize(Operation *kernel, ArrayRef<StringRef> names) {
  for (StringRef name : names)
    if (auto size = kernel->getAttrOfType<DenseI32ArrayAttr>(name)) {
      std::array<unsigned, 3> extents = {1, 1, 1};
      llvm::copy(size.asArrayRef().take_front(3), extents.begin());
      return extents;
    }
  return std::nullopt;
}

std::vector<std::pair<Operation *, std::string>>
tile::getKernelNames(ModuleOp source) {
  std::vector<std::pair<Operation *, std::string>> kernels;
  llvm::StringSet<> symbols, kernelNames;
  source.walk([&](gpu::GPUModuleOp module) {
    for (auto symbol : module.getOps<SymbolOpInterface>()) {
      symbols.insert(symbol.getName());
      if (isa<gpu::GPUFuncOp, LLVM::LLVMFuncOp>(*symbol) && isKernel(symbol) &&
          !symbol->getRegion(0).empty())
        kernels.emplace_back(symbol, symbol.getName());
    }
  });
  for (auto &[kernel, name] : kernels) {
    if (kernelNames.insert(name).second)
      continue;
    std::string stem = name + "_";
    for (unsigned suffix = 0; !symbols.insert(name).second; ++suffix)
      name = stem + std::to_string(suffix);
  }
  return kernels;
}

/// A launch cannot pass an address for an argument that is copied by value, so
/// its type is that of the copy, as an aggregate.
static SmallVector<Type> getPassedTypes(FunctionOpInterface kernel) {
  SmallVector<Type> types(kernel.getArgumentTypes());
  for (auto [position, type] : llvm::enumerate(types))
    for (StringRef name : {LLVM::LLVMDialect::getByValAttrName(),
                           LLVM::LLVMDialect::getByRefAttrName()})
      if (auto copied = kernel.getArgAttrOfType<TypeAttr>(position, name))
        type = LLVM::LLVMStructType::getLiteral(kernel.getContext(),
                                                copied.getValue());
  return types;
}

/// Gives each kernel in `module` its name in the program.
static LogicalResult collectKernels(ModuleOp module,
                                    std::vector<KernelSignature> &kernels) {
  for (auto &[op, name] : getKernelNames(module)) {
    auto kernel = cast<FunctionOpInterface>(op);
    if (kernel.getName() != name &&
        failed(SymbolTable(kernel->getParentOp()).rename(kernel, name)))
      return kernel.emitOpError("cannot be renamed to ") << name;
    kernels.push_back(
        {name, kernel.getLoc(), getPassedTypes(kernel),
         getKnownSize(kernel, {"known_block_size", "gpu.known_block_size",
                               "nvvm.reqntid", "rocdl.reqd_work_group_size"}),
         getKnownSize(kernel, {"known_grid_size", "gpu.known_grid_size"}),
         static_cast<unsigned>(DataLayout::closest(kernel).getTypeSizeInBits(
             IndexType::get(module.getContext())))});
    // If an earlier run of the passes added a workspace, it is listed already.
    kernel->removeAttr(kWorkspaceAddedAttr);
    for (unsigned position : llvm::seq(kernel.getNumArguments()))
      kernels.back().promises.push_back(
          std::make_shared<Promises>(Promises::of(kernel, position)));
  }
  return success();
}

/// If the module has kernels, its other functions are theirs alone, and may be
/// inlined, dropped or renamed.
static void internalizeFunctions(gpu::GPUModuleOp module) {
  if (llvm::none_of(module.getOps<LLVM::LLVMFuncOp>(), isKernel))
    return;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (!function.isExternal() && !isKernel(function))
      function.setLinkage(LLVM::Linkage::Internal);
}

/// Makes translation keep source locations, as debug locations.
static LogicalResult addDebugScopes(ModuleOp module) {
  PassManager manager(module.getContext());
  manager.enableVerifier(false);
  manager.addPass(LLVM::createDIScopeForLLVMFuncOpPass());
  return manager.run(module);
}

static OwningOpRef<ModuleOp> cloneWithDebugScopes(ModuleOp module) {
  OwningOpRef<ModuleOp> copy = module.clone();
  return succeeded(addDebugScopes(*copy)) ? std::move(copy) : nullptr;
}

static LogicalResult copyKernelModules(ModuleOp source, ModuleOp copy) {
  SymbolTable names(copy);
  source.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa<gpu::GPUModuleOp>(op))
      return WalkResult::advance();
    Operation *kernels = op->clone();
    names.insert(kernels);
    StringRef layout = DLTIDialect::kDataLayoutAttrName;
    for (; op && !kernels->hasAttr(layout); op = op->getParentOp())
      if (Attribute inherited = op->getAttr(layout))
        kernels->setAttr(layout, inherited);
    return WalkResult::skip();
  });
  if (!copy.getBody()->empty())
    return success();
  Block *body = source.getBody();
  return emitError(body->empty() ? source.getLoc() : body->front().getLoc(),
                   "there is no gpu.module to compile");
}

Program::Program(const Chip &chip, const CompileOptions &options)
    : target(&chip), settings(options),
      parts(std::make_shared<ProgramParts>()) {}

LogicalResult Program::prepare(ModuleOp source) {
  lowered = ModuleOp::create(source.getLoc());
  ModuleOp module = *lowered;
  if (failed(verifyPipelineInput(source)) ||
      failed(copyKernelModules(source, module)))
    return failure();
  // Whole-program errors have no better place.
  module->setLoc(module.getBody()->front().getLoc());
  FailureOr<ModuleTarget> chosen = chooseTarget(module, chip());
  if (failed(chosen) || failed(collectKernels(module, signatures)))
    return failure();
  targetOptions = chosen->toAttribute(source.getContext());
  setTarget(module, *chosen);
  if (chip().vendor == Vendor::NVIDIA && !settings.simulate)
    unlowered = module.clone();
  return success();
}

FailureOr<Program> Program::lower(ModuleOp source, const Chip &chip,
                                  const CompileOptions &options) {
  Program program(chip, options);
  if (failed(program.prepare(source)))
    return failure();
  ModuleOp module = *program.lowered;
  PassManager manager(source.getContext());
  // Verifying after every pass takes as long as the passes do.
  manager.enableVerifier(options.simulate);
  buildTilePipeline(manager, chip, options);
  if (failed(manager.run(module)) || failed(verify(module)))
    return failure();
  for (auto kernels : module.getOps<gpu::GPUModuleOp>())
    internalizeFunctions(kernels);
  findLaunchNeeds(module, program.signatures);
  if (options.simulate && failed(addDebugScopes(module)))
    return failure();
  return program;
}

constexpr const char *kLoweredPart = "lowered";

FailureOr<std::string> Program::save() const {
  auto write = [&]() -> FailureOr<std::string> {
    std::string bytecode;
    llvm::raw_string_ostream os(bytecode);
    if (failed(writeBytecodeToFile(*lowered, os)))
      return failure();
    return bytecode;
  };
  if (failed(parts->get(kLoweredPart, write)))
    return failure();
  return parts->serialize();
}

FailureOr<Program> Program::restore(ModuleOp source, const Chip &chip,
                                    const CompileOptions &options,
                                    StringRef saved) {
  Program program(chip, options);
  FailureOr<std::string> bytecode;
  if (succeeded(program.parts->deserialize(saved)))
    bytecode = program.parts->get(kLoweredPart, [] { return failure(); });
  if (failed(bytecode))
    return emitError(source.getLoc(), "these bytes are not a saved program");
  if (failed(program.prepare(source)))
    return failure();
  program.lowered = parseSourceString<ModuleOp>(*bytecode, source.getContext());
  if (!program.lowered)
    return failure();
  findLaunchNeeds(*program.lowered, program.signatures);
  return program;
}

/// Outlining copies the constants that a kernel uses into its module, so two
/// modules may well define the same one.
static LogicalResult separateSymbols(llvm::Module &part,
                                     const llvm::Module &whole,
                                     gpu::GPUModuleOp source) {
  auto isExported = [](const llvm::GlobalValue *global) {
    return global && global->isStrongDefinitionForLinker() &&
           !global->hasLocalLinkage();
  };
  for (llvm::GlobalValue &global : part.global_values()) {
    if (!isExported(&global) ||
        !isExported(whole.getNamedValue(global.getName())))
      continue;
    auto *variable = dyn_cast<llvm::GlobalVariable>(&global);
    if (!variable || !variable->isConstant())
      return source.emitOpError("defines '")
             << global.getName() << "', as another gpu.module does";
    variable->setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  return success();
}

static std::unique_ptr<llvm::Module>
translateAll(ModuleOp module, const Chip &chip, llvm::LLVMContext &context) {
  std::unique_ptr<llvm::Module> whole;
  for (auto kernels : module.getOps<gpu::GPUModuleOp>()) {
    std::unique_ptr<llvm::Module> part =
        translateModuleToLLVMIR(kernels, context, kernels.getName());
    if (!part)
      return nullptr;
    part->setTargetTriple(llvm::Triple(chip.triple()));
    if (!whole)
      whole = std::move(part);
    else if (failed(separateSymbols(*part, *whole, kernels)) ||
             llvm::Linker::linkModules(*whole, std::move(part)))
      return nullptr;
  }
  return whole;
}

/// Only LLVM's IR tells which op became which intrinsic, so this translates
/// again, with debug locations.
static Location locateSymbol(ModuleOp module, const Chip &chip,
                             StringRef name) {
  Location found = module.getLoc();
  if (name.empty())
    return found;
  llvm::LLVMContext context;
  OwningOpRef<ModuleOp> copy = cloneWithDebugScopes(module);
  std::unique_ptr<llvm::Module> translated =
      copy ? translateAll(*copy, chip, context) : nullptr;
  if (!translated)
    return found;
  const llvm::DILocation *use = nullptr;
  // An overloaded intrinsic's name goes on with its types.
  for (const llvm::GlobalValue &global : translated->global_values())
    if (global.getName() == name ||
        global.getName().starts_with((name + ".").str()))
      for (const llvm::User *user : global.users())
        if (const auto *instruction = dyn_cast<llvm::Instruction>(user))
          use = instruction->getDebugLoc().get();
  module.walk([&](Operation *op) {
    auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
    auto symbol = dyn_cast<SymbolOpInterface>(op);
    if (use ? place && place.getLine() == use->getLine() &&
                  place.getColumn() == use->getColumn()
            : symbol && symbol.getName() == name)
      found = op->getLoc();
  });
  return found;
}

static std::unique_ptr<llvm::Module>
translateAndLink(ModuleOp lowered, const Chip &chip, const ModuleTarget &target,
                 Libdevice libdevice, llvm::LLVMContext &context) {
  auto locate = [&](StringRef name) {
    return locateSymbol(lowered, chip, name);
  };
  ScopedErrorForwarder forwarder(context, locate);
  std::unique_ptr<llvm::Module> module = translateAll(lowered, chip, context);
  if (!module ||
      failed(linkLibraries(*module, chip, target, libdevice, locate)))
    return nullptr;
  if (chip.vendor == Vendor::AMD)
    module->setModuleFlag(llvm::Module::Error, "amdhsa_code_object_version",
                          getCodeObjectVersion(target));
  return module;
}

/// `options`, with the PTX version that the pipeline chose for `lowered`.
static ModuleTarget getLoweredTarget(Attribute options, ModuleOp lowered) {
  ModuleTarget target = *ModuleTarget::get(options);
  target.setPTXVersion(getPTXVersion(lowered));
  return target;
}

std::unique_ptr<llvm::Module>
Program::translate(llvm::LLVMContext &context) const {
  return translateAndLink(*lowered, chip(),
                          getLoweredTarget(targetOptions, *lowered),
                          Libdevice::Leave, context);
}

std::unique_ptr<llvm::Module>
Program::translateAndOptimize(llvm::LLVMContext &context) const {
  ModuleTarget options = getLoweredTarget(targetOptions, *lowered);
  std::unique_ptr<llvm::TargetMachine> machine =
      createTargetMachine(options, lowered.get().getLoc());
  OwningOpRef<ModuleOp> copy = cloneWithDebugScopes(*lowered);
  if (!machine || !copy)
    return nullptr;
  std::unique_ptr<llvm::Module> module =
      translateAndLink(*copy, chip(), options, Libdevice::Leave, context);
  if (module)
    optimize(*module, *machine, options);
  return module;
}

static FailureOr<std::string> generate(ModuleOp lowered, const Chip &chip,
                                       const ModuleTarget &target,
                                       Output output) {
  auto locate = [&](StringRef name) {
    return locateSymbol(lowered, chip, name);
  };
  FailureOr<std::string> code;
  std::optional<std::string> reason = catchFatalError([&] {
    llvm::LLVMContext context;
    // LLVM reads a library in text form only if it may keep names.
    context.setDiscardValueNames(output != Output::LLVM && !target.link);
    if (std::unique_ptr<llvm::Module> module =
            translateAndLink(lowered, chip, target, Libdevice::Link, context))
      code = runBackend(*module, chip, target, output, locate);
  });
  if (!reason)
    return code;
  if (StringRef name = *reason;
      name.consume_front("Cannot select: intrinsic %"))
    return emitError(locate(name), "this needs '")
           << name << "', which " << chip.name << " lacks";
  return emitError(locate(StringRef(*reason).rsplit("In function: ").second),
                   "LLVM cannot generate code for ")
         << chip.name << ": " << StringRef(*reason).split('\n').first;
}

/// A program's targets differ only in their version of PTX.
static FailureOr<std::string> emit(ProgramParts &parts, ModuleOp lowered,
                                   const Chip &chip, const ModuleTarget &target,
                                   Output output) {
  std::string name = "output " + std::to_string(static_cast<int>(output)) +
                     ", version " + std::to_string(target.getPTXVersion());
  return parts.get(name,
                   [&] { return generate(lowered, chip, target, output); });
}

FailureOr<std::string> Program::emitLLVM() const {
  return emit(*parts, *lowered, chip(),
              getLoweredTarget(targetOptions, *lowered), Output::LLVM);
}

FailureOr<std::string> Program::emitAssembly() const {
  FailureOr<std::string> code =
      emit(*parts, *lowered, chip(), getLoweredTarget(targetOptions, *lowered),
           Output::Assembly);
  if (failed(code))
    return failure();
  // PTX has no directive for this, and whoever launches the text must know.
  std::string notes;
  for (const KernelSignature &kernel : signatures) {
    if (kernel.dynamicWorkgroupBytes != 0)
      notes += "// Launch " + kernel.name + " with " +
               std::to_string(kernel.dynamicWorkgroupBytes) +
               " bytes of dynamic shared memory, beside any of its own.\n";
    if (kernel.workspace)
      notes += "// The last argument of " + kernel.name + " is " +
               std::to_string(kernel.workspace->fixedBytes) +
               " bytes of zeros, and " +
               std::to_string(kernel.workspace->bytesPerBlock) +
               " more for each block.\n";
  }
  return notes + *code;
}

static FailureOr<DriverPTX> emitForDriver(ProgramParts &parts, ModuleOp lowered,
                                          const Chip &chip,
                                          const ModuleTarget &target,
                                          unsigned newestVersion) {
  bool waits = canStartEarly(chip, newestVersion);
  FailureOr<std::string> text =
      emit(parts, lowered, chip, target,
           waits ? Output::WaitingPTX : Output::Assembly);
  if (failed(text))
    return failure();
  return DriverPTX{*text, waits && !mayLoadBeforeWait(*text)};
}

FailureOr<DriverPTX> Program::emitPTXForDriver(unsigned newestVersion) const {
  Location loc = lowered.get().getLoc();
  if (!unlowered)
    return emitError(loc, "this program is not for an NVIDIA GPU");
  if (newestVersion < chip().oldestPTX)
    return emitError(loc) << chip().name << " needs PTX "
                          << formatPTXVersion(chip().oldestPTX)
                          << ", but the driver reads only "
                          << formatPTXVersion(newestVersion);
  ModuleTarget options = *ModuleTarget::get(targetOptions);
  if (!getPtxasOptions(options).empty())
    return emitError(loc, "this module's target has options for ptxas, but the "
                          "driver assembles the PTX itself; emit a cubin");

  unsigned needed = getPTXVersion(*lowered);
  if (needed > newestVersion) {
    // A target with an older version makes the pipeline avoid what it lacks.
    OwningOpRef<ModuleOp> source = unlowered.get().clone();
    options.setPTXVersion(newestVersion);
    setTarget(*source, options);
    FailureOr<Program> older = lower(*source, chip(), settings);
    if (failed(older))
      return failure();
    return emitForDriver(
        *older->parts, *older->lowered, chip(),
        getLoweredTarget(older->targetOptions, *older->lowered), newestVersion);
  }
  if (options.getPTXVersion() == 0)
    options.setPTXVersion(
        std::clamp(getFullPTXVersion(chip()), needed, newestVersion));
  return emitForDriver(*parts, *lowered, chip(), options, newestVersion);
}

FailureOr<std::string> Program::emitBinary() const {
  Location loc = lowered.get().getLoc();
  ModuleTarget options = getLoweredTarget(targetOptions, *lowered);
  bool isNVIDIA = chip().vendor == Vendor::NVIDIA;
  FailureOr<std::string> code =
      emit(*parts, *lowered, chip(), options,
           isNVIDIA ? Output::Assembly : Output::Object);
  if (failed(code))
    return failure();
  return isNVIDIA ? makeCubin(*code, chip(), getPtxasOptions(options), loc)
                  : makeHsaco(*code, loc);
}
