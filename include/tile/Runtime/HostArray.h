//===- HostArray.h - Arrays in host memory, and .npy files ------*- C++ -*-===//

#ifndef TILE_RUNTIME_HOSTARRAY_H
#define TILE_RUNTIME_HOSTARRAY_H

#include "tile/Runtime/Arguments.h"
#include "llvm/Support/Error.h"

namespace mlir::tile {

/// A dense, row-major, little-endian array.
struct HostArray {
  DType dtype;
  SmallVector<int64_t, 4> shape;
  std::vector<char> bytes;

  /// The dtype that the array has when passed for `parameter`. NumPy has no
  /// bfloat16, so any 2-byte dtype but float16 stands in for it.
  DType dtypeFor(const Parameter &parameter) const;

  /// Copies the elements to or from a layout with `strides`, in elements, whose
  /// element at indices zero is at `origin`.
  void scatter(char *origin, ArrayRef<int64_t> strides) const;
  void gather(const char *origin, ArrayRef<int64_t> strides);

  /// Prints nested lists, reading the elements as `as`.
  void print(raw_ostream &os, DType as) const;
};

/// Takes every version of the format, in either element and byte order.
llvm::Expected<HostArray> parseNpy(StringRef file);
void writeNpy(const HostArray &array, raw_ostream &os);

} // namespace mlir::tile

#endif // TILE_RUNTIME_HOSTARRAY_H
