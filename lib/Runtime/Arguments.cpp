//===- Arguments.cpp - Checking and packing kernel arguments --------------===//

#include "tile/Runtime/Arguments.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "tile/IR/Promises.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;

std::string DType::name() const {
  static constexpr std::array kNames = {
      "bool",           "int",         "uint",
      "float",          "bfloat",      "void",
      "float8_e4m3fn",  "float8_e5m2", "float8_e4m3fnuz",
      "float8_e5m2fnuz"};
  return kind == Bool || kind > Opaque
             ? kNames[kind]
             : kNames[kind] + std::to_string(8 * bytes);
}

static bool isPassableNumber(Type type) {
  return type.isIntOrFloat() &&
         llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                            type.getIntOrFloatBitWidth());
}

/// Both vendors number generic memory 0, global memory 1 and constants 4.
static bool isHostAllocated(uint64_t space) {
  return space == 0 || space == 1 || space == 4;
}

static bool isHostAllocated(Attribute space) {
  if (auto number = dyn_cast_if_present<IntegerAttr>(space))
    return isHostAllocated(number.getValue().getLimitedValue());
  auto named = dyn_cast_if_present<gpu::AddressSpaceAttr>(space);
  return !named || named.getValue() == gpu::AddressSpace::Global;
}

static std::optional<Parameter> describe(Type type, unsigned indexWidth) {
  type = type.replace([&](IndexType index) -> Type {
    return IntegerType::get(index.getContext(), indexWidth);
  });
  if (isPassableNumber(type))
    return Parameter{Parameter::Scalar, type, {}, {}};
  if (auto pointer = dyn_cast<LLVM::LLVMPointerType>(type);
      pointer && isHostAllocated(pointer.getAddressSpace()))
    return Parameter{Parameter::Pointer, {}, {}, {}};

  auto memref = dyn_cast<MemRefType>(type);
  if (!memref || !isPassableNumber(memref.getElementType()) ||
      !isHostAllocated(memref.getMemorySpace()))
    return std::nullopt;
  Parameter parameter{Parameter::MemRef, memref.getElementType(), {}, {}};
  llvm::append_range(parameter.shape, memref.getShape());
  if (failed(memref.getStridesAndOffset(parameter.strides, parameter.offset)))
    return std::nullopt;
  return parameter;
}

FailureOr<CallingConvention>
CallingConvention::get(const KernelSignature &signature,
                       const CompileOptions &options,
                       ArrayRef<ArgumentUse> uses) {
  CallingConvention convention(signature, options.barePointers);
  llvm::append_range(convention.uses, uses);
  convention.uses.resize(signature.argumentTypes.size());
  describeWorkspace(signature, convention.uses);
  for (auto [position, type] : llvm::enumerate(signature.argumentTypes)) {
    std::optional<Parameter> parameter = describe(type, signature.indexWidth);
    if (!parameter)
      return convention.emitArgumentError(position)
             << "cannot come from a host, which passes numbers, and pointers "
                "and ranked memrefs of numbers in global memory";
    parameter->promises = position < signature.promises.size()
                              ? signature.promises[position]
                              : std::make_shared<Promises>();
    convention.expected.push_back(std::move(*parameter));
  }
  return convention;
}

std::string CallingConvention::describeArgument(unsigned position) const {
  const std::string &name = uses[position].name;
  return "argument " + std::to_string(position) +
         (name.empty() ? "" : " '" + name + "'");
}

InFlightDiagnostic
CallingConvention::emitArgumentError(unsigned position) const {
  return emitError(kernel.loc)
         << describeArgument(position) << " of '" << kernel.name << "' ("
         << kernel.argumentTypes[position] << ") ";
}

std::pair<unsigned, unsigned>
CallingConvention::slotsOf(unsigned position) const {
  unsigned first = 0, count = 0;
  for (const Parameter &parameter : parameters().take_front(position + 1)) {
    first += count;
    // A descriptor is two pointers, an offset, the sizes and the strides.
    count = parameter.kind == Parameter::MemRef && !barePointers
                ? 3 + (2 * parameter.shape.size())
                : 1;
  }
  return {first, count};
}

std::pair<SmallVector<int64_t, 4>, SmallVector<int64_t, 4>>
CallingConvention::layoutOf(unsigned position,
                            const PackedArguments &packed) const {
  const Parameter &parameter = expected[position];
  if (barePointers)
    return {parameter.shape, parameter.strides};
  auto [first, count] = slotsOf(position);
  size_t rank = parameter.shape.size();
  ArrayRef<uint64_t> slots =
      ArrayRef(packed.slots).slice(first, count).take_back(2 * rank);
  return {SmallVector<int64_t, 4>(slots.take_front(rank)),
          SmallVector<int64_t, 4>(slots.take_back(rank))};
}

