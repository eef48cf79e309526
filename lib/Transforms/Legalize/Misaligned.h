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

/// Loads 16 bytes of 8- or 16-bit elements, and no byte outside them. Wherever
/// they start they hold three aligned words, two of which are an aligned pair.
/// The other four bytes lie at the ends, and are loaded as elements.
class MisalignedLoad {
public:
  /// The run lies a multiple of 16 bytes from `row`.
  MisalignedLoad(Emitter &b, Type runType, Value row);

  static bool accepts(Emitter &b, Type runType);

  /// These give the same types. Loading and joining are apart so that all runs
  /// can be in flight before any is awaited.
  Values loadPieces(Value offset, function_ref<Value(Type, Value)> load) const;
  Values splitIntoPieces(Value splat) const;
  Value join(ValueRange loaded) const;

private:
  Emitter &b;
  Type runType;
  unsigned elementBytes;
  /// The bytes before the first aligned word.
  Value headBytes;
  /// Whether that word precedes the pair.
  Value isWordFirst;
  /// The type and address of each piece of a run at `row` itself.
  SmallVector<std::pair<Type, Value>> pieces;
};

/// Stores the runs of lanes that are abreast. Each lane stores the aligned
/// piece that starts in its run, with the start of the next lane's run. What is
/// left at the ends of a stretch goes element by element. The whole warp takes
/// part.
class MisalignedStore {
public:
  /// `abreast` is as in `tile.multi_access`.
  MisalignedStore(Emitter &b, const Threads &threads, int64_t abreast);

  /// `address` is the run's, and lies a multiple of its size from `row`. It is
  /// used only if `isWhole`, or the run is wholly on and contiguous. Returns
  /// for each element whether it is still to be stored, if it is on.
  Values storePiece(Value run, Value address, Value row, Value isWhole) const;

private:
  Value readNextLane(Value word) const;

  Emitter &b;
  int64_t warpSize;
  /// The bit of the lane that holds the run before or after this lane's, or 0.
  Value previousLane, nextLane;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LEGALIZE_MISALIGNED_H
