//===- KernelsToLLVM.cpp - Lowering the rest of a kernel ------------------===//

#include "KernelsToLLVM/HostAttributes.h"
#include "KernelsToLLVM/LaunchBounds.h"
#include "KernelsToLLVM/LineTables.h"
#include "KernelsToLLVM/MemoryPatterns.h"
#include "KernelsToLLVM/NVPTXPeepholes.h"
#include "KernelsToLLVM/PromisedArguments.h"
#include "KernelsToLLVM/Refusals.h"
#include "KernelsToLLVM/Targets.h"
#include "KernelsToLLVM/VendorPatterns.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "tile/Conversion/Passes.h"
#include "tile/IR/ModuleOptions.h"
#include "tile/Target/ModuleTargets.h"
#include "llvm/Support/xxhash.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTKERNELSTOLLVM
#include "tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Upstream's lowerings call a C library.
struct AssertLowering : ConvertOpToLLVMPattern<cf::AssertOp> {
  AssertLowering(const LLVMTypeConverter &converter, StringRef handler)
      : ConvertOpToLLVMPattern(converter, /*benefit=*/2), handler(handler) {}

  void callHandler(cf::AssertOp op, ConversionPatternRewriter &rewriter) const {
    auto module = op->getParentOfType<gpu::GPUModuleOp>();
    Location loc = op.getLoc();
    std::string text = op.getMsg().str() + '\0';
    std::string name =
        "__tile_message_" + llvm::utohexstr(llvm::xxh3_64bits(text));
    auto global = module.lookupSymbol<LLVM::GlobalOp>(name);
    if (!global) {
      OpBuilder::InsertionGuard guard(rewriter);
      rewriter.setInsertionPointToStart(module.getBody());
      global = LLVM::GlobalOp::create(
          rewriter, loc,
          LLVM::LLVMArrayType::get(rewriter.getI8Type(), text.size()),
          /*isConstant=*/true, LLVM::Linkage::Internal, name,
          rewriter.getStringAttr(text));
    }
    FailureOr<LLVM::LLVMFuncOp> function = LLVM::lookupOrCreateFn(
        rewriter, module, handler, getPtrType(), getVoidType());
    if (succeeded(function))
      LLVM::CallOp::create(
          rewriter, loc, *function,
          ValueRange{LLVM::AddressOfOp::create(rewriter, loc, global)});
  }

  LogicalResult
  matchAndRewrite(cf::AssertOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Block *before = op->getBlock();
    Block *after = rewriter.splitBlock(before, op->getIterator());
    Block *failed = rewriter.createBlock(after);
    if (!handler.empty())
      callHandler(op, rewriter);
    LLVM::Trap::create(rewriter, op.getLoc());
    LLVM::UnreachableOp::create(rewriter, op.getLoc());
    rewriter.setInsertionPointToEnd(before);
    LLVM::CondBrOp::create(rewriter, op.getLoc(), adaptor.getArg(), after,
                           failed);
    rewriter.eraseOp(op);
    return success();
  }

  StringRef handler;
};

struct ConvertKernelsToLLVM
    : tile::impl::ConvertKernelsToLLVMBase<ConvertKernelsToLLVM> {
  using Base::Base;

  void runOnOperation() override;
};
} // namespace

static LogicalResult verifyBarePointers(gpu::GPUModuleOp module) {
  for (auto function : module.getOps<FunctionOpInterface>())
    for (auto [position, type] : llvm::enumerate(function.getArgumentTypes()))
      if (auto memref = dyn_cast<BaseMemRefType>(type);
          memref && !LLVMTypeConverter::canConvertToBarePtr(memref))
        return function.emitOpError("cannot take argument ")
               << position << " as a bare pointer, since " << type
               << " has a dynamic shape or layout";
  return success();
}

static bool isLowered(Operation *op) {
  if (auto ptx = dyn_cast<NVVM::BasicPtxBuilderInterface>(op))
    return ptx.hasIntrinsic();
  return isa_and_nonnull<LLVM::LLVMDialect, NVVM::NVVMDialect,
                         ROCDL::ROCDLDialect>(op->getDialect()) ||
         isa<gpu::GPUModuleOp>(op);
}

static LogicalResult verifyOutput(gpu::GPUModuleOp module, const Chip &chip) {
  Operation *leftOver = nullptr;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    // A cast is left only because of some other op, which says more.
    if (!isLowered(op) &&
        (!leftOver || isa<UnrealizedConversionCastOp>(leftOver)))
      leftOver = op;
  });
  if (!leftOver)
    return success();
  InFlightDiagnostic error = leftOver->emitOpError("cannot be lowered for ")
                             << chip.name;
  if (auto function = dyn_cast<FunctionOpInterface>(leftOver))
    error << " with the type " << function.getFunctionType();
  else
    error << " with the type "
          << FunctionType::get(module.getContext(), leftOver->getOperandTypes(),
                               leftOver->getResultTypes());
  return error;
}

void ConvertKernelsToLLVM::runOnOperation() {
  gpu::GPUModuleOp module = getOperation();
  const Chip *target = resolveChip(module, chip);
  if (!target || (barePointers && failed(verifyBarePointers(module))) ||
      failed(reconcileLaunchBounds(module)))
    return signalPassFailure();

  applyPromises(module);

  MLIRContext *context = &getContext();
  LowerToLLVMOptions options(context, DataLayout::closest(module));
  options.useBarePtrCallConv = barePointers;
  LLVMTypeConverter converter(context, options);
  RewritePatternSet patterns(context);
  populateVendorPatterns(converter, patterns, *target);
  populateMemoryPatterns(converter, patterns, *target);
  patterns.add<AssertLowering>(converter, assertionHandler);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  index::populateIndexToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);

  ConversionTarget legal(*context);
  legal.addDynamicallyLegalDialect<LLVM::LLVMDialect, NVVM::NVVMDialect,
                                   ROCDL::ROCDLDialect>(isLowered);
  legal.addLegalOp<gpu::GPUModuleOp, UnrealizedConversionCastOp>();
  FunctionAttributes attributes(module, converter);
  if (failed(applyPartialConversion(module, legal, std::move(patterns))))
    return signalPassFailure();

  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  if (failed(verifyOutput(module, *target)))
    return signalPassFailure();
  if (target->vendor == Vendor::NVIDIA)
    applyNVPTXPeepholes(module);
  attributes.restore(module);
  renameLoopAnnotations(module);
  completeLaunchBounds(module, *target);
  finishModule(module, *target);
  declareDynamicMemory(module);
  if (module->removeAttr(kLineTablesAttr))
    addLineTables(module, *target);
  if (failed(legalizeSymbols(module, *target)) ||
      failed(attachTargets(module, *target)))
    signalPassFailure();
}
