//===- HostArray.cpp - Copying and printing host arrays -------------------===//

#include "tile/Runtime/HostArray.h"

#include "mlir/IR/BuiltinTypes.h"

#include <charconv>
#include <cmath>
#include <cstring>

using namespace mlir;
using namespace mlir::tile;

DType HostArray::dtypeFor(const Parameter &parameter) const {
  if (isa_and_present<BFloat16Type>(parameter.element) && dtype.bytes == 2 &&
      dtype.kind != DType::Float)
    return {DType::BFloat, 2};
  return dtype;
}

/// Calls `copy(dense, strided, bytes)` with the byte offsets of each run of
/// elements that is contiguous in both layouts.
static void forEachRun(const HostArray &array, ArrayRef<int64_t> strides,
                       function_ref<void(size_t, int64_t, size_t)> copy) {
  size_t outerRank = array.shape.size();
  int64_t run = 1;
  while (outerRank > 0 && strides[outerRank - 1] == run)
    run *= array.shape[--outerRank];

  int64_t elementBytes = array.dtype.bytes;
  size_t runBytes = run * elementBytes;
  SmallVector<int64_t> index(outerRank, 0);
  int64_t offset = 0;
  for (size_t dense = 0; dense < array.bytes.size(); dense += runBytes) {
    copy(dense, offset * elementBytes, runBytes);
    for (size_t axis = outerRank; axis-- > 0;) {
      if (++index[axis] < array.shape[axis]) {
        offset += strides[axis];
        break;
      }
      offset -= (array.shape[axis] - 1) * strides[axis];
      index[axis] = 0;
    }
  }
}

void HostArray::scatter(char *origin, ArrayRef<int64_t> strides) const {
  forEachRun(*this, strides, [&](size_t dense, int64_t strided, size_t size) {
    std::memcpy(origin + strided, &bytes[dense], size);
  });
}

void HostArray::gather(const char *origin, ArrayRef<int64_t> strides) {
  forEachRun(*this, strides, [&](size_t dense, int64_t strided, size_t size) {
    std::memcpy(&bytes[dense], origin + strided, size);
  });
}

/// Prints the fewest digits that read back as `value`.
template <typename Float>
static void printFloat(raw_ostream &os, Float value) {
  if (std::isnan(value)) {
    os << "nan";
    return;
  }
  std::array<char, 32> text;
  char *end = std::to_chars(text.begin(), text.end(), value).ptr;
  os << StringRef(text.data(), end - text.data());
}

static void printElement(raw_ostream &os, DType dtype, const char *data) {
  uint64_t bits = 0;
  std::memcpy(&bits, data, dtype.bytes);
  if (dtype.kind == DType::Bool)
    os << (bits & 1 ? "true" : "false");
  else if (dtype.kind == DType::Int)
    os << llvm::SignExtend64(bits, 8 * dtype.bytes);
  else if (dtype.kind == DType::UInt || dtype.kind == DType::Opaque)
    os << bits;
  else if (dtype.bytes == 8)
    printFloat(os, llvm::bit_cast<double>(bits));
  else if (dtype.bytes == 4)
    printFloat(os, llvm::bit_cast<float>(static_cast<uint32_t>(bits)));
  else
    printFloat(os, APFloat(dtype.kind == DType::BFloat ? APFloat::BFloat()
                                                       : APFloat::IEEEhalf(),
                           APInt(16, bits))
                       .convertToFloat());
}

static void printNested(raw_ostream &os, DType dtype, ArrayRef<int64_t> shape,
                        const char *&next) {
  if (shape.empty()) {
    printElement(os, dtype, next);
    next += dtype.bytes;
    return;
  }
  os << '[';
  llvm::interleaveComma(llvm::seq(shape.front()), os, [&](int64_t) {
    printNested(os, dtype, shape.drop_front(), next);
  });
  os << ']';
}

void HostArray::print(raw_ostream &os, DType as) const {
  const char *next = bytes.data();
  if (bytes.empty())
    os << "[]";
  else
    printNested(os, as, shape, next);
}
