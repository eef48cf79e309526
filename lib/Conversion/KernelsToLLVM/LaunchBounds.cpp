//===- LaunchBounds.cpp - The block sizes that a kernel allows ------------===//

#include "KernelsToLLVM/LaunchBounds.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "tile/Utils/Kernels.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using NVVM::NVVMDialect;
using ROCDL::ROCDLDialect;

constexpr StringLiteral kRequiredSize =
    ROCDLDialect::ReqdWorkGroupSizeAttrHelper::getNameStr();
constexpr StringLiteral kThreadRange =
    ROCDLDialect::FlatWorkGroupSizeAttrHelper::getNameStr();
constexpr StringLiteral kMostThreads =
    ROCDLDialect::MaxFlatWorkGroupSizeAttrHelper::getNameStr();

static uint64_t countThreads(ArrayRef<int32_t> size) {
  uint64_t threads = 1;
  for (int32_t extent : size)
    threads = llvm::SaturatingMultiply<uint64_t>(threads, extent);
  return threads;
}

/// Extents that `bound` leaves out are 1.
static bool isSameSize(Attribute bound, ArrayRef<int32_t> known) {
  auto size = dyn_cast<DenseI32ArrayAttr>(bound);
  return size && countThreads(size) == countThreads(known) &&
         known.take_front(size.size()) == size.asArrayRef();
}

/// `bound` is the largest size, the most threads, or "least,most".
static bool isInRange(Attribute bound, ArrayRef<int32_t> known) {
  uint64_t least = 1, most = 0;
  if (auto size = dyn_cast<DenseI32ArrayAttr>(bound)) {
    most = countThreads(size);
  } else if (auto count = dyn_cast<IntegerAttr>(bound)) {
    most = count.getValue().getLimitedValue();
  } else if (auto range = dyn_cast<StringAttr>(bound)) {
    auto [low, high] = range.getValue().split(',');
    if (!llvm::to_integer(low.trim(), least) ||
        !llvm::to_integer(high.trim(), most))
      return false;
  }
  return least <= countThreads(known) && countThreads(known) <= most;
}

static LogicalResult reconcile(FunctionOpInterface kernel) {
  struct Bound {
    StringRef name;
    ArrayRef<int32_t> known;
    bool (*allows)(Attribute, ArrayRef<int32_t>);
  };
  ArrayRef<int32_t> block = getKnownBlockSize(kernel);
  for (auto [name, known, allows] :
       {Bound{NVVMDialect::getMaxntidAttrName(), block, isInRange},
        Bound{NVVMDialect::getReqntidAttrName(), block, isSameSize},
        Bound{NVVMDialect::getClusterDimAttrName(), getKnownClusterSize(kernel),
              isSameSize},
        Bound{kRequiredSize, block, isSameSize},
        Bound{kThreadRange, block, isInRange},
        Bound{kMostThreads, block, isInRange}}) {
    Attribute bound = kernel->getDiscardableAttr(name);
    if (!bound || known.empty())
      continue;
    if (!allows(bound, known))
      return kernel.emitOpError("has ")
             << name << " = " << bound << ", which rules out its known size ("
             << known << ")";
    // The conversion states only an upper bound for NVIDIA's block.
    if (name != NVVMDialect::getReqntidAttrName())
      kernel->removeDiscardableAttr(name);
  }
  return success();
}

LogicalResult tile::reconcileLaunchBounds(gpu::GPUModuleOp module) {
  return success(llvm::all_of(
      module.getOps<FunctionOpInterface>(), [](FunctionOpInterface kernel) {
        return !isKernel(kernel) || succeeded(reconcile(kernel));
      }));
}

/// Upstream does this only for a `gpu.func`, and only from its own attributes.
static void markKernel(LLVM::LLVMFuncOp kernel, Vendor vendor) {
  Builder b(kernel);
  auto stateSize = [&](StringRef name, ArrayRef<int32_t> size) {
    if (!size.empty())
      kernel->setAttr(name, b.getDenseI32ArrayAttr(size));
  };
  Attribute prefersRegisters = kernel->removeAttr(kPrefersRegistersAttr);
  if (vendor == Vendor::AMD) {
    kernel->setAttr(ROCDLDialect::KernelAttrHelper::getNameStr(),
                    b.getUnitAttr());
    stateSize(kRequiredSize, getKnownBlockSize(kernel));
    return;
  }
  kernel->setAttr(NVVMDialect::getKernelFuncAttrName(), b.getUnitAttr());
  stateSize(NVVMDialect::getMaxntidAttrName(), getKnownBlockSize(kernel));
  if (prefersRegisters && !kernel->hasAttr(NVVMDialect::getMinctasmAttrName()))
    kernel->setAttr(NVVMDialect::getMinctasmAttrName(), b.getI32IntegerAttr(1));
  stateSize(NVVMDialect::getClusterDimAttrName(), getKnownClusterSize(kernel));
}

/// Left alone, a kernel is compiled for 1 to 256 threads, whatever size it
/// requires, and HIP refuses to launch more.
static void stateThreadRange(LLVM::LLVMFuncOp kernel) {
  Builder b(kernel);
  if (kernel->hasAttr(kThreadRange) || kernel->hasAttr(kMostThreads))
    return;
  if (auto size = kernel->getAttrOfType<DenseI32ArrayAttr>(kRequiredSize))
    kernel->setAttr(kThreadRange, b.getStringAttr(llvm::formatv(
                                      "{0},{0}", countThreads(size))));
  else
    kernel->setAttr(kMostThreads, b.getI32IntegerAttr(kMaxBlockThreads));
}

void tile::completeLaunchBounds(gpu::GPUModuleOp module, const Chip &chip) {
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (isKernel(function))
      markKernel(function, chip.vendor);
    if (chip.vendor == Vendor::AMD &&
        function->hasAttr(ROCDLDialect::KernelAttrHelper::getNameStr()))
      stateThreadRange(function);
    // ptxas takes only one of the two.
    if (function->hasAttr(NVVMDialect::getReqntidAttrName()))
      function->removeAttr(NVVMDialect::getMaxntidAttrName());
  }
}
