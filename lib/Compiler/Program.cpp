//===- Program.cpp - Kernels lowered for one chip -------------------------===//

#include "tile/Compiler/Program.h"

#include "Backend.h"
#include "LaunchNeeds.h"
#include "Recovery.h"
#include "Toolchain.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "tile/Compiler/Pipelines.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::tile;

static std::optional<std::array<unsigned, 3>> getSize(DenseI32ArrayAttr size) {
  if (!size)
    return std::nullopt;
  return std::array{static_cast<unsigned>(size[0]),
                    static_cast<unsigned>(size[1]),
                    static_cast<unsigned>(size[2])};
}

static LogicalResult collectKernels(ModuleOp module,
                                    std::vector<KernelSignature> &kernels) {
  llvm::StringMap<Location> seen;
  WalkResult result = module.walk([&](gpu::GPUFuncOp function) -> WalkResult {
    if (!function.isKernel())
      return WalkResult::advance();
    auto [earlier, isNew] =
        seen.try_emplace(function.getName(), function.getLoc());
    if (!isNew) {
      function.emitOpError("has the name of a kernel in another gpu.module")
              .attachNote(earlier->second)
          << "that kernel is here";
      return WalkResult::interrupt();
    }
    kernels.push_back(
        {function.getName().str(), function.getLoc(),
         SmallVector<Type>(function.getArgumentTypes()),
         getSize(function.getKnownBlockSizeAttr()),
         getSize(function.getKnownGridSizeAttr()),
         static_cast<unsigned>(DataLayout::closest(function).getTypeSizeInBits(
             IndexType::get(module.getContext())))});
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

/// If the module has kernels, its other functions are theirs alone, and may be
/// inlined, dropped or renamed.
static void internalizeFunctions(gpu::GPUModuleOp module) {
  auto isKernel = [](Operation *op) {
    return op->hasAttr(gpu::GPUDialect::getKernelFuncAttrName());
  };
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

static LogicalResult copyKernelModules(ModuleOp source, ModuleOp copy) {
  SymbolTable names(copy);
  WalkResult result = source.walk<WalkOrder::PreOrder>([&](Operation *op)
                                                           -> WalkResult {
    if (isa<gpu::LaunchOp>(op))
      return op->emitOpError(
          "must become a gpu.func first; run tile-opt --gpu-kernel-outlining");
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
  if (result.wasInterrupted())
    return failure();
  if (!copy.getBody()->empty())
    return success();
  Block *body = source.getBody();
  return emitError(body->empty() ? source.getLoc() : body->front().getLoc(),
                   "there is no gpu.module to compile");
}

FailureOr<Program> Program::lower(ModuleOp source, const Chip &chip,
                                  const CompileOptions &options) {
  Program program(chip, options);
  program.lowered = ModuleOp::create(source.getLoc());
  ModuleOp module = *program.lowered;
  if (failed(copyKernelModules(source, module)))
    return failure();
  // Whole-program errors have no better place.
  module->setLoc(module.getBody()->front().getLoc());
  if (failed(collectKernels(module, program.signatures)))
    return failure();

  PassManager manager(source.getContext());
  buildTilePipeline(manager, chip, options);
  if (failed(manager.run(module)))
    return failure();
  for (auto kernels : module.getOps<gpu::GPUModuleOp>())
    internalizeFunctions(kernels);
  findLaunchNeeds(module, program.signatures);
  if (options.simulate && failed(addDebugScopes(module)))
    return failure();
  return program;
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
    if (!whole) {
      whole = std::move(part);
      continue;
    }
    for (const llvm::GlobalValue &global : part->global_values())
      if (llvm::GlobalValue *other = whole->getNamedValue(global.getName());
          other && other->isStrongDefinitionForLinker() &&
          !other->hasLocalLinkage() && global.isStrongDefinitionForLinker() &&
          !global.hasLocalLinkage()) {
        kernels.emitOpError("defines '")
            << global.getName() << "', as another gpu.module does";
        return nullptr;
      }
    if (llvm::Linker::linkModules(*whole, std::move(part)))
      return nullptr;
  }
  return whole;
}

std::unique_ptr<llvm::Module>
Program::translate(llvm::LLVMContext &context) const {
  return translateAll(*lowered, chip(), context);
}

static std::unique_ptr<llvm::Module>
translateWithLocations(ModuleOp module, const Chip &chip,
                       llvm::LLVMContext &context) {
  OwningOpRef<ModuleOp> copy = module.clone();
  return succeeded(addDebugScopes(*copy)) ? translateAll(*copy, chip, context)
                                          : nullptr;
}

std::unique_ptr<llvm::Module>
Program::translateAndOptimize(llvm::LLVMContext &context) const {
  std::unique_ptr<llvm::TargetMachine> machine =
      createTargetMachine(chip(), lowered.get().getLoc());
  std::unique_ptr<llvm::Module> module =
      translateWithLocations(*lowered, chip(), context);
  if (!machine || !module)
    return nullptr;
  optimize(*module, *machine);
  return module;
}

/// Only LLVM's IR tells which op became which intrinsic, so this translates
/// again, with debug locations.
static Location locateSymbol(ModuleOp module, const Chip &chip,
                             StringRef name) {
  Location found = module.getLoc();
  if (name.empty())
    return found;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> translated =
      translateWithLocations(module, chip, context);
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

static FailureOr<std::string> emit(ModuleOp lowered, const Chip &chip,
                                   Output output) {
  auto locate = [&](StringRef name) {
    return locateSymbol(lowered, chip, name);
  };
  FailureOr<std::string> code;
  std::optional<std::string> reason = catchFatalError([&] {
    llvm::LLVMContext context;
    context.setDiscardValueNames(output != Output::LLVM);
    std::unique_ptr<llvm::TargetMachine> machine =
        createTargetMachine(chip, lowered.getLoc());
    std::unique_ptr<llvm::Module> module = translateAll(lowered, chip, context);
    if (machine && module)
      code = runBackend(*module, chip, *machine, output, locate);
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

FailureOr<std::string> Program::emitLLVM() const {
  return emit(*lowered, chip(), Output::LLVM);
}

FailureOr<std::string> Program::emitAssembly() const {
  return emit(*lowered, chip(), Output::Assembly);
}

FailureOr<std::string> Program::emitBinary() const {
  Location loc = lowered.get().getLoc();
  bool isNVIDIA = chip().vendor == Vendor::NVIDIA;
  FailureOr<std::string> code =
      emit(*lowered, chip(), isNVIDIA ? Output::Assembly : Output::Object);
  if (failed(code))
    return failure();
  return isNVIDIA ? makeCubin(*code, chip(), loc) : makeHsaco(*code, loc);
}
