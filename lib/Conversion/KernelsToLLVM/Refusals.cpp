//===- Refusals.cpp - What upstream's lowerings would get wrong -----------===//

#include "KernelsToLLVM/Refusals.h"

#include "KernelsToLLVM/PTXVersion.h"
#include "TileCommon/Common.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/Transforms/ParallelLoopMapper.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/IR/Memory.h"
#include "tile/IR/TileDialect.h"
#include "tile/Utils/Kernels.h"
#include "tile/Utils/Mapping.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

static bool isForVendor(StringRef dialect, Vendor vendor) {
  if (vendor == Vendor::NVIDIA)
    return dialect != "rocdl" && dialect != "amdgpu";
  return dialect != "nvvm" && dialect != "nvgpu";
}

static bool hasSpace(const Chip &chip, Attribute space) {
  auto number = dyn_cast<IntegerAttr>(space);
  if (!number) {
    StringRef dialect = space.getDialect().getNamespace();
    return dialect != "builtin" && isForVendor(dialect, chip.vendor);
  }
  uint64_t value = number.getValue().getLimitedValue();
  if (chip.vendor == Vendor::AMD)
    return value <= 9;
  return value != 2 && value <= (chip.has(Clusters) ? 7 : 5);
}

static uint64_t countElements(ShapedType type) {
  uint64_t count = 1;
  for (int64_t extent : type.getShape())
    if (ShapedType::isStatic(extent))
      count = llvm::SaturatingMultiply<uint64_t>(count, extent);
  return count;
}

/// Why the chip cannot hold `type`, or nothing.
static std::string findFault(Type type, const Chip &chip) {
  if (auto memref = dyn_cast<BaseMemRefType>(type)) {
    if (memref.getMemorySpace() && !hasSpace(chip, memref.getMemorySpace()))
      return (chip.name + " has no such memory space").str();
    if (memref.hasRank() && !cast<MemRefType>(memref).isStrided())
      return "its layout is not strided";
    return findFault(memref.getElementType(), chip);
  }
  if (auto vector = dyn_cast<VectorType>(type)) {
    if (vector.isScalable())
      return "GPUs have no scalable vectors";
    if (countElements(vector) > kMaxThreadElements)
      return "the limit is " + std::to_string(kMaxThreadElements) + " elements";
    return findFault(vector.getElementType(), chip);
  }
  if (isa<Float80Type, Float128Type, FloatTF32Type>(type))
    return "GPUs have no such floats";
  return {};
}

static bool convertsWideInteger(Operation *op) {
  if (!isa<arith::SIToFPOp, arith::UIToFPOp, arith::FPToSIOp, arith::FPToUIOp>(
          op))
    return false;
  auto isWide = [](Value value) {
    return getElementTypeOrSelf(value).getIntOrFloatBitWidth() > 64;
  };
  return isWide(op->getOperand(0)) || isWide(op->getResult(0));
}

/// LLVM packs a vector's bits, but pads each element of a memref.
static bool accessesPaddedElements(Operation *op) {
  if (!isa<vector::LoadOp, vector::StoreOp, vector::MaskedLoadOp,
           vector::MaskedStoreOp, vector::TransferReadOp,
           vector::TransferWriteOp>(op))
    return false;
  return llvm::any_of(op->getOperandTypes(), [](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    if (!memref || !memref.getElementType().isIntOrFloat())
      return false;
    unsigned width = memref.getElementTypeBitWidth();
    return width < 8 || !llvm::isPowerOf2_32(width);
  });
}

template <typename Op>
static bool picksRowAtRunTime(Operation *op) {
  auto access = dyn_cast<Op>(op);
  if (!access || access.getDynamicPosition().empty())
    return false;
  SmallVector<OpFoldResult> position = access.getMixedPosition();
  Value whole = op->getOperand(isa<vector::InsertOp>(op) ? 1 : 0);
  return !llvm::all_of(ArrayRef(position).take_front(
                           cast<VectorType>(whole.getType()).getRank() - 1),
                       [](OpFoldResult index) {
                         return getConstantIntValue(index).has_value();
                       });
}

static uint64_t countBytes(Type type, Operation *scope) {
  auto memref = cast<MemRefType>(type);
  Type element = memref.getElementType();
  if (!element.isIntOrIndexOrFloat() && !isa<VectorType>(element))
    return countElements(memref);
  return llvm::SaturatingMultiply<uint64_t>(
      countElements(memref), DataLayout::closest(scope).getTypeSize(element));
}

