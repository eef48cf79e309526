//===- Pipelines.cpp - From tile ops to a vendor's dialects ---------------===//

#include "tile/Compiler/Pipelines.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "tile/Conversion/Passes.h"
#include "tile/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::tile;

/// With no `name`, each module is lowered for the chip of its own targets.
static void buildPipeline(OpPassManager &manager, Vendor vendor,
                          const std::string &name,
                          const CompileOptions &options) {
  manager.addPass(createTileCheckInput());
  OpPassManager &kernels = manager.nest<gpu::GPUModuleOp>();
  kernels.addPass(createConvertTensorToTile());
  kernels.addPass(createTileLowerMappedLoops());
  kernels.addPass(createTilePrepareClusters({name}));
  kernels.addPass(createConvertGPUToTile({name}));
  kernels.addPass(createTileDeclareWorkgroupBuffers({/*defer=*/true}));
  kernels.addPass(createTileInlineFunctions());
  kernels.addPass(
      createTileExpandGridOps({options.barePointers, options.simulate}));
  kernels.addPass(createTileRecognizeKinds());
  kernels.addPass(createTileSinkUnitAxes());
  kernels.addPass(createTileRecognizeWindows());
  kernels.addPass(createTileNarrowChoices());
  kernels.addPass(createTileMergeTickets({name}));
  kernels.addPass(createTileSplitLargeTiles({name}));
  kernels.addPass(createTileInferLayouts({name}));
  kernels.addPass(createTileStageFactors({name}));
  kernels.addPass(createTilePlaceBarriers({name}));
  kernels.addPass(createTileDistribute({name, options.simulate}));
  kernels.addPass(createTilePlanTraffic({name}));
  kernels.addPass(createTilePrivatize({name}));
  if (options.simulate)
    kernels.addPass(createTileCheckPromises({name}));
  kernels.addPass(createTileLegalize({name, options.barePointers}));
  kernels.addPass(createTileAllocateScratch({name, options.simulate}));
  kernels.addPass(createTileExpandMath({name}));
  kernels.addPass(createTileExpandUpstreamOps({name}));
  kernels.addPass(createCSEPass());
  kernels.addPass(createTileShareDivisors());
  kernels.addPass(createTileFlattenControlFlow());
  kernels.addPass(vendor == Vendor::NVIDIA ? createConvertTileToNVVM({name})
                                           : createConvertTileToROCDL({name}));
  kernels.addPass(createConvertKernelsToLLVM(
      {name, options.barePointers,
       options.simulate ? kAssertionHandler.str() : ""}));
  manager.addPass(createTileUpdateLaunches());
}

void tile::buildTilePipeline(OpPassManager &manager, const Chip &chip,
                             const CompileOptions &options) {
  buildPipeline(manager, chip.vendor, chip.name.str(), options);
}

namespace {
struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  Option<std::string> chip{
      *this, "chip",
      llvm::cl::desc("The chip to compile for (default: that of each "
                     "gpu.module's targets)")};
  Option<bool> barePointers{*this, "bare-pointers",
                            llvm::cl::desc("Pass each memref as one pointer")};
};
} // namespace

static void registerPipeline(StringRef name, StringRef description,
                             Vendor vendor) {
  auto build = [=](OpPassManager &manager, StringRef text,
                   function_ref<LogicalResult(const Twine &)> fail) {
    PipelineOptions options;
    if (failed(options.parseFromString(text)))
      return failure();
    const Chip *chip = findChip(options.chip);
    if (options.chip.empty() || (chip && chip->vendor == vendor)) {
      buildPipeline(manager, vendor, options.chip, {options.barePointers});
      return success();
    }
    SmallVector<StringRef> known;
    for (const Chip &one : allChips())
      if (one.vendor == vendor)
        known.push_back(one.name);
    return fail("unknown chip '" + options.chip + "' for " + name +
                "; its chips are " + llvm::join(known, ", "));
  };
  registerPassPipeline(
      name, description, build,
      [](function_ref<void(const detail::PassOptions &)> describe) {
        describe(PipelineOptions());
      });
}

void tile::registerTilePasses() {
  static const bool kOnce = [] {
    registerTileTransformsPasses();
    registerTileConversionPasses();
    registerPipeline("tile-to-nvvm",
                     "Lower kernels to the LLVM and NVVM dialects",
                     Vendor::NVIDIA);
    registerPipeline("tile-to-rocdl",
                     "Lower kernels to the LLVM and ROCDL dialects",
                     Vendor::AMD);
    return true;
  }();
  (void)kOnce;
}
