//===- Team.h - The threads that hold one line of a tile --------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_TEAM_H
#define TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_TEAM_H

#include "tile/IR/Layout.h"
#include "tile/Utils/Threads.h"

namespace mlir::tile {

constexpr int64_t kWordBytes = 4;

inline Value getWordAt(Emitter &b, Value pointer, Value index) {
  return b.offsetBytes(pointer, b.mul(index, kWordBytes));
}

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

  /// This team's `words` of a new `tile.hw.scratch`. Teams that hold copies of
  /// a line each get their own. The team must have one digit.
  Value takeScratch(int64_t words) const;
  /// `condition` is the same throughout a team. A branch on the result may hold
  /// barriers.
  Value holdsInAnyTeam(Value condition) const;

  const Team &team;
  Threads threads;
  Value number;

private:
  /// What the digits of `member` add to a rank.
  Value getRankOffset(Value member) const;
  Values readThroughScratch(ValueRange words, Value rank) const;

  Emitter &b;
  int64_t roundBytes;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_TEAM_H
