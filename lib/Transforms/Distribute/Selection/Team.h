//===- Team.h - The threads that hold one line of a tile --------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_TEAM_H
#define TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_TEAM_H

#include "tile/IR/Layout.h"
#include "tile/Utils/Threads.h"

namespace mlir::tile {

/// The threads that differ only in a layout's thread digits on one axis. Keys
/// carry their positions, so it does not matter which member starts with
/// which. Members are numbered by rank, which puts near numbers in one warp.
struct Team {
  Team(const Layout &layout, unsigned axis, int64_t warpSize);

  /// The bits in a member's number.
  unsigned getNumBits() const { return llvm::Log2_64_Ceil(size); }

  /// The digits of a member's number, least significant first.
  SmallVector<Digit, 2> digits;
  int64_t size = 1;
  /// This many low bits of a member's number are bits of its lane.
  unsigned laneBits = 0;
};

/// The calling thread, as a member of its team. Values are i32s.
class TeamMember {
public:
  TeamMember(Emitter &b, Operation *op, const Chip &chip, const Team &team);

  /// The `words` of the member whose number is `number ^ flips`. They are junk
  /// if there is no such member. The whole block calls this, with one `flips`,
  /// which is below `1 << bits`.
  Values readPartner(ValueRange words, Value flips, unsigned bits) const;
  /// Null if the partner always exists.
  Value hasPartner(Value flips) const;

  /// Which of the block's teams this is, from 0. Teams that hold copies of a
  /// line count apart. The team must have one digit.
  Value getTeamNumber() const;

  const Team &team;
  Threads threads;
  Value number;

private:
  /// What the digits of `member` add to a rank.
  Value getRankOffset(Value member) const;
  Values readThroughScratch(ValueRange words, Value rank) const;

  Emitter &b;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_TEAM_H
