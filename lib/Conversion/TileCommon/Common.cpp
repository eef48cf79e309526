//===- Common.cpp - What the vendors' conversions share -------------------===//

#include "TileCommon/Common.h"

#include "mlir/Conversion/AMDGPUToROCDL/AMDGPUToROCDL.h"
#include "mlir/Conversion/GPUCommon/GPUCommonPass.h"
#include "mlir/Conversion/LLVMCommon/VectorPattern.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Conversion/Passes.h"
#include "tile/IR/Memory.h"
#include "tile/IR/Walks.h"
#include "tile/Target/ModuleTargets.h"

using namespace mlir;
using namespace mlir::tile;

Value Selector::constant(Type type, int64_t value) {
  return LLVM::ConstantOp::create(
      *this, type,
      APInt(type.getIntOrFloatBitWidth(), value, true, /*implicitTrunc=*/true));
}

Value Selector::resize(Value value, unsigned width) {
  unsigned from = value.getType().getIntOrFloatBitWidth();
  if (from < width)
    return LLVM::ZExtOp::create(*this, getIntegerType(width), value);
  if (from > width)
    return LLVM::TruncOp::create(*this, getIntegerType(width), value);
  return value;
}

Value Selector::bitcast(Value value, Type type) {
  return createOrFold<LLVM::BitcastOp>(type, value);
}

Value Selector::compare(LLVM::ICmpPredicate predicate, Value lhs, int64_t rhs) {
  return LLVM::ICmpOp::create(*this, predicate, lhs,
                              constant(lhs.getType(), rhs));
}

Value tile::createPureAssembly(ImplicitLocOpBuilder &b, StringRef text,
                               StringRef constraints, Type result,
                               ValueRange operands) {
  return LLVM::InlineAsmOp::create(
             b, result, operands, text, constraints,
             /*has_side_effects=*/false, /*is_align_stack=*/false,
             LLVM::tailcallkind::TailCallKind::None, /*asm_dialect=*/nullptr,
             /*operand_attrs=*/nullptr)
      .getRes();
}

Value Selector::assembly(StringRef text, StringRef constraints, Type result,
                         ValueRange operands) {
  return LLVM::InlineAsmOp::create(
             *this, result, operands, text, constraints,
             /*has_side_effects=*/true, /*is_align_stack=*/false,
             LLVM::tailcallkind::TailCallKind::None, /*asm_dialect=*/nullptr,
             /*operand_attrs=*/nullptr)
      .getRes();
}

Value Selector::intrinsic(StringRef name, Type result, ValueRange operands) {
  if (!result) {
    LLVM::CallIntrinsicOp::create(*this, getStringAttr(name), operands);
    return {};
  }
  return LLVM::CallIntrinsicOp::create(*this, result, getStringAttr(name),
                                       operands)
      .getResult(0);
}

LLVM::AtomicOrdering tile::toLLVM(Order order) {
  switch (order) {
  case Order::Relaxed:
    return LLVM::AtomicOrdering::monotonic;
  case Order::Acquire:
    return LLVM::AtomicOrdering::acquire;
  case Order::Release:
    return LLVM::AtomicOrdering::release;
  case Order::AcqRel:
    return LLVM::AtomicOrdering::acq_rel;
  case Order::SeqCst:
    return LLVM::AtomicOrdering::seq_cst;
  }
  llvm_unreachable("unknown order");
}

namespace {
struct AddressLowering : ConvertOpToLLVMPattern<HwAddressOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(HwAddressOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    MemRefType type = op.getBase().getType();
    // Legalisation took the width of an element from the data layout.
    if (type.getElementType().isIndex() &&
        DataLayout::closest(op).getTypeSizeInBits(type.getElementType()) !=
            getTypeConverter()->getIndexTypeBitwidth())
      return op.emitOpError("accesses index elements, whose width in the data "
                            "layout is not the type converter's");
    Value address = getStridedElementPtr(
        rewriter, op.getLoc(), type, adaptor.getBase(), adaptor.getIndices());
    if (address.getType() != op.getType())
      address = LLVM::AddrSpaceCastOp::create(rewriter, op.getLoc(),
                                              op.getType(), address);
    rewriter.replaceOp(op, address);
    return success();
  }
};

template <typename Op>
struct ExtremumLowering : ConvertOpToLLVMPattern<Op> {
  using ConvertOpToLLVMPattern<Op>::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto call = [&](Type type, ValueRange operands) -> Value {
      StringAttr name =
          rewriter.getStringAttr("llvm." + op->getName().stripDialect());
      return LLVM::CallIntrinsicOp::create(rewriter, op.getLoc(), type, name,
                                           operands)
          .getResult(0);
    };
    Type type = adaptor.getLhs().getType();
    if (isa<LLVM::LLVMArrayType>(type))
      return LLVM::detail::handleMultidimensionalVectors(
          op, adaptor.getOperands(), *this->getTypeConverter(), call, rewriter);
    rewriter.replaceOp(op, call(type, adaptor.getOperands()));
    return success();
  }
};
} // namespace

void tile::populateCommonPatterns(const LLVMTypeConverter &converter,
                                  RewritePatternSet &patterns) {
  patterns.add<AddressLowering, ExtremumLowering<MaximumNumOp>,
               ExtremumLowering<MinimumNumOp>>(converter);
}

void tile::addAddressSpaceConversions(TypeConverter &converter) {
  populateGpuMemorySpaceAttributeConversions(
      converter, [](gpu::AddressSpace space) {
        if (space == gpu::AddressSpace::Private)
          return kPrivateAddressSpace;
        return static_cast<unsigned>(space == gpu::AddressSpace::Global
                                         ? Space::Global
                                         : Space::Workgroup);
      });
}

void tile::markConvergentFunctions(Operation *root) {
  // Any op with effects may be a collective of some dialect, or call one. LLVM
  // drops the mark again where it can see that none is reached.
  root->walk([](FunctionOpInterface function) {
    auto hasEffect = [&](Operation *op) {
      return op != function && !isMemoryEffectFree(op);
    };
    if (function.isExternal() || anyOpOf(function, hasEffect))
      function->setAttr("convergent", UnitAttr::get(function.getContext()));
  });
}

LogicalResult
tile::convertTileOps(Operation *root, StringRef chipName, Vendor vendor,
                     function_ref<void(const LLVMTypeConverter &,
                                       RewritePatternSet &, const Chip &)>
                         populate) {
  const Chip *chip = resolveChip(root, chipName);
  if (!chip)
    return failure();
  if (chip->vendor != vendor)
    return emitError(root->getLoc())
           << chip->name << " is not an "
           << (vendor == Vendor::NVIDIA ? "NVIDIA" : "AMD") << " chip";
  WalkResult check = root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa_and_nonnull<TileDialect>(op->getDialect()) || isOnChip(op, *chip))
      return WalkResult::advance();
    op->emitOpError("has not been legalised for ") << chip->name;
    return WalkResult::interrupt();
  });
  if (check.wasInterrupted())
    return failure();
  markConvergentFunctions(root);

  MLIRContext *context = root->getContext();
  LLVMTypeConverter converter(
      context, LowerToLLVMOptions(context, DataLayout::closest(root)));
  addAddressSpaceConversions(converter);
  if (vendor == Vendor::AMD)
    populateAMDGPUTypeAndAttributeConversions(converter);
  RewritePatternSet patterns(context);
  populate(converter, patterns, *chip);
  ConversionTarget target(*context);
  target.addIllegalDialect<TileDialect>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  ConversionConfig config;
  config.allowPatternRollback = false;
  return applyPartialConversion(root, target, std::move(patterns), config);
}
