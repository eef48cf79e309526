//===- Misaligned.h - Wide accesses at any address --------------*- C++ -*-===//
//
// A run that starts off alignment could go element by element. But then each
// of a warp's instructions touches all of the warp's lines: a load uses L1
// eight times over, and a store sends L2 eight parts of every sector.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_LEGALIZE_MISALIGNED_H
#define TILE_LIB_TRANSFORMS_LEGALIZE_MISALIGNED_H

#include "tile/Utils/Threads.h"

namespace mlir::tile {

constexpr unsigned kBytesInWord = 4;

/// Loads 16 bytes of 8- or 16-bit elements, and no byte outside them. Wherever
/// they start they hold three aligned words, two of which are an aligned pair.
/// The other four bytes lie at the ends, and are loaded in granules.
class MisalignedLoad {
public:
  /// The run lies a multiple of 16 bytes from `row`, which is aligned to a
  /// granule: an element or several, up to a word.
  MisalignedLoad(Emitter &b, Type runType, Value row, unsigned granuleBytes);

  static bool accepts(Emitter &b, Type runType);

  /// These give the same types. Loading and joining are apart so that all runs
  /// can be in flight before any is awaited.
  Values loadPieces(Value offset, function_ref<Value(Type, Value)> load) const;
  Values splitIntoPieces(Value splat) const;
  Value join(ValueRange loaded) const;

private:
  Emitter &b;
  Type runType;
  unsigned granuleBytes;
  /// The bytes before the first aligned word.
  Value headBytes;
  /// Whether that word precedes the pair.
  Value isWordFirst;
  /// The type and address of each piece of a run at `row` itself.
  SmallVector<std::pair<Type, Value>> pieces;
};

/// Stores the runs of a stretch of lanes that are abreast. Each lane shifts its
/// run by the misalignment and fills it up from the next lane's, which gives an
/// aligned piece. The last lane's next is the first, so its piece holds the two
/// ends of the stretch. The whole warp takes part.
class MisalignedStore {
public:
  using Store = std::function<void(Value value, Value address)>;

  /// `stretch` divides the warp size. `store` gets aligned addresses.
  MisalignedStore(Emitter &b, const Threads &threads, int64_t stretch,
                  Store store);

  struct Run {
    Value value;
    /// The run lies `offset` bytes from `row`, which is a multiple of its size.
    Value row, offset;
  };

  /// For runs that are wholly on and contiguous, in all lanes.
  void storeWhole(ArrayRef<Run> runs) const;
  /// The same for runs in one row. Where it can, it branches once on the
  /// misalignment, in place of the selects of every run.
  void storeWholeRow(ArrayRef<Run> runs) const;
  /// Stores what it can of a run that is so only if `isWhole`. Returns for each
  /// element whether it is still to be stored, if it is on.
  Values storePart(const Run &run, Value isWhole) const;

private:
  /// The whole words in `Piece::headBytes`, where a branch has settled them.
  using HeadWords = std::optional<unsigned>;

  struct Piece {
    /// Whether `headBytes` has the bit of `size` set.
    Value headIncludes(Emitter &b, unsigned size) const;

    Values words;
    /// How far into the run it starts.
    Value headBytes;
    HeadWords headWords;
  };

  Value emitHeadBytes(const Run &run) const;
  Piece shiftIn(const Run &run, HeadWords headWords) const;
  void storeShifted(ArrayRef<Run> runs, HeadWords headWords) const;
  /// Branches on the bits of the head's words from `bit` down. The higher ones
  /// are those of `headWords`.
  void branchOnHead(ArrayRef<Run> runs, unsigned bit, unsigned headWords) const;
  /// Stores `bits` at `start` bytes into the run.
  void storeAt(const Run &run, Value start, Value bits) const;
  void storeEnds(const Run &run, Piece piece) const;

  Emitter &b;
  int64_t stretch;
  Store store;
  Value lane, place, isLast;
  Type laneBits;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LEGALIZE_MISALIGNED_H