LogicalResult CallingConvention::checkCount(size_t count) const {
  size_t needed = expected.size() - (kernel.workspace ? 1 : 0);
  if (count == needed || count == expected.size())
    return success();
  InFlightDiagnostic error = emitError(kernel.loc);
  error << "'" << kernel.name << "' takes " << needed
        << (needed == 1 ? " argument" : " arguments")
        << (kernel.workspace ? " and an optional workspace" : "")
        << ", but got " << count;
  if (count < needed)
    error << ": argument " << count << " (" << kernel.argumentTypes[count]
          << ") is missing";
  return error;
}

static bool holds(DType dtype, Type element) {
  if (element.isInteger(1))
    return dtype.kind == DType::Bool;
  if (dtype.bytes * 8 != element.getIntOrFloatBitWidth())
    return false;
  switch (dtype.kind) {
  case DType::Float8E4M3FN:
    return isa<Float8E4M3FNType>(element);
  case DType::Float8E5M2:
    return isa<Float8E5M2Type>(element);
  case DType::Float8E4M3FNUZ:
    return isa<Float8E4M3FNUZType>(element);
  case DType::Float8E5M2FNUZ:
    return isa<Float8E5M2FNUZType>(element);
  default:
    break;
  }
  if (element.isBF16())
    return dtype.kind == DType::BFloat;
  if (isa<FloatType>(element))
    return dtype.bytes == 1 ? dtype.kind != DType::Bool
                            : dtype.kind == DType::Float;
  return dtype.kind == DType::Int || dtype.kind == DType::UInt;
}

LogicalResult CallingConvention::checkArray(unsigned position, DType dtype,
                                            ArrayRef<int64_t> shape) const {
  const Parameter &parameter = expected[position];
  if (parameter.kind == Parameter::Scalar)
    return emitArgumentError(position) << "needs a number, but got an array";
  if (parameter.kind == Parameter::Pointer)
    return success();
  if (!holds(dtype, parameter.element))
    return emitArgumentError(position)
           << "got an array of dtype " << dtype.name();
  auto fits = [](int64_t wanted, int64_t size) {
    return size >= 0 && (ShapedType::isDynamic(wanted) || wanted == size);
  };
  if (!llvm::equal(parameter.shape, shape, fits))
    return emitArgumentError(position)
           << "got an array of shape (" << shape << ")";
  return success();
}

static PackedArguments::Extent
extentOf(unsigned position, const ArrayView &array, ArrayRef<int64_t> strides) {
  auto origin = reinterpret_cast<uint64_t>(array.data);
  if (llvm::is_contained(array.shape, 0))
    return {position, origin, origin};
  PackedArguments::Extent extent{position, origin, origin + array.dtype.bytes};
  for (auto [size, stride] : llvm::zip_equal(array.shape, strides))
    (stride < 0 ? extent.begin : extent.end) +=
        static_cast<uint64_t>(size - 1) * stride * array.dtype.bytes;
  return extent;
}