/// No chip has more than 512 KiB for a thread, and LLVM's offsets would wrap.
static std::string findPrivateFault(Operation *op) {
  constexpr uint64_t kMaxBytes = 512 << 10;
  ValueRange buffers;
  if (auto function = dyn_cast<gpu::GPUFuncOp>(op))
    buffers = function.getPrivateAttributions();
  else if (isa<memref::AllocaOp>(op))
    buffers = op->getResults();
  for (Type type : buffers.getTypes())
    if (uint64_t bytes = countBytes(type, op); bytes > kMaxBytes)
      return llvm::formatv(
          "needs {0} bytes of private memory; the limit is {1}", bytes,
          kMaxBytes);
  return {};
}

static StringRef findFault(memref::GlobalOp global) {
  // A splat is short in the source, but written out in full in the assembly.
  if (!global.isExternal() && !global.isUninitialized() &&
      countBytes(global.getType(), global) > 16 << 20)
    return "has an initial value above the limit of 16 MiB";
  std::optional<Space> space = getStatedSpace(global.getType());
  auto number =
      dyn_cast_if_present<IntegerAttr>(global.getType().getMemorySpace());
  if (!space && !(number && number.getValue() == kConstantAddressSpace))
    return "must be in global, constant or workgroup memory";
  if (space != Space::Workgroup)
    return global.isExternal() ? "is defined nowhere; give it an initial "
                                 "value, or `uninitialized`"
                               : "";
  return global.isExternal() || global.isUninitialized()
             ? ""
             : "cannot have an initial value in workgroup memory";
}

static bool statesClusterSize(Operation *op) {
  return isa<FunctionOpInterface>(op) &&
         (!getKnownClusterSize(op).empty() ||
          op->hasAttr(NVVM::NVVMDialect::getClusterDimAttrName()));
}

static bool isKernelWithByValArgument(Operation *op) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  return function && isKernel(op) &&
         llvm::any_of(llvm::seq(function.getNumArguments()), [&](unsigned i) {
           return function.getArgAttr(i, LLVM::LLVMDialect::getByValAttrName());
         });
}

/// Why `op` cannot be compiled, or nothing.
static std::string findFault(Operation *op, const Chip &chip) {
  std::string name = chip.name.str();
  if (!isForVendor(op->getName().getDialectNamespace(), chip.vendor))
    return "is for another vendor's chips than " + name;
  if (auto global = dyn_cast<memref::GlobalOp>(op))
    return findFault(global).str();
  if (isa<memref::AllocOp, memref::ReallocOp, memref::DeallocOp, gpu::AllocOp>(
          op))
    return "needs a heap, which kernels lack; use memref.alloca or workgroup "
           "memory";
  if (isa<vector::PrintOp>(op))
    return "needs a host's library; use gpu.printf";
  if (isa<gpu::PrintfOp>(op) && chip.vendor == Vendor::AMD)
    return "is not supported on " + name + ", where it needs ROCm's libraries";
  if (isa<vector::VectorScaleOp>(op))
    return "is for scalable vectors, which GPUs lack";
  if (!chip.has(Clusters) &&
      (isa<gpu::ClusterIdOp, gpu::ClusterDimOp, gpu::ClusterBlockIdOp,
           gpu::ClusterDimBlocksOp>(op) ||
       statesClusterSize(op)))
    return "needs clusters, which " + name + " lacks";
  if (chip.vendor == Vendor::AMD && isKernelWithByValArgument(op))
    return "cannot take an llvm.byval argument on " + name + "; use llvm.byref";
  // LLVM's GPU back ends round to nearest, whatever is asked.
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op);
      narrowing && narrowing.getRoundingmode())
    return "supports no rounding mode but to_nearest_even";
  if (chip.vendor == Vendor::NVIDIA && convertsWideInteger(op))
    return "takes integers of at most 64 bits on " + name;
  if (accessesPaddedElements(op))
    return "needs elements of 1, 2, 4 or more whole bytes, since a vector "
           "packs bits that a memref pads";
  if (picksRowAtRunTime<vector::ExtractOp>(op) ||
      picksRowAtRunTime<vector::InsertOp>(op))
    return "can have a dynamic position only in the last dimension";
  return findPrivateFault(op);
}

