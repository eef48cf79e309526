//===- VendorPatterns.cpp - Upstream's GPU lowerings, mended --------------===//

#include "KernelsToLLVM/VendorPatterns.h"

#include "TileCommon/Common.h"
#include "mlir/Conversion/AMDGPUToROCDL/AMDGPUToROCDL.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/GPUToROCDL/GPUToROCDLPass.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Dialect/AMDGPU/Utils/Chipset.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "tile/IR/Memory.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;
using namespace mlir::tile;

static void erasePatternsIf(RewritePatternSet &patterns,
                            function_ref<bool(StringRef)> matchesRoot) {
  llvm::erase_if(patterns.getNativePatterns(), [&](const auto &pattern) {
    std::optional<OperationName> root = pattern->getRootKind();
    return root && matchesRoot(root->getStringRef());
  });
}

/// Whether LLVM compiles the op exactly on both vendors, so that it needs no
/// library.
static bool isIntrinsic(StringRef name) {
  static const llvm::StringSet<> kNames = {
      "math.absf",      "math.absi",     "math.ceil",  "math.copysign",
      "math.ctlz",      "math.ctpop",    "math.cttz",  "math.floor",
      "math.fma",       "math.isfinite", "math.isnan", "math.round",
      "math.roundeven", "math.trunc"};
  return kNames.contains(name);
}

/// Reads a launch extent from the hidden kernel arguments of code object 5 and
/// later, which start with the grid as three i32s and the block as three i16s.
template <typename Op>
static Value emitHiddenExtent(Selector &b, Op op, unsigned start,
                              unsigned bytes, StringRef knownName) {
  auto axis = static_cast<unsigned>(op.getDimension());
  unsigned width = DataLayout::closest(op).getTypeSizeInBits(op.getType());
  Operation *function = op->template getParentOfType<FunctionOpInterface>();
  if (auto known = function
                       ? function->getAttrOfType<DenseI32ArrayAttr>(knownName)
                       : nullptr)
    return b.constant(b.getIntegerType(width), known[axis]);
  Type pointer =
      LLVM::LLVMPointerType::get(b.getContext(), kConstantAddressSpace);
  Value address =
      LLVM::GEPOp::create(b, pointer, b.getI8Type(),
                          b.intrinsic("llvm.amdgcn.implicitarg.ptr", pointer),
                          b.i32(start + axis * bytes));
  return b.resize(
      LLVM::LoadOp::create(b, b.getIntegerType(8 * bytes), address, bytes),
      width);
}

static Value selectGridDim(Selector &b, gpu::GridDimOp op,
                           gpu::GridDimOp::Adaptor) {
  return emitHiddenExtent(
      b, op, 0, 4, gpu::GPUDialect::KnownGridSizeAttrHelper::getNameStr());
}

static Value selectBlockDim(Selector &b, gpu::BlockDimOp op,
                            gpu::BlockDimOp::Adaptor) {
  return emitHiddenExtent(
      b, op, 12, 2, gpu::GPUDialect::KnownBlockSizeAttrHelper::getNameStr());
}

/// `nvgpu`'s patterns expect these, but only its pass has them.
static void addNVGPUTypes(LLVMTypeConverter &converter) {
  MLIRContext *context = &converter.getContext();
  converter.addConversion([=, &converter](Type type) -> std::optional<Type> {
    if (isa<nvgpu::DeviceAsyncTokenType>(type))
      return IntegerType::get(context, 32);
    if (isa<nvgpu::MBarrierTokenType, nvgpu::WarpgroupMatrixDescriptorType>(
            type))
      return IntegerType::get(context, 64);
    if (isa<nvgpu::TensorMapDescriptorType>(type))
      return LLVM::LLVMPointerType::get(context);
    if (auto group = dyn_cast<nvgpu::MBarrierGroupType>(type))
      return converter.convertType(
          nvgpu::getMBarrierMemrefType(context, group));
    auto accumulator = dyn_cast<nvgpu::WarpgroupAccumulatorType>(type);
    if (!accumulator)
      return std::nullopt;
    // Each thread's registers, for each 64 rows.
    VectorType whole = accumulator.getFragmented();
    int64_t registers =
        whole.getDimSize(1) * whole.getElementTypeBitWidth() / 64;
    Type rows = LLVM::LLVMStructType::getLiteral(
        context, SmallVector<Type>(registers, whole.getElementType()));
    return LLVM::LLVMStructType::getLiteral(
        context,
        SmallVector<Type>(llvm::divideCeil(whole.getDimSize(0), 64), rows));
  });
}