LogicalResult CallingConvention::packArray(unsigned position,
                                           const ArrayView &array,
                                           PackedArguments &packed) const {
  if (failed(checkArray(position, array.dtype, array.shape)))
    return failure();
  if (array.readOnly && uses[position].written)
    return emitArgumentError(position)
           << "is written, but got a read-only array";
  size_t rank = array.shape.size();
  SmallVector<int64_t, 8> strides(array.strides);
  if (strides.empty()) {
    strides.assign(rank, 1);
    for (size_t axis = rank; axis > 1; --axis)
      strides[axis - 2] = strides[axis - 1] * array.shape[axis - 1];
  }
  if (strides.size() != rank)
    return emitArgumentError(position)
           << "got " << strides.size() << " strides for " << rank << " axes";
  packed.extents.push_back(extentOf(position, array, strides));

  const Parameter &parameter = expected[position];
  auto address = reinterpret_cast<uint64_t>(array.data);
  if (parameter.kind == Parameter::Pointer) {
    packed.slots.push_back(address);
    return success();
  }
  // Libraries have placeholders with a shape but no storage.
  bool empty = llvm::is_contained(array.shape, 0);
  if (!address && !empty)
    return emitArgumentError(position) << "got an array that has no memory";
  if (address % array.dtype.bytes != 0)
    return emitArgumentError(position)
           << "got an array that is not aligned to its elements";

  PackedArguments::Extent extent = packed.extents.back();
  auto fitsIndex = [&](int64_t n) {
    return llvm::isIntN(kernel.indexWidth, n);
  };
  if (!llvm::all_of(array.shape, fitsIndex) ||
      !fitsIndex(int64_t((extent.end - extent.begin) / array.dtype.bytes)))
    return emitArgumentError(position)
           << "got an array too large for an index of " << kernel.indexWidth
           << " bits";

  // An identity layout's strides are dynamic wherever an inner size is, yet
  // the kernel may take them to be dense.
  bool dense =
      llvm::any_of(parameter.strides, ShapedType::isDynamic) &&
      cast<MemRefType>(kernel.argumentTypes[position]).getLayout().isIdentity();
  int64_t inner = 1;
  for (size_t axis = rank; axis-- > 0;) {
    int64_t wanted = dense ? inner : parameter.strides[axis];
    inner *= array.shape[axis];
    // Array libraries give any stride to an axis that is never stepped along.
    bool isStepped = array.shape[axis] > 1 && !empty;
    if (ShapedType::isDynamic(wanted)) {
      if (!isStepped)
        strides[axis] = parameter.nearestStride(axis, strides[axis]);
      continue;
    }
    if (strides[axis] != wanted && isStepped)
      return emitArgumentError(position)
             << "needs stride " << wanted << " along axis " << axis
             << ", but got " << strides[axis];
    strides[axis] = wanted;
  }
  if (failed(checkArrayPromises(position, array, strides)))
    return failure();

  // The kernel adds a static offset itself.
  uint64_t offset =
      ShapedType::isDynamic(parameter.offset) ? 0 : parameter.offset;
  uint64_t base = address - (offset * array.dtype.bytes);
  packed.slots.push_back(base);
  if (barePointers)
    return success();
  packed.slots.append({base, offset});
  llvm::append_range(packed.slots, array.shape);
  llvm::append_range(packed.slots, strides);
  return success();
}

FailureOr<uint64_t>
CallingConvention::packScalar(unsigned position,
                              const Argument &argument) const {
  const Parameter &parameter = expected[position];
  if (parameter.kind != Parameter::Scalar)
    return emitArgumentError(position) << "needs an array, but got a number";
  const auto *integer = std::get_if<llvm::APSInt>(&argument);

  if (auto type = dyn_cast<FloatType>(parameter.element)) {
    constexpr auto kNearest = APFloat::rmNearestTiesToEven;
    APFloat value = integer ? APFloat(type.getFloatSemantics())
                            : std::get<APFloat>(argument);
    bool inexact = false;
    APFloat::opStatus status =
        integer
            ? value.convertFromAPInt(*integer, integer->isSigned(), kNearest)
            : value.convert(type.getFloatSemantics(), kNearest, &inexact);
    if (status & APFloat::opOverflow)
      return emitArgumentError(position) << "got a number out of its range";
    return value.bitcastToAPInt().getZExtValue();
  }

  if (!integer)
    return emitArgumentError(position) << "needs an integer, but got a float";
  // Integers are signless: 255 and -1 are the same i8.
  unsigned width = parameter.element.getIntOrFloatBitWidth();
  if (integer->isNegative() ? !integer->isSignedIntN(width)
                            : !integer->isIntN(width))
    return emitArgumentError(position)
           << "cannot hold " << llvm::toString(*integer, 10);
  APInt bits = integer->extOrTrunc(width);
  if (failed(checkIntegerPromise(position, bits.getSExtValue())))
    return failure();
  return bits.getZExtValue();
}

FailureOr<PackedArguments>
CallingConvention::pack(ArrayRef<Argument> arguments) const {
  if (failed(checkCount(arguments.size())))
    return failure();
  PackedArguments packed;
  for (auto [position, argument] : llvm::enumerate(arguments)) {
    if (const auto *array = std::get_if<ArrayView>(&argument)) {
      if (failed(packArray(position, *array, packed)))
        return failure();
      continue;
    }
    FailureOr<uint64_t> bits = packScalar(position, argument);
    if (failed(bits))
      return failure();
    packed.slots.push_back(*bits);
  }
  if (failed(checkDistinct(arguments, packed)))
    return failure();
  return packed;
}

bool CallingConvention::lacksWorkspace(const PackedArguments &packed) const {
  return kernel.workspace &&
         packed.slots.size() == slotsOf(expected.size() - 1).first;
}

LogicalResult CallingConvention::packWorkspace(void *data, int64_t bytes,
                                               PackedArguments &packed) const {
  return packArray(expected.size() - 1, {data, {DType::UInt, 1}, bytes, {}},
                   packed);
}
