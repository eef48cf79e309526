//===- Movement.h - How far elements move between two layouts ---*- C++ -*-===//

#ifndef TILE_IR_MOVEMENT_H
#define TILE_IR_MOVEMENT_H

#include "tile/IR/Layout.h"

#include <vector>

namespace mlir::tile {

/// One coordinate of a source tile, given those of the destination:
///
///   (offset + weights[0] * c[0] + weights[1] * c[1] + ...) / divisor % modulus
///
/// That covers transposes, slices, reshapes and their inverses.
struct SourceCoordinate {
  /// `offset + step * c[axis]`, for a destination of `rank` axes.
  static SourceCoordinate along(unsigned rank, unsigned axis,
                                int64_t offset = 0, int64_t step = 1);

  int64_t offset = 0;
  SmallVector<int64_t, 4> weights;
  int64_t divisor = 1;
  /// With none, a sum that `divisor` does not divide has no source.
  std::optional<int64_t> modulus;
};

/// For each axis of the source. An empty entry is known only at run time.
using CoordinateMap = SmallVector<std::optional<SourceCoordinate>, 4>;

CoordinateMap getIdentityMap(unsigned rank);
CoordinateMap getReshapeMap(ArrayRef<int64_t> from, ArrayRef<int64_t> to);

/// The farthest that an element must go.
enum class Reach : uint8_t { Registers, Lanes, Warps };

/// Says, for each thread and register of a destination, which thread and
/// register of the source hold its element. It tries them all, which works for
/// any extents and takes time in proportion to the tile.
class Movement {
public:
  struct Tile {
    const Layout &layout;
    ArrayRef<int64_t> shape;
  };
  struct Source {
    /// Padding has none, nor has a coordinate outside the source.
    bool exists() const { return thread >= 0; }

    int32_t thread = -1, reg = -1;
  };

  Movement(Tile from, Tile to, const CoordinateMap &map, int64_t threads);

  /// The source of `reg` for each thread. Of the threads that hold copies, it
  /// is the nearest. On an axis that is known only at run time, it is the
  /// destination thread's first element.
  ArrayRef<Source> getSources(int64_t reg) const {
    return ArrayRef(sources).slice(reg * threads, threads);
  }

  Reach getReach(int64_t warpSize) const;

private:
  int64_t threads;
  std::vector<Source> sources;
  /// The source's thread digits on the axes that are known only at run time.
  SmallVector<Digit> unknownDigits;
};

} // namespace mlir::tile

#endif // TILE_IR_MOVEMENT_H
