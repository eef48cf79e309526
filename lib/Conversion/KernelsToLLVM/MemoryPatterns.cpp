//===- MemoryPatterns.cpp - Lowerings of memory ops, mended ---------------===//

#include "KernelsToLLVM/MemoryPatterns.h"

#include "TileCommon/Common.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/IR/Memory.h"
#include "tile/Utils/DynamicMemory.h"

using namespace mlir;
using namespace mlir::tile;

constexpr auto kWorkgroupSpace = static_cast<unsigned>(Space::Workgroup);

/// The bytes that the launch gave to the dynamic buffer at `start`.
static Value emitDynamicBytes(Selector &b, Value start) {
  Type i32 = b.getI32Type();
  if (b.chip.vendor == Vendor::NVIDIA)
    return b.intrinsic("llvm.nvvm.read.ptx.sreg.dynamic_smem_size", i32);
  // The dispatch packet has the size of the static and dynamic parts together.
  constexpr unsigned kGroupSegmentSizeOffset = 28;
  Type pointer =
      LLVM::LLVMPointerType::get(b.getContext(), kConstantAddressSpace);
  Value field =
      LLVM::GEPOp::create(b, pointer, b.getI8Type(),
                          b.intrinsic("llvm.amdgcn.dispatch.ptr", pointer),
                          b.i32(kGroupSegmentSizeOffset));
  Value end = LLVM::LoadOp::create(b, i32, field, /*alignment=*/4);
  return LLVM::SubOp::create(b, end, LLVM::PtrToIntOp::create(b, i32, start));
}

static LLVM::GlobalOp getDynamicBuffer(Selector &b, gpu::GPUModuleOp module) {
  constexpr StringLiteral kName = "__tile_dynamic_memory";
  if (auto global = module.lookupSymbol<LLVM::GlobalOp>(kName))
    return global;
  uint64_t alignment = getDynamicAlignment(b.chip);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(module.getBody());
  return LLVM::GlobalOp::create(b, LLVM::LLVMArrayType::get(b.getI8Type(), 0),
                                /*isConstant=*/false, LLVM::Linkage::External,
                                kName, Attribute(), alignment, kWorkgroupSpace);
}

namespace {
/// Upstream gives the memref a size of 0, so every checked access would miss.
struct DynamicMemoryLowering
    : ConvertOpToLLVMPattern<gpu::DynamicSharedMemoryOp> {
  DynamicMemoryLowering(const LLVMTypeConverter &converter, const Chip &chip)
      : ConvertOpToLLVMPattern(converter, /*benefit=*/2), chip(chip) {}

  LogicalResult
  matchAndRewrite(gpu::DynamicSharedMemoryOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Selector b(op, rewriter, chip);
    Value start = LLVM::AddressOfOp::create(
        b, getDynamicBuffer(b, op->getParentOfType<gpu::GPUModuleOp>()));
    Value bytes = b.resize(emitDynamicBytes(b, start),
                           getTypeConverter()->getIndexTypeBitwidth());
    Value descriptor =
        createMemRefDescriptor(op.getLoc(), op.getType(), start, start, bytes,
                               b.constant(getIndexType(), 1), rewriter);
    rewriter.replaceOp(op, descriptor);
    return success();
  }

  const Chip &chip;
};

/// Upstream marks the address arithmetic of every access `nuw`, which makes it
/// poison where a stride is negative.
template <typename Op>
struct SignedStrideLowering : ConvertOpToLLVMPattern<Op> {
  explicit SignedStrideLowering(const LLVMTypeConverter &converter)
      : ConvertOpToLLVMPattern<Op>(converter, /*benefit=*/2) {}

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    MemRefType type = op.getMemRefType();
    // A dynamic stride is negative here too.
    if (type.getLayout().isIdentity() || !type.isStrided() ||
        llvm::all_of(type.getStridesAndOffset().first,
                     [](int64_t stride) { return stride >= 0; }))
      return failure();
    Value address = this->getStridedElementPtr(
        rewriter, op.getLoc(), type, adaptor.getMemref(), adaptor.getIndices(),
        LLVM::GEPNoWrapFlags::inbounds);
    unsigned alignment = op.getAlignment().value_or(0);
    if constexpr (std::is_same_v<Op, memref::LoadOp>)
      rewriter.replaceOpWithNewOp<LLVM::LoadOp>(
          op, this->typeConverter->convertType(type.getElementType()), address,
          alignment, /*isVolatile=*/false, op.getNontemporal());
    else
      rewriter.replaceOpWithNewOp<LLVM::StoreOp>(
          op, adaptor.getValue(), address, alignment, /*isVolatile=*/false,
          op.getNontemporal());
    return success();
  }
};
} // namespace

void tile::populateMemoryPatterns(const LLVMTypeConverter &converter,
                                  RewritePatternSet &patterns,
                                  const Chip &chip) {
  patterns.add<DynamicMemoryLowering>(converter, chip);
  patterns.add<SignedStrideLowering<memref::LoadOp>,
               SignedStrideLowering<memref::StoreOp>>(converter);
}

void tile::declareDynamicMemory(gpu::GPUModuleOp module) {
  DataLayout layout = DataLayout::closest(module);
  // Workgroup attributions are internal, and an `uninitialized` global has an
  // initializer. Those are ordinary buffers, even if they are empty.
  for (auto global : module.getOps<LLVM::GlobalOp>())
    if (global.getAddrSpace() == kWorkgroupSpace &&
        global.getLinkage() == LLVM::Linkage::Private &&
        !global.getInitializerBlock() &&
        layout.getTypeSize(global.getType()) == 0)
      global.setLinkage(LLVM::Linkage::External);
}