LogicalResult tile::verifyUpstreamOps(Operation *root, const Chip &chip) {
  DenseSet<Type> seen;
  SmallVector<Type> types;
  WalkResult result =
      root->walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        types.assign(op->result_type_begin(), op->result_type_end());
        for (Region &region : op->getRegions())
          if (!region.empty())
            llvm::append_range(types, region.getArgumentTypes());
        if (auto global = dyn_cast<memref::GlobalOp>(op))
          types.push_back(global.getType());
        for (Type type : types)
          if (seen.insert(type).second)
            if (std::string fault = findFault(type, chip); !fault.empty())
              return op->emitOpError("cannot use ") << type << ": " << fault;
        if (std::string fault = findFault(op, chip); !fault.empty())
          return op->emitOpError(fault);
        return WalkResult::advance();
      });
  return failure(result.wasInterrupted());
}

static bool isMapped(scf::ParallelOp loop) {
  auto mapping = loop->getAttrOfType<ArrayAttr>(gpu::getMappingAttrName());
  return mapping && llvm::any_of(mapping, [](Attribute entry) {
           auto dimension = dyn_cast<gpu::ParallelLoopDimMappingAttr>(entry);
           return !dimension ||
                  dimension.getProcessor() != gpu::Processor::Sequential;
         });
}

LogicalResult tile::verifyNoMappedLoops(Operation *root) {
  WalkResult result = root->walk<WalkOrder::PreOrder>([](Operation *op)
                                                          -> WalkResult {
    StringRef remedy;
    if (getMapping(op) != MappedTo::Nothing)
      remedy = getMapping(op) == MappedTo::Other
                   ? "transform.gpu.map_nested_forall_to_threads"
                   : "--tile-lower-mapped-loops";
    if (auto loop = dyn_cast<scf::ParallelOp>(op); loop && isMapped(loop))
      remedy = "mlir-opt --convert-parallel-loops-to-gpu before the kernel is "
               "outlined";
    if (remedy.empty())
      return WalkResult::advance();
    return op->emitOpError(
               "has a mapping to the GPU, which must be applied first; run ")
           << remedy;
  });
  return failure(result.wasInterrupted());
}

/// PTX allows less in a name than MLIR, and a launch must find the name
/// unchanged.
static bool isPortableName(StringRef name) {
  return !name.empty() && name != "_" && name != "WARP_SZ" &&
         !llvm::isDigit(name[0]) && llvm::all_of(name, [](char c) {
           return llvm::isAlnum(c) || c == '_';
         });
}

static LogicalResult verifyPTXParameters(LLVM::LLVMFuncOp kernel,
                                         const Chip &chip) {
  for (Type type : kernel.getArgumentTypes())
    if (auto integer = dyn_cast<IntegerType>(type);
        integer &&
        !llvm::is_contained({1U, 8U, 16U, 32U, 64U, 128U}, integer.getWidth()))
      return emitError(kernel.getLoc(), "a kernel for ")
             << chip.name << " cannot take an " << type;
  uint64_t bytes = countParameterBytes(kernel);
  uint64_t limit =
      chip.family == Turing ? kMaxParameterBytesBefore81 : kMaxParameterBytes;
  if (bytes > limit)
    return emitError(kernel.getLoc(), "this kernel's arguments take ")
           << bytes << " bytes, but " << chip.name << " allows " << limit;
  return success();
}

template <typename Op>
static LogicalResult legalizeName(Op op, bool isDefined, bool hasKernels) {
  if (!isDefined || isPortableName(op.getName()))
    return success();
  if (!isKernel(op) && op.getLinkage() != LLVM::Linkage::External)
    return success();
  if (isKernel(op) || !hasKernels)
    return emitError(op.getLoc(), "the name '")
           << op.getName()
           << "' is exported, so it needs ASCII letters, digits and "
              "underscores only, and cannot start with a digit or be a word of "
              "PTX";
  op.setLinkage(LLVM::Linkage::Internal);
  return success();
}

LogicalResult tile::legalizeSymbols(gpu::GPUModuleOp module, const Chip &chip) {
  bool hasKernels = llvm::any_of(module.getOps<LLVM::LLVMFuncOp>(), isKernel);
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (failed(legalizeName(function, !function.isExternal(), hasKernels)) ||
        (isKernel(function) && chip.vendor == Vendor::NVIDIA &&
         failed(verifyPTXParameters(function, chip))))
      return failure();
  for (auto global : module.getOps<LLVM::GlobalOp>())
    if (failed(legalizeName(
            global, global.getValueOrNull() || global.getInitializerBlock(),
            hasKernels)))
      return failure();
  return success();
}
