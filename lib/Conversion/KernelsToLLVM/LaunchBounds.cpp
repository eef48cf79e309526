//===- LaunchBounds.cpp - The block sizes that a kernel allows ------------===//

#include "KernelsToLLVM/LaunchBounds.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "tile/Utils/Grids.h"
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

static uint64_t countThreads(DenseI32ArrayAttr size) {
  uint64_t threads = 1;
  for (int32_t extent : size.asArrayRef())
    threads = llvm::SaturatingMultiply<uint64_t>(threads, extent);
  return threads;
}

/// Extents that `bound` leaves out are 1.
static bool isSameSize(Attribute bound, DenseI32ArrayAttr known) {
  auto size = dyn_cast<DenseI32ArrayAttr>(bound);
  return size && countThreads(size) == countThreads(known) &&
         known.asArrayRef().take_front(size.size()) == size.asArrayRef();
}

/// `bound` is the largest size, the most threads, or "least,most".
static bool isInRange(Attribute bound, DenseI32ArrayAttr known) {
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

/// The function's own attribute, if it is a `gpu.func`, or else that of the
/// `gpu` dialect. `Helper` names the latter.
template <typename Helper>
static DenseI32ArrayAttr getKnownSize(Operation *function) {
  StringRef name = Helper::getNameStr();
  if (auto own =
          function->getAttrOfType<DenseI32ArrayAttr>(name.split('.').second))
    return own;
  return function->getAttrOfType<DenseI32ArrayAttr>(name);
}

static DenseI32ArrayAttr getBlockSize(Operation *function) {
  return getKnownSize<gpu::GPUDialect::KnownBlockSizeAttrHelper>(function);
}

static DenseI32ArrayAttr getClusterSize(Operation *function) {
  return getKnownSize<gpu::GPUDialect::KnownClusterSizeAttrHelper>(function);
}

static LogicalResult reconcile(FunctionOpInterface kernel) {
  struct Bound {
    StringRef name;
    DenseI32ArrayAttr known;
    bool (*allows)(Attribute, DenseI32ArrayAttr);
  };
  DenseI32ArrayAttr block = getBlockSize(kernel);
  for (auto [name, known, allows] :
       {Bound{NVVMDialect::getMaxntidAttrName(), block, isInRange},
        Bound{NVVMDialect::getReqntidAttrName(), block, isSameSize},
        Bound{NVVMDialect::getClusterDimAttrName(), getClusterSize(kernel),
              isSameSize},
        Bound{kRequiredSize, block, isSameSize},
        Bound{kThreadRange, block, isInRange},
        Bound{kMostThreads, block, isInRange}}) {
    Attribute bound = kernel->getDiscardableAttr(name);
    if (!bound || !known)
      continue;
    if (!allows(bound, known))
      return kernel.emitOpError("has ")
             << name << " = " << bound << ", which rules out its known size ("
             << known.asArrayRef() << ")";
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
  auto state = [&](StringRef name, Attribute value) {
    if (value)
      kernel->setAttr(name, value);
  };
  Attribute unit = UnitAttr::get(kernel.getContext());
  if (vendor == Vendor::AMD) {
    state(ROCDLDialect::KernelAttrHelper::getNameStr(), unit);
    state(kRequiredSize, getBlockSize(kernel));
    return;
  }
  state(NVVMDialect::getKernelFuncAttrName(), unit);
  state(NVVMDialect::getMaxntidAttrName(), getBlockSize(kernel));
  // Otherwise ptxas serialises a loop's loads to fit more blocks than there
  // are.
  if (hasRegistersToSpare(kernel) &&
      !kernel->hasAttr(NVVMDialect::getMinctasmAttrName()))
    state(NVVMDialect::getMinctasmAttrName(),
          Builder(kernel).getI32IntegerAttr(1));
  state(NVVMDialect::getClusterDimAttrName(), getClusterSize(kernel));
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
