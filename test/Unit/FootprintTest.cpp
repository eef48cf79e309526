//===- FootprintTest.cpp - Whether two strided arrays share a byte --------===//

#include "tile/Analysis/Footprint.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

using namespace mlir;
using namespace mlir::tile;

static std::set<int64_t> listBytes(const Footprint &array) {
  std::set<int64_t> bytes;
  for (int64_t i = 0; i < array.axes[0].extent; ++i)
    for (int64_t j = 0; j < array.axes[1].extent; ++j)
      for (int64_t byte = 0; byte < array.elementBytes; ++byte)
        bytes.insert(array.origin + i * array.axes[0].strideBytes +
                     j * array.axes[1].strideBytes + byte);
  return bytes;
}

TEST(Footprint, AgreesWithListingTheBytes) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    std::mt19937 random(seed);
    auto between = [&](int64_t low, int64_t high) {
      return std::uniform_int_distribution(low, high)(random);
    };
    auto draw = [&]() -> Footprint {
      return {
          between(0, 60),
          between(1, 4),
          {{between(0, 5), between(-30, 30)}, {between(1, 4), between(-9, 9)}}};
    };
    Footprint a = draw(), b = draw();
    std::set<int64_t> bytes = listBytes(a);
    bool share = llvm::any_of(
        listBytes(b), [&](int64_t byte) { return bytes.count(byte) != 0; });
    EXPECT_EQ(intersect(a, b), share) << "seed " << seed;
  }
}

TEST(Footprint, HugeInterleavedArrays) {
  constexpr int64_t kRows = int64_t{1} << 30, kRowBytes = int64_t{1} << 20;
  Footprint even = {0, 4, {{kRows, kRowBytes}, {kRowBytes / 8, 8}}}, odd = even;
  odd.origin = 4;
  EXPECT_EQ(intersect(even, odd), false);
  odd.origin = kRowBytes * (kRows - 1) + 2;
  EXPECT_EQ(intersect(even, odd), true);
}
