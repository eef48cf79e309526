//===- MovementTest.cpp - How far elements move between two layouts -------===//

#include "Layouts.h"

#include "tile/IR/Movement.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t kThreads = 64, kWarpSize = 32;

static Reach getReach(const Layout &from, const Layout &to,
                      const CoordinateMap &map = getIdentityMap(1)) {
  return Movement({from, {128}}, {to, {128}}, map, kThreads)
      .getReach(kWarpSize);
}

TEST(Movement, Reach) {
  Layout pairs = layout({{r(2, 1), t(64, 1)}});
  EXPECT_EQ(getReach(pairs, pairs), Reach::Registers);
  EXPECT_EQ(getReach(pairs, layout({{t(32, 1), r(2, 1), t(2, 32)}})),
            Reach::Lanes);
  EXPECT_EQ(getReach(pairs, layout({{t(64, 1), r(2, 1)}})), Reach::Warps);
}

TEST(Movement, TakesTheNearestCopy) {
  Layout inEachWarp = layout({{r(4, 1), t(32, 1)}}),
         spread = layout({{t(64, 1), r(2, 1)}});
  EXPECT_EQ(getReach(inEachWarp, spread), Reach::Lanes);
  EXPECT_EQ(getReach(spread, inEachWarp), Reach::Warps);
  EXPECT_EQ(getReach(layout({{r(128, 1)}}), spread), Reach::Registers);
}

TEST(Movement, ACoordinateKnownAtRunTimeMayBeAny) {
  Layout inEachThread = layout({{r(128, 1)}});
  CoordinateMap unknown(1);
  EXPECT_EQ(getReach(inEachThread, inEachThread, unknown), Reach::Registers);
  EXPECT_EQ(getReach(layout({{r(4, 1), t(32, 1)}}), inEachThread, unknown),
            Reach::Lanes);
  EXPECT_EQ(getReach(layout({{r(2, 1), t(64, 1)}}), inEachThread, unknown),
            Reach::Warps);
}

TEST(Movement, Sources) {
  // Element c of 5 is element 7 - 2c of 8, where that exists.
  Layout from = layout({{r(2, 1), t(4, 1)}}), to = layout({{t(4, 1), r(2, 1)}});
  Movement movement({from, {8}}, {to, {5}},
                    {SourceCoordinate::along(1, 0, 7, -2)}, 4);
  for (auto [thread, source] : llvm::enumerate(movement.getSources(0))) {
    EXPECT_EQ(source.thread, 3 - static_cast<int32_t>(thread));
    EXPECT_EQ(source.reg, 1);
  }
  for (Movement::Source source : movement.getSources(1))
    EXPECT_FALSE(source.exists());
}
