//===- Common.cpp - What the vendors' conversions share -------------------===//

#include "TileCommon/Common.h"

#include "mlir/Conversion/GPUCommon/GPUCommonPass.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Conversion/Passes.h"
#include "tile/IR/Memory.h"
#include "tile/Target/Atomics.h"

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
} // namespace

static Value selectMaximum(Selector &b, MaximumNumOp,
                           MaximumNumOp::Adaptor in) {
  return b.intrinsic("llvm.maximumnum", in.getLhs().getType(),
                     in.getOperands());
}

static Value selectMinimum(Selector &b, MinimumNumOp,
                           MinimumNumOp::Adaptor in) {
  return b.intrinsic("llvm.minimumnum", in.getLhs().getType(),
                     in.getOperands());
}

void tile::populateCommonPatterns(const LLVMTypeConverter &converter,
                                  RewritePatternSet &patterns,
                                  const Chip &chip) {
  patterns.add<AddressLowering>(converter);
  addSelections(converter, patterns, chip, selectMaximum, selectMinimum);
}

void tile::addAddressSpaceConversions(TypeConverter &converter) {
  constexpr unsigned kPrivate = 5;
  populateGpuMemorySpaceAttributeConversions(
      converter, [](gpu::AddressSpace space) {
        if (space == gpu::AddressSpace::Private)
          return kPrivate;
        return static_cast<unsigned>(space == gpu::AddressSpace::Global
                                         ? Space::Global
                                         : Space::Workgroup);
      });
}

void tile::markConvergentFunctions(Operation *root) {
  // Any op with effects may be a collective of some dialect, or call one. LLVM
  // drops the mark again where it can see that none is reached.
  root->walk([](FunctionOpInterface function) {
    if (function.isExternal() || function
                                     .walk([&](Operation *op) {
                                       return op == function ||
                                                      isMemoryEffectFree(op)
                                                  ? WalkResult::advance()
                                                  : WalkResult::interrupt();
                                     })
                                     .wasInterrupted())
      function->setAttr("convergent", UnitAttr::get(function.getContext()));
  });
}

/// Whether `op` is one that legalisation for `chip` could have left.
static bool isOnChip(Operation *op, const Chip &chip) {
  auto scope = op->getAttrOfType<ScopeAttr>("scope");
  if (scope && scope.getValue() == Scope::Cluster && !chip.has(Clusters))
    return false;
  if (auto update = dyn_cast<HwRMWOp>(op)) {
    std::optional<Space> space = getStatedSpace(update.getAddress().getType());
    return space && getElementTypeOrSelf(update.getType()).isIntOrFloat() &&
           getAtomicSupport(chip, {update.getKind(), std::nullopt,
                                   update.getType(), *space, update.getScope(),
                                   update.getCoarseGrained()}) !=
               AtomicSupport::None;
  }
  if (auto redux = dyn_cast<HwReduxOp>(op)) {
    Kind kind = redux.getKind();
    if (redux.getType().isF32())
      return chip.has(FloatRedux) && (kind == Kind::Min || kind == Kind::Max);
    return chip.has(IntegerRedux) && kind != Kind::AbsMax &&
           (kind == Kind::Add || isBitwise(kind) || isExtremum(kind));
  }
  if (auto match = dyn_cast<MatchOp>(op))
    return chip.has(Match) &&
           (match.getValue().getType().isSignlessInteger(32) ||
            match.getValue().getType().isSignlessInteger(64));
  if (isa<SyncCountOp, SyncVoteOp>(op))
    return chip.has(VotingBarrier);
  if (isa<HwCarryOp>(op))
    return chip.has(RowShuffles);
  return !isTileLevel(op) &&
         !isa<AtomicOpInterface, GroupReduceOp, GroupScanOp, ShuffleOp, ElectOp,
              PrivatizeOp, HwScratchOp>(op);
}

LogicalResult
tile::convertTileOps(Operation *root, StringRef chipName, Vendor vendor,
                     function_ref<void(const LLVMTypeConverter &,
                                       RewritePatternSet &, const Chip &)>
                         populate) {
  const Chip *chip = findChip(chipName, root->getLoc());
  if (!chip)
    return failure();
  if (chip->vendor != vendor)
    return emitError(root->getLoc())
           << chipName << " is not an "
           << (vendor == Vendor::NVIDIA ? "NVIDIA" : "AMD") << " chip";
  WalkResult check = root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa_and_nonnull<TileDialect>(op->getDialect()) || isOnChip(op, *chip))
      return WalkResult::advance();
    op->emitOpError("has not been legalised for ") << chipName;
    return WalkResult::interrupt();
  });
  if (check.wasInterrupted())
    return failure();
  markConvergentFunctions(root);

  MLIRContext *context = root->getContext();
  LLVMTypeConverter converter(
      context, LowerToLLVMOptions(context, DataLayout::closest(root)));
  addAddressSpaceConversions(converter);
  RewritePatternSet patterns(context);
  populate(converter, patterns, *chip);
  ConversionTarget target(*context);
  target.addIllegalDialect<TileDialect>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  ConversionConfig config;
  config.allowPatternRollback = false;
  return applyPartialConversion(root, target, std::move(patterns), config);
}
