//===- Promises.cpp - What a kernel's arguments promise -------------------===//

#include "tile/IR/Promises.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/IR/Workspace.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult RangeAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                int64_t lowest, int64_t highest,
                                int64_t multiple) {
  if (multiple < 1)
    return emitError() << "a range's multiple must be positive";
  if (lowest > highest || llvm::divideCeilSigned(lowest, multiple) >
                              llvm::divideFloorSigned(highest, multiple))
    return emitError() << "the range is empty";
  return success();
}

static SmallVector<RangeAttr> getRanges(Attribute list) {
  if (!list)
    return {};
  return llvm::to_vector(cast<ArrayAttr>(list).getAsRange<RangeAttr>());
}

Promises Promises::of(FunctionOpInterface kernel, unsigned argument) {
  Promises promises;
  if (auto align = kernel.getArgAttrOfType<IntegerAttr>(argument, kAlign))
    promises.align = align.getInt();
  promises.isDistinct = kernel.getArgAttr(argument, kDistinct) != nullptr;
  promises.sizes = getRanges(kernel.getArgAttr(argument, kSizes));
  promises.strides = getRanges(kernel.getArgAttr(argument, kStrides));
  promises.range = kernel.getArgAttrOfType<RangeAttr>(argument, kRange);
  return promises;
}

Promises Promises::of(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return {};
  auto function = dyn_cast_if_present<FunctionOpInterface>(
      argument.getOwner()->getParentOp());
  if (!function || argument.getArgNumber() >= function.getNumArguments())
    return {};
  return of(function, argument.getArgNumber());
}

/// `stated` are the sizes or the strides in the memref's type.
static LogicalResult verifyRanges(function_ref<InFlightDiagnostic()> emitError,
                                  Attribute value, ArrayRef<int64_t> stated) {
  auto list = dyn_cast<ArrayAttr>(value);
  if (!list || list.size() != stated.size() ||
      !llvm::all_of(list, llvm::IsaPred<RangeAttr>))
    return emitError() << "must list one #tile.range for each of the "
                       << stated.size() << " dimensions";
  for (auto [range, number] : llvm::zip_equal(getRanges(list), stated))
    if (ShapedType::isStatic(number) && !range.contains(number))
      return emitError() << "excludes the " << number << " of its type";
  return success();
}

LogicalResult TileDialect::verifyRegionArgAttribute(Operation *op,
                                                    unsigned regionIndex,
                                                    unsigned argIndex,
                                                    NamedAttribute attribute) {
  StringRef name = attribute.getName();
  Attribute value = attribute.getValue();
  auto emitError = [&] {
    return op->emitOpError()
           << "attribute '" << name << "' of argument " << argIndex << " ";
  };
  if (!llvm::is_contained(Promises::kNames, name) && name != kWorkspaceAttr)
    return emitError() << "is not one of " << llvm::join(Promises::kNames, ", ")
                       << ", " << kWorkspaceAttr;
  auto function = cast<FunctionOpInterface>(op);
  if (!op->hasAttr(gpu::GPUDialect::getKernelFuncAttrName()))
    return emitError() << "is allowed only on a kernel";

  Type type = function.getArgumentTypes()[argIndex];
  if (name == Promises::kRange) {
    if (!type.isSignlessIntOrIndex() || !isa<RangeAttr>(value))
      return emitError() << "must be a #tile.range, on an integer or an index";
    return success();
  }
  auto memref = dyn_cast<MemRefType>(type);
  if (name == kWorkspaceAttr &&
      (!memref || memref.getRank() != 1 || !memref.getLayout().isIdentity() ||
       !memref.getElementType().isSignlessInteger(8) || !isa<UnitAttr>(value) ||
       argIndex + 1 != function.getNumArguments()))
    return emitError() << "takes no value, and is allowed only on the last "
                          "argument, a dense memref of i8 of rank 1";
  if (!memref || !memref.isStrided())
    return emitError() << "is allowed only on a strided memref";
  if (name == Promises::kSizes)
    return verifyRanges(emitError, value, memref.getShape());
  if (name == Promises::kStrides)
    return verifyRanges(emitError, value, memref.getStridesAndOffset().first);
  if (name == Promises::kDistinct && !isa<UnitAttr>(value))
    return emitError() << "takes no value";
  auto align = dyn_cast<IntegerAttr>(value);
  if (name == Promises::kAlign &&
      (!align || !align.getType().isSignlessInteger(64) || align.getInt() < 1 ||
       !align.getValue().isPowerOf2()))
    return emitError() << "must be a power of two of bytes";
  return success();
}

LogicalResult TileDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attribute) {
  if (llvm::is_contained(Promises::kNames, attribute.getName().strref()) ||
      attribute.getName() == kWorkspaceAttr)
    return op->emitOpError() << "attribute " << attribute.getName()
                             << " belongs on a kernel's argument";
  if (attribute.getName() == kMayAddWorkspaceAttr &&
      (!isa<UnitAttr>(attribute.getValue()) ||
       !op->hasAttr(gpu::GPUDialect::getKernelFuncAttrName())))
    return op->emitOpError() << "attribute " << attribute.getName()
                             << " takes no value, and belongs on a kernel";
  return success();
}
