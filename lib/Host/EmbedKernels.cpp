//===- EmbedKernels.cpp - Kernels as objects in the host's module ---------===//

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "tile/Compiler/Pipelines.h"
#include "tile/Host/Passes.h"
#include "tile/IR/TileDialect.h"
#include "tile/Target/ModuleTargets.h"
#include "tile/Transforms/Launches.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEEMBEDKERNELS
#include "tile/Host/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The launches of each kernel of one `gpu.module`.
using Launches = llvm::MapVector<StringAttr, SmallVector<gpu::LaunchFuncOp>>;

/// Null unless the launch has one, and it is constant.
static DenseI32ArrayAttr getClusterSize(gpu::LaunchFuncOp launch) {
  if (!launch.hasClusterSize())
    return nullptr;
  gpu::KernelDim3 given = launch.getClusterSizeOperandValues();
  auto size = getConstantIntValues({given.x, given.y, given.z});
  return size ? DenseI32ArrayAttr::get(launch.getContext(),
                                       llvm::to_vector_of<int32_t>(*size))
              : nullptr;
}

/// Outlining does this for the sizes of the block and the grid only.
static void stateClusterSizes(gpu::GPUModuleOp module,
                              const Launches &launches) {
  for (const auto &[name, all] : launches) {
    auto kernel = module.lookupSymbol<gpu::GPUFuncOp>(name);
    auto sizes = llvm::map_range(all, getClusterSize);
    if (kernel && !kernel.getKnownClusterSize() && llvm::all_equal(sizes))
      kernel.setKnownClusterSizeAttr(*sizes.begin());
  }
}

static OwningOpRef<ModuleOp> isolate(gpu::GPUModuleOp module) {
  OwningOpRef<ModuleOp> source = ModuleOp::create(module.getLoc());
  if (Attribute layout =
          module->getParentOp()->getAttr(DLTIDialect::kDataLayoutAttrName))
    source.get()->setAttr(DLTIDialect::kDataLayoutAttrName, layout);
  source->push_back(module.clone());
  return source;
}

static LaunchNeeds getLaunchNeeds(const KernelSignature &kernel,
                                  gpu::LaunchFuncOp launch) {
  bool lacksWorkspace =
      launch.getNumKernelOperands() < kernel.argumentTypes.size();
  return {int64_t(kernel.dynamicWorkgroupBytes), kernel.knownClusterSize,
          lacksWorkspace ? kernel.workspace : std::nullopt};
}

static FailureOr<gpu::ObjectAttr>
makeObject(const Program &program, ModuleOp source, StringRef format) {
  Builder b(source);
  Attribute target = ModuleTarget(program.chip()).toAttribute(b.getContext());
  auto make =
      [&](gpu::CompilationTarget kind, const FailureOr<std::string> &code,
          DictionaryAttr properties = nullptr) -> FailureOr<gpu::ObjectAttr> {
    if (failed(code))
      return failure();
    return gpu::ObjectAttr::get(target, kind, b.getStringAttr(*code),
                                properties);
  };
  if (format == "source") {
    std::string bytes;
    llvm::raw_string_ostream stream(bytes);
    // The runtime gets the bytes alone.
    source.setName(program.chip().name);
    if (failed(writeBytecodeToFile(source, stream)))
      return failure();
    return make(gpu::CompilationTarget::Offload, bytes);
  }
  if (format == "bin" ||
      (format.empty() && program.chip().vendor == Vendor::AMD))
    return make(gpu::CompilationTarget::Binary, program.emitBinary());
  // With no level, upstream's runtime has the driver assemble without
  // optimising.
  return make(gpu::CompilationTarget::Assembly, program.emitAssembly(),
              b.getDictionaryAttr({{"O", b.getI32IntegerAttr(3)}}));
}

static LogicalResult embed(gpu::GPUModuleOp module, const Launches &launches,
                           StringRef chipName, StringRef format) {
  const Chip *chip = chipName.empty() ? resolveChip(module, chipName)
                                      : findChip(chipName, module.getLoc());
  if (!chip)
    return failure();
  stateClusterSizes(module, launches);
  OwningOpRef<ModuleOp> source = isolate(module);
  FailureOr<Program> program = Program::lower(*source, *chip);
  if (failed(program))
    return failure();
  OpBuilder b(module);
  for (const KernelSignature &kernel : program->kernels())
    for (gpu::LaunchFuncOp launch :
         launches.lookup(b.getStringAttr(kernel.name)))
      if (failed(supplyLaunch(launch, getLaunchNeeds(kernel, launch))))
        return failure();
  FailureOr<gpu::ObjectAttr> object = makeObject(*program, *source, format);
  if (failed(object))
    return failure();
  // There is one object to select.
  Attribute handler = module.getOffloadingHandlerAttr();
  gpu::BinaryOp::create(
      b, module.getLoc(), module.getName(),
      isa_and_present<gpu::SelectObjectAttr>(handler) ? nullptr : handler,
      ArrayRef<Attribute>(*object));
  module.erase();
  return success();
}

namespace {
struct EmbedKernels : tile::impl::TileEmbedKernelsBase<EmbedKernels> {
  using Base::Base;

  /// A pass may load no dialect, so the passes that it runs may not either.
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    for (Vendor vendor : {Vendor::NVIDIA, Vendor::AMD}) {
      OpPassManager kernels(ModuleOp::getOperationName());
      buildTilePipeline(kernels,
                        *llvm::find_if(allChips(), [&](const Chip &one) {
                          return one.vendor == vendor;
                        }));
      kernels.getDependentDialects(registry);
    }
  }

  void runOnOperation() override {
    ModuleOp root = getOperation();
    if (!llvm::is_contained({"", "isa", "bin", "source"}, StringRef(format))) {
      root.emitError("unknown format '")
          << format << "'; give isa, bin or source";
      return signalPassFailure();
    }
    DenseMap<StringAttr, Launches> launches;
    root.walk([&](gpu::LaunchFuncOp launch) {
      launches[launch.getKernelModuleName()][launch.getKernelName()].push_back(
          launch);
    });
    for (auto module :
         llvm::make_early_inc_range(root.getOps<gpu::GPUModuleOp>()))
      if (failed(embed(module, launches[module.getNameAttr()], chip, format)))
        return signalPassFailure();
  }
};
} // namespace
