//===- LayoutTest.cpp - The algebra of layouts ----------------------------===//
//
// The examples of Layout.h, and then properties of random layouts. Those
// compare the sets of elements that each thread holds, worked out from the
// digits alone.
//
//===----------------------------------------------------------------------===//

#include "Layouts.h"

#include <gtest/gtest.h>

#include <set>

using namespace mlir;
using namespace mlir::tile;
using Shape = SmallVector<int64_t>;

TEST(Layout, MergesNeighboursAndDropsUnitDigits) {
  EXPECT_EQ(layout({{r(2, 1), t(1, 7), r(3, 2), t(4, 1), t(2, 4)}}),
            layout({{r(6, 1), t(8, 1)}}));
  EXPECT_NE(layout({{r(2, 3), r(3, 1)}}), layout({{r(6, 1)}}));
  EXPECT_TRUE(
      layout({{r(2, 3), r(3, 1)}}).isRenumberingOf(layout({{r(6, 1)}})));
  EXPECT_FALSE(layout({{r(2, 1), t(4, 1)}})
                   .isRenumberingOf(layout({{t(4, 1), r(2, 1)}})));
}

TEST(Layout, Counts) {
  Layout gapped = layout({{t(3, 8)}, {r(2, 1), t(4, 1)}});
  EXPECT_EQ(gapped.getNumThreads(), 24);
  EXPECT_EQ(gapped.getNumOwners(), 12);
  EXPECT_EQ(gapped.getNumRegisters(), 2);
  EXPECT_EQ(gapped.getPaddedExtent(1), 8);
}

TEST(Layout, Permute) {
  EXPECT_EQ(layout({{t(4, 8)}, {r(2, 1)}, {t(8, 1)}}).permute({2, 0, 1}),
            layout({{t(8, 1)}, {t(4, 8)}, {r(2, 1)}}));
}

TEST(Layout, Reshape) {
  Layout row = layout({{r(4, 1), t(32, 1)}}),
         groups = layout({{t(8, 4)}, {r(4, 1), t(4, 1)}});
  EXPECT_EQ(row.reshape({128}, {8, 16}), groups);
  EXPECT_EQ(groups.reshape({8, 16}, {128}), row);
  // Padding at the end stays there.
  EXPECT_EQ(row.reshape({96}, {6, 16}), groups);
  EXPECT_EQ(row.reshape({96}, {1, 96, 1}),
            layout({{}, {r(4, 1), t(32, 1)}, {}}));
  // Three threads do not divide 32, and rows of 12 would have padding between
  // them.
  EXPECT_EQ(row.reshape({96}, {8, 12}), std::nullopt);
  EXPECT_EQ(groups.reshape({8, 12}, {96}), std::nullopt);
}

TEST(Layout, Slice) {
  Layout row = layout({{r(2, 1), t(32, 1), r(2, 2)}});
  EXPECT_EQ(row.slice(0, {64, 64, 1}), layout({{r(2, 1), t(32, 1)}}));
  EXPECT_EQ(row.slice(0, {1, 64, 2}), layout({{t(32, 1), r(2, 1)}}));
  EXPECT_EQ(row.slice(0, {2, 64, 1}), std::nullopt);
  EXPECT_EQ(row.slice(0, {0, 32, 4}), std::nullopt);
  EXPECT_EQ(row.slice(0, {127, 128, -1}), std::nullopt);
  EXPECT_EQ(layout({{r(8, 1)}}).slice(0, {7, 3, -3}), layout({{r(3, 1)}}));
  EXPECT_EQ(layout({{t(32, 1), r(2, 1)}}).embed(0, {1, 64, 2}, 128), row);
}

TEST(Layout, Compose) {
  EXPECT_EQ(layout({{r(2, 1), t(4, 1)}}).compose(layout({{t(8, 1), r(3, 1)}})),
            layout({{r(2, 1), t(32, 1), r(3, 2)}}));
}

TEST(Layout, Resize) {
  EXPECT_EQ(layout({{r(4, 1), t(32, 1)}}).resize(0, 40),
            layout({{t(32, 1), r(2, 1)}}));
}

