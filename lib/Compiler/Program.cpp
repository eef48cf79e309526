//===- Program.cpp - Kernels lowered for one chip -------------------------===//

#include "tile/Compiler/Program.h"

#include "Backend.h"
#include "Toolchain.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "tile/Compiler/Pipelines.h"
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

/// PTX allows less in a name than MLIR, and a launch must find the name
/// unchanged.
static bool isPortableName(StringRef name) {
  return !name.empty() && name != "_" && !llvm::isDigit(name[0]) &&
         llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

static LogicalResult collectKernels(ModuleOp module,
                                    std::vector<KernelSignature> &kernels) {
  llvm::StringMap<Location> seen;
  WalkResult result = module.walk([&](gpu::GPUFuncOp function) -> WalkResult {
    if (!function.isKernel())
      return WalkResult::advance();
    if (!isPortableName(function.getName()))
      return function.emitOpError(
          "needs a kernel name of ASCII letters, digits and "
          "underscores that does not start with a digit");
    auto [earlier, isNew] =
        seen.try_emplace(function.getName(), function.getLoc());
    if (!isNew) {
      function.emitOpError("has the name of a kernel in another gpu.module")
              .attachNote(earlier->second)
          << "that kernel is here";
      return WalkResult::interrupt();
    }
    kernels.push_back({function.getName().str(), function.getLoc(),
                       SmallVector<Type>(function.getArgumentTypes()),
                       getSize(function.getKnownBlockSizeAttr()),
                       getSize(function.getKnownGridSizeAttr())});
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

static LogicalResult verifyResolved(LLVM::LLVMFuncOp function, Operation *user,
                                    const Chip &chip, bool simulate) {
  StringRef name = function.getName();
  bool isNVIDIA = chip.vendor == Vendor::NVIDIA;
  // The CUDA driver supplies vprintf.
  if (name.starts_with("llvm.") || (simulate && name == kAssertionHandler) ||
      (isNVIDIA && name == "vprintf"))
    return success();
  if (!isNVIDIA || !name.starts_with("__nv_"))
    return emitError(user->getLoc())
           << "this needs the function '" << name
           << "', which is not defined for " << chip.name;
  if (simulate || findLibdevice())
    return success();
  return emitError(user->getLoc())
         << "this needs '" << name
         << "' from the CUDA Toolkit's libdevice, which "
         << "was not found; set CUDA_HOME";
}

/// Refuses calls that nothing will resolve. If the module has kernels,
/// everything else is theirs alone, and may be inlined, dropped or renamed.
static LogicalResult closeModule(gpu::GPUModuleOp module, const Chip &chip,
                                 bool simulate) {
  auto isKernel = [](Operation *op) {
    return op->hasAttr(gpu::GPUDialect::getKernelFuncAttrName());
  };
  bool hasKernels = llvm::any_of(module.getOps<LLVM::LLVMFuncOp>(), isKernel);
  SymbolTableCollection tables;
  SymbolUserMap users(tables, module);
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (!function.isExternal()) {
      if (hasKernels && !isKernel(function))
        function.setLinkage(LLVM::Linkage::Internal);
    } else if (!users.useEmpty(function) &&
               failed(verifyResolved(function, users.getUsers(function).front(),
                                     chip, simulate))) {
      return failure();
    }
  }
  return success();
}

FailureOr<Program> Program::lower(ModuleOp source, const Chip &chip,
                                  const CompileOptions &options) {
  Program program(chip, options);
  program.lowered = ModuleOp::create(source.getLoc());
  ModuleOp module = *program.lowered;
  SymbolTable names(module);
  source.walk<WalkOrder::PreOrder>([&](gpu::GPUModuleOp kernels) {
    names.insert(kernels->clone());
    return WalkResult::skip();
  });
  if (module.getBody()->empty()) {
    Block *body = source.getBody();
    return emitError(body->empty() ? source.getLoc() : body->front().getLoc(),
                     "there is no gpu.module to compile");
  }
  // Whole-program errors have no better place.
  module->setLoc(module.getBody()->front().getLoc());
  if (failed(collectKernels(module, program.signatures)))
    return failure();

  PassManager manager(source.getContext());
  buildTilePipeline(manager, chip, options);
  if (failed(manager.run(module)))
    return failure();
  for (auto kernels : module.getOps<gpu::GPUModuleOp>())
    if (failed(closeModule(kernels, chip, options.simulate)))
      return failure();
  if (options.simulate) {
    PassManager locations(source.getContext());
    locations.addPass(LLVM::createDIScopeForLLVMFuncOpPass());
    if (failed(locations.run(module)))
      return failure();
  }
  return program;
}

std::unique_ptr<llvm::Module>
Program::translate(llvm::LLVMContext &context) const {
  ModuleOp module = *lowered;
  std::unique_ptr<llvm::TargetMachine> machine =
      createTargetMachine(chip(), module.getLoc());
  if (!machine)
    return nullptr;
  std::unique_ptr<llvm::Module> whole;
  for (auto kernels : module.getOps<gpu::GPUModuleOp>()) {
    std::unique_ptr<llvm::Module> part =
        translateModuleToLLVMIR(kernels, context, kernels.getName());
    if (!part)
      return nullptr;
    part->setTargetTriple(machine->getTargetTriple());
    part->setDataLayout(machine->createDataLayout());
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

static FailureOr<std::string> emit(const Program &program, Output output,
                                   Location loc) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(output != Output::LLVM);
  std::unique_ptr<llvm::Module> module = program.translate(context);
  if (!module)
    return failure();
  return runBackend(*module, program.chip(), output, loc);
}

FailureOr<std::string> Program::emitLLVM() const {
  return emit(*this, Output::LLVM, lowered.get().getLoc());
}

FailureOr<std::string> Program::emitAssembly() const {
  return emit(*this, Output::Assembly, lowered.get().getLoc());
}

FailureOr<std::string> Program::emitBinary() const {
  Location loc = lowered.get().getLoc();
  bool isNVIDIA = chip().vendor == Vendor::NVIDIA;
  FailureOr<std::string> code =
      emit(*this, isNVIDIA ? Output::Assembly : Output::Object, loc);
  if (failed(code))
    return failure();
  return isNVIDIA ? makeCubin(*code, chip(), loc) : makeHsaco(*code, loc);
}
