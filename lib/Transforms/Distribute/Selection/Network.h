//===- Network.h - Sorting networks over registers and threads --*- C++ -*-===//
//
// A sorted *run* lies across the registers of some members of a team, with the
// registers as the least significant part of a key's place in it.
//
// Runs are merged by the form of Batcher's bitonic network in which every
// comparator points the same way: the first step compares each key with its
// mirror image in the other run. Missing keys can then count as greater than
// all others, so the team may have any size.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_NETWORK_H
#define TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_NETWORK_H

#include "Distribute/Selection/Keys.h"
#include "Distribute/Selection/Team.h"

namespace mlir::tile {

/// The least `count` of a thread's own keys, in order. `count` is a power of
/// two, and empty keys make up any shortfall.
Keys keepLeast(Emitter &b, ArrayRef<Key> keys, int64_t count);

/// What each bit of a member's number does in finding the least keys of a line.
/// Only a power of two of them can be kept, so this rounds `k` up.
struct NetworkShape {
  NetworkShape(const Team &team, int64_t keysEach, int64_t k);

  /// The keys that a member keeps of its own.
  int64_t registers;
  /// First, members that differ in these bits sort their keys into one run.
  unsigned firstSortBit, endSortBit;
  /// Then each lower bit merges two runs, and drops the greater half. That
  /// leaves twice the members with half the registers.
  int64_t getFinalRegisters() const { return registers >> firstSortBit; }
  // Last, each higher bit does the same, but both sides keep the lesser half.
};

class Network {
public:
  /// If `rolls`, the steps between members are loops.
  Network(Emitter &b, const TeamMember &member, bool rolls)
      : b(b), member(member), rolls(rolls) {}

  /// Takes each member's sorted keys. Leaves the least keys of each line in one
  /// run, which starts at member 0.
  void keepLeastOfTeam(KeyLines &lines, const NetworkShape &shape) const;

  /// Joins the sorted keys of members that differ only in the bits from
  /// `firstBit` to before `endBit` into one run.
  void sortAcross(KeyLines &lines, unsigned firstBit, unsigned endBit) const;

  /// Compares each key with one of the member `number ^ flips`: the one in the
  /// same register, or if `mirrors` in the opposite one. The member that has
  /// `upperBit` set keeps the greater. `flips` is below `1 << bits`.
  void compareAcross(KeyLines &lines, Value flips, unsigned bits,
                     Value upperBit, bool mirrors) const;

private:
  /// Calls `step` with `1 << bit` for `count` bits, going up or down from the
  /// one that is set in `start`.
  void forEachBit(KeyLines &lines, Value start, Value count, bool goesUp,
                  function_ref<void(Value bit, Value index)> step) const;
  /// The steps of a bitonic merge on the `count` member bits below `bit`.
  void mergeAcross(KeyLines &lines, Value bit, Value count,
                   unsigned bits) const;
  void mergeRegisters(KeyLines &lines) const;
  void keepLesserAndHalve(KeyLines &lines, unsigned bit,
                          const NetworkShape &shape) const;

  Emitter &b;
  const TeamMember &member;
  bool rolls;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_NETWORK_H