/// The elements of a `shape` tile that `thread` holds.
static std::set<Shape> getHeld(const Layout &of, const Shape &shape,
                               int64_t thread) {
  std::set<Shape> held;
  for (int64_t reg = 0; reg < of.getNumRegisters(); ++reg) {
    Shape at(shape.size());
    for (Digit digit : llvm::reverse(of.getDigits()))
      at[digit.axis] = at[digit.axis] * digit.extent +
                       digit.of(digit.isThread() ? thread : reg);
    if (llvm::all_of_zip(at, shape, std::less<>()))
      held.insert(at);
  }
  return held;
}

/// Runs `check` on random layouts, each with a shape that it covers or pads.
/// `check` returns whether it had anything to compare.
static void forRandomLayouts(
    function_ref<bool(const Layout &, const Shape &, std::mt19937 &)> check) {
  int compared = 0;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    Layout drawn = drawLayout(random);
    Shape shape;
    for (unsigned axis : {0, 1})
      shape.push_back(
          std::max<int64_t>(1, drawn.getPaddedExtent(axis) -
                                   (random() % 4 == 0 ? random() % 5 : 0)));
    SCOPED_TRACE(testing::Message()
                 << drawn << " for " << shape[0] << "x" << shape[1]);
    compared += check(drawn, shape, random) ? 1 : 0;
  }
  EXPECT_GT(compared, 300);
}

TEST(Layout, ReshapeLeavesEachElementInItsThread) {
  forRandomLayouts(
      [](const Layout &from, const Shape &shape, std::mt19937 &random) {
        Shape to = {shape[0] * shape[1], 1, 1};
        for (int64_t &extent : llvm::drop_begin(to)) {
          extent = std::gcd<int64_t>(to[0], 1 + random() % 12);
          to[0] /= extent;
        }
        std::optional<Layout> reshaped = from.reshape(shape, to);
        for (int64_t thread = 0; reshaped && thread < from.getNumThreads();
             ++thread) {
          std::set<Shape> wanted;
          for (const Shape &at : getHeld(from, shape, thread)) {
            int64_t flat = at[0] * shape[1] + at[1];
            wanted.insert(
                {flat / to[2] / to[1], flat / to[2] % to[1], flat % to[2]});
          }
          EXPECT_EQ(getHeld(*reshaped, to, thread), wanted);
        }
        return reshaped.has_value();
      });
}

/// Whether each thread holds, of `part`, just what it holds of `whole` there.
static void expectPart(const Layout &whole, const Shape &shape,
                       const Layout &part, AxisSlice range) {
  for (int64_t thread = 0; thread < whole.getNumThreads(); ++thread) {
    std::set<Shape> wanted;
    for (const Shape &at : getHeld(whole, shape, thread))
      if (int64_t distance = at[1] - range.offset;
          distance >= 0 && distance % range.step == 0 &&
          distance / range.step < range.size)
        wanted.insert({at[0], distance / range.step});
    EXPECT_EQ(getHeld(part, {shape[0], range.size}, thread), wanted);
  }
}

TEST(Layout, SliceAndEmbedLeaveEachElementInItsThread) {
  forRandomLayouts([](const Layout &whole, const Shape &shape,
                      std::mt19937 &random) {
    AxisSlice range = {0, 0, 1 + static_cast<int64_t>(random() % 3)};
    range.offset = random() % 2 ? 0 : static_cast<int64_t>(random() % shape[1]);
    range.size = llvm::divideCeilSigned(shape[1] - range.offset, range.step);
    std::optional<Layout> part = whole.slice(1, range);
    if (!part)
      return false;
    expectPart(whole, shape, *part, range);
    std::optional<Layout> again = part->embed(1, range, shape[1]);
    EXPECT_TRUE(again);
    if (again)
      expectPart(*again, shape, *part, range);
    return true;
  });
}

TEST(Layout, InsertAxisUndoesDropAxis) {
  forRandomLayouts(
      [](const Layout &small, const Shape &, std::mt19937 &random) {
        auto axis = static_cast<unsigned>(random() % 3);
        for (const Layout &large :
             small.insertAxis(axis, 24, 2, 4 * small.getNumThreads())) {
          EXPECT_EQ(large.dropAxis(axis), small);
          EXPECT_GE(large.getPaddedExtent(axis), 24);
          EXPECT_EQ(4 * small.getNumThreads() % large.getNumThreads(), 0);
        }
        return true;
      });
}