void tile::populateVendorPatterns(LLVMTypeConverter &converter,
                                  RewritePatternSet &patterns,
                                  const Chip &chip) {
  if (chip.vendor == Vendor::NVIDIA) {
    configureGpuToNVVMTypeConverter(converter);
    addNVGPUTypes(converter);
    populateGpuToNVVMConversionPatterns(converter, patterns);
    populateGpuWMMAToNVVMConversionPatterns(converter, patterns);
    populateNVGPUToNVVMConversionPatterns(converter, patterns);
    populateNVVMToLLVMConversionPatterns(patterns);
  } else {
    amdgpu::Chipset chipset = *amdgpu::Chipset::parse(chip.name);
    addAddressSpaceConversions(converter);
    populateAMDGPUToROCDLConversionPatterns(converter, patterns, chipset);
    populateGpuToROCDLConversionPatterns(converter, patterns,
                                         gpu::amd::Runtime::HIP, chipset);
    // Upstream's patterns for these call ROCm's libraries.
    erasePatternsIf(patterns, [](StringRef name) {
      return name == gpu::BlockDimOp::getOperationName() ||
             name == gpu::GridDimOp::getOperationName();
    });
    addSelections(converter, patterns, chip, selectGridDim, selectBlockDim);
  }
  // So do these, or libdevice. `tile-expand-math` builds what LLVM lacks.
  erasePatternsIf(patterns, [](StringRef name) {
    return name.starts_with("math.") || name.starts_with("arith.");
  });

  RewritePatternSet intrinsics(patterns.getContext());
  populateMathToLLVMConversionPatterns(converter, intrinsics);
  erasePatternsIf(intrinsics,
                  [](StringRef name) { return !isIntrinsic(name); });
  for (auto &pattern : intrinsics.getNativePatterns())
    patterns.add(std::move(pattern));
}

/// AMDGPU has its stack in address space 5 only.
static void moveToPrivateSpace(LLVM::AllocaOp alloca) {
  LLVM::LLVMPointerType type = alloca.getType();
  if (type.getAddressSpace() != 0)
    return;
  alloca.getResult().setType(
      LLVM::LLVMPointerType::get(type.getContext(), kPrivateAddressSpace));
  OpBuilder builder(alloca->getNextNode());
  auto generic =
      LLVM::AddrSpaceCastOp::create(builder, alloca.getLoc(), type, alloca);
  alloca.getResult().replaceAllUsesExcept(generic, generic);
}

/// LLVM takes a large global with no alignment to have 16 bytes, and folds
/// tests of its address so, but the back ends give it only its element's.
static void stateAlignment(LLVM::GlobalOp global) {
  constexpr uint64_t kWidestAccess = 16;
  if (global.getAlignment() ||
      global.getLinkage() == LLVM::Linkage::Appending ||
      (global.getLinkage() == LLVM::Linkage::External &&
       !global.getValueOrNull() && !global.getInitializerBlock()))
    return;
  global.setAlignment(std::max(
      kWidestAccess,
      DataLayout::closest(global).getTypePreferredAlignment(global.getType())));
}

/// NVPTX drops LLVM's own prefetch. PTX's does nothing outside global memory.
static void selectPrefetch(LLVM::Prefetch prefetch, const Chip &chip) {
  constexpr unsigned kNearestLocality = 3, kDataCache = 1;
  ImplicitLocOpBuilder b(prefetch.getLoc(), prefetch->getNextNode());
  Value address = prefetch.getAddr();
  Type generic = LLVM::LLVMPointerType::get(b.getContext());
  if (address.getType() != generic)
    address = LLVM::AddrSpaceCastOp::create(b, generic, address);
  std::string name =
      prefetch.getHint() == kNearestLocality ? "prefetch.L1" : "prefetch.L2";
  bool isForData = prefetch.getCache() == kDataCache;
  prefetch.erase();
  if (!isForData)
    return;
  // Every chip has the instruction, but LLVM 22 selects it only from sm_90.
  if (chip.family != Turing)
    LLVM::CallIntrinsicOp::create(b, b.getStringAttr("llvm.nvvm." + name),
                                  address);
  else
    LLVM::InlineAsmOp::create(
        b, TypeRange(), address, name + " [$0];", "l",
        /*has_side_effects=*/true,
        /*is_align_stack=*/false, LLVM::tailcallkind::TailCallKind::None,
        /*asm_dialect=*/nullptr, /*operand_attrs=*/nullptr);
}

void tile::finishModule(gpu::GPUModuleOp module, const Chip &chip) {
  Builder b(module);
  // Translation takes default alignments from this. Without it, an i64 has 4.
  module->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      b.getStringAttr(llvm::Triple(chip.triple()).computeDataLayout()));
  module.walk(stateAlignment);
  if (chip.vendor == Vendor::NVIDIA)
    module.walk([&](LLVM::Prefetch op) { selectPrefetch(op, chip); });
  else
    module.walk(moveToPrivateSpace);
}
