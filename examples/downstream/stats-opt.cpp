//===- stats-opt.cpp - Lowers stats.tally through tile --------------------===//

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "tile/Conversion/Passes.h"
#include "tile/IR/TileOps.h"
#include "tile/Target/Chip.h"
#include "tile/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

#include "stats-dialect-decls.inc"
#define GET_TYPEDEF_CLASSES
#include "stats-typedef-decls.inc"
#define GET_OP_CLASSES
#include "stats-op-decls.inc"

#include "stats-dialect-defs.inc"
#define GET_TYPEDEF_CLASSES
#include "stats-typedef-defs.inc"
#define GET_OP_CLASSES
#include "stats-op-defs.inc"

using namespace mlir;

void stats::StatsDialect::initialize() {
  addTypes<CounterType>();
  addOperations<TallyOp>();
}

static Type getGlobalPointer(MLIRContext *context) {
  return LLVM::LLVMPointerType::get(context, /*addressSpace=*/1);
}

/// Sums the flags of each warp, and lets one lane add the sum.
static void lowerTally(stats::TallyOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value one = arith::ExtUIOp::create(b, b.getI32Type(), op.getFlag());
  auto sum =
      tile::GroupReduceOp::create(b, tile::Kind::Add, one, tile::Level::Warp);
  Value isLeader = tile::ElectOp::create(b, /*lanes=*/Value());
  auto pointer = UnrealizedConversionCastOp::create(
      b, getGlobalPointer(b.getContext()), op.getCounter());
  tile::AtomicRMWOp::create(b, tile::Kind::Add, sum.getResult(0),
                            pointer.getResult(0), /*indices=*/{},
                            tile::Order::Relaxed, op.getScope(), isLeader);
  op.erase();
}

static LogicalResult convertToLLVM(ModuleOp module, const tile::Chip &chip) {
  MLIRContext *context = module.getContext();
  LLVMTypeConverter converter(context);
  configureGpuToNVVMTypeConverter(converter);
  converter.addConversion(
      [=](stats::CounterType) { return getGlobalPointer(context); });

  RewritePatternSet patterns(context);
  tile::populateTileToNVVMPatterns(converter, patterns, chip);
  // The upstream dialects that legalisation builds on.
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateGpuToNVVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns, true,
                                       /*benefit=*/2); // Not libdevice.
  populateVectorToLLVMConversionPatterns(converter, patterns);

  ConversionTarget target(*context);
  target.addLegalDialect<LLVM::LLVMDialect, NVVM::NVVMDialect>();
  target.addLegalOp<ModuleOp, UnrealizedConversionCastOp>();
  tile::markConvergentFunctions(module);
  return applyFullConversion(module, target, std::move(patterns));
}

namespace {
struct StatsToTile : PassWrapper<StatsToTile, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StatsToTile)
  StringRef getArgument() const override { return "stats-to-tile"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect>();
  }
  void runOnOperation() override { getOperation().walk(lowerTally); }
};

struct StatsToLLVM : PassWrapper<StatsToLLVM, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StatsToLLVM)
  explicit StatsToLLVM(StringRef name) : name(name) {}
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<NVVM::NVVMDialect>();
  }
  void runOnOperation() override {
    const tile::Chip *chip = tile::findChip(name, getOperation().getLoc());
    if (chip && chip->vendor != tile::Vendor::NVIDIA)
      getOperation().emitError("stats-to-nvvm needs an NVIDIA chip");
    else if (chip && succeeded(convertToLLVM(getOperation(), *chip)))
      return;
    signalPassFailure();
  }
  std::string name;
};

struct Options : PassPipelineOptions<Options> {
  Option<std::string> chip{*this, "chip", llvm::cl::init("sm_90")};
};
} // namespace

static void buildPipeline(OpPassManager &manager, const Options &options) {
  std::string chip = options.chip;
  manager.addPass(std::make_unique<StatsToTile>());
  manager.addPass(tile::createTileLegalize({chip}));
  manager.addPass(tile::createTileAllocateScratch({chip}));
  manager.addPass(createSCFToControlFlowPass());
  manager.addPass(std::make_unique<StatsToLLVM>(chip));
  manager.addPass(createReconcileUnrealizedCastsPass());
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry.insert<stats::StatsDialect, tile::TileDialect, arith::ArithDialect,
                  func::FuncDialect, gpu::GPUDialect, LLVM::LLVMDialect>();
  PassRegistration<StatsToTile>();
  PassPipelineRegistration<Options>("stats-to-nvvm", "Lower stats to NVVM",
                                    buildPipeline);
  return asMainReturnCode(
      MlirOptMain(argc, argv, "A compiler that embeds tile", registry));
}
