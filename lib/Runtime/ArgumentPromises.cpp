//===- ArgumentPromises.cpp - Refusing arguments that break promises ------===//

#include "tile/Analysis/Footprint.h"
#include "tile/IR/Promises.h"
#include "tile/Runtime/Arguments.h"

using namespace mlir;
using namespace mlir::tile;

int64_t Parameter::nearestStride(size_t axis, int64_t wanted) const {
  if (promises->strides.empty())
    return wanted;
  RangeAttr range = promises->strides[axis];
  int64_t step = range.getMultiple();
  return step * std::min(llvm::divideCeilSigned(
                             std::max(wanted, range.getLowest()), step),
                         llvm::divideFloorSigned(range.getHighest(), step));
}

static std::string describeRange(RangeAttr range) {
  std::string lowest = std::to_string(range.getLowest());
  if (range.getLowest() == range.getHighest())
    return lowest;
  std::string text =
      "from " + lowest + " to " + std::to_string(range.getHighest());
  if (range.getMultiple() == 1)
    return text;
  return "a multiple of " + std::to_string(range.getMultiple()) + " " + text;
}

static Footprint getFootprint(const ArrayView &array) {
  int64_t bytes = array.dtype.bytes;
  Footprint footprint{reinterpret_cast<int64_t>(array.data), bytes, {}};
  int64_t inner = 1;
  for (size_t axis = array.shape.size(); axis-- > 0;) {
    int64_t stride = array.strides.empty() ? inner : array.strides[axis];
    footprint.axes.push_back({array.shape[axis], stride * bytes});
    inner *= array.shape[axis];
  }
  return footprint;
}

LogicalResult
CallingConvention::checkArrayPromises(unsigned position, const ArrayView &array,
                                      ArrayRef<int64_t> strides) const {
  const Promises &promises = *expected[position].promises;
  if (uint64_t past =
          reinterpret_cast<uint64_t>(array.data) & (promises.align - 1))
    return emitArgumentError(position)
           << "is promised to be aligned to " << promises.align
           << " bytes, but got an array that starts " << past << " past that";
  auto check = [&](StringRef what, ArrayRef<RangeAttr> ranges,
                   ArrayRef<int64_t> numbers) -> LogicalResult {
    for (auto [axis, range] : llvm::enumerate(ranges))
      if (!range.contains(numbers[axis]))
        return emitArgumentError(position)
               << "is promised that its " << what << " along axis " << axis
               << " is " << describeRange(range) << ", but got "
               << numbers[axis];
    return success();
  };
  return success(succeeded(check("size", promises.sizes, array.shape)) &&
                 succeeded(check("stride", promises.strides, strides)));
}

LogicalResult CallingConvention::checkIntegerPromise(unsigned position,
                                                     int64_t value) const {
  RangeAttr range = expected[position].promises->range;
  if (!range || range.contains(value))
    return success();
  return emitArgumentError(position)
         << "is promised to be " << describeRange(range) << ", but got "
         << value;
}

LogicalResult
CallingConvention::checkDistinct(ArrayRef<Argument> arguments,
                                 const PackedArguments &packed) const {
  auto footprintOf = [&](const PackedArguments::Extent &extent) {
    return getFootprint(std::get<ArrayView>(arguments[extent.position]));
  };
  for (const PackedArguments::Extent &one : packed.extents) {
    if (!expected[one.position].promises->isDistinct)
      continue;
    // Arrays whose spans overlap may yet interleave, which is slower to tell.
    for (const PackedArguments::Extent &other : packed.extents)
      if (&one != &other && one.begin < other.end && other.begin < one.end &&
          intersect(footprintOf(one), footprintOf(other)) == true)
        return emitArgumentError(one.position)
               << "is promised to be distinct, but overlaps "
               << describeArgument(other.position);
  }
  return success();
}
