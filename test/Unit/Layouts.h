//===- Layouts.h - Spelling and drawing layouts, for the tests --*- C++ -*-===//

#ifndef TILE_TEST_UNIT_LAYOUTS_H
#define TILE_TEST_UNIT_LAYOUTS_H

#include "tile/IR/Layout.h"

#include <ostream>
#include <random>

namespace mlir::tile {

inline Digit t(int64_t extent, int64_t stride) {
  return {0, Digit::Thread, extent, stride};
}
inline Digit r(int64_t extent, int64_t stride) {
  return {0, Digit::Register, extent, stride};
}

/// `layout({{t(4, 8)}, {r(2, 1)}})` is `[t4:8], [r2:1]`.
inline Layout layout(const std::vector<std::vector<Digit>> &axes) {
  SmallVector<Digit> digits;
  for (unsigned axis = 0; axis < axes.size(); ++axis)
    for (Digit digit : axes[axis])
      digits.push_back({axis, digit.source, digit.extent, digit.stride});
  return {static_cast<unsigned>(axes.size()), digits};
}

inline std::ostream &operator<<(std::ostream &os, const Layout &shown) {
  for (unsigned axis = 0; axis < shown.getRank(); ++axis) {
    os << '[';
    for (Digit digit : shown.getDigits(axis))
      os << (digit.isThread() ? 't' : 'r') << digit.extent << ':'
         << digit.stride << ' ';
    os << ']';
  }
  return os;
}

/// A layout of two axes, with small digits in any order, and gaps between the
/// thread digits.
inline Layout drawLayout(std::mt19937 &random) {
  SmallVector<Digit> digits;
  int64_t strides[2] = {1, 1};
  for (int i = 0; i < 5; ++i) {
    auto source = random() % 2 ? Digit::Thread : Digit::Register;
    auto extent = static_cast<int64_t>(2 + random() % 3);
    if (source == Digit::Register || random() % 5 != 0)
      digits.push_back({static_cast<unsigned>(random() % 2), source, extent,
                        strides[source]});
    strides[source] *= extent;
  }
  std::shuffle(digits.begin(), digits.end(), random);
  return {2, digits};
}

} // namespace mlir::tile

#endif // TILE_TEST_UNIT_LAYOUTS_H
