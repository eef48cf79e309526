//===- Layout.h - The algebra of layouts ------------------------*- C++ -*-===//
//
// A layout says which thread and register hold each element of a tile. It
// writes each coordinate as a mixed-radix number, least significant digit
// first. `tE:S` is the digit `(thread / S) % E`, and `rE:S` is the digit
// `(register / S) % E`.
//
// In `[r2:1, t4:1]`, register r of thread t holds element `r + 2 * (t % 4)`:
//
//   element   0  1  2  3  4  5  6  7
//   thread    0  0  1  1  2  2  3  3     (and 4 to 7 hold copies)
//   register  0  1  0  1  0  1  0  1
//
// Extents need not be powers of two. Where the digits cover more than the
// tile, the excess is padding. The operations below give the layout in which a
// shape op moves nothing between threads, or nothing if there is none.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_IR_LAYOUT_H
#define TILE_IR_LAYOUT_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace mlir::tile {

/// One digit of a tile coordinate: `(source / stride) % extent`.
struct Digit {
  enum Source : uint8_t { Register, Thread };

  unsigned axis;
  Source source;
  int64_t extent;
  int64_t stride;

  bool isThread() const { return source == Thread; }
  int64_t of(int64_t index) const { return index / stride % extent; }
  auto tie() const { return std::tie(axis, source, extent, stride); }
  bool operator==(const Digit &other) const { return tie() == other.tie(); }
};

/// The coordinates `offset + step * i` for `i` below `size`.
struct AxisSlice {
  int64_t offset, size, step;
};

class Layout {
public:
  /// Orders the digits by axis, drops those of extent 1 and merges neighbours,
  /// so that equal layouts compare equal.
  Layout(unsigned rank, ArrayRef<Digit> digits);

  unsigned getRank() const { return rank; }
  ArrayRef<Digit> getDigits() const { return digits; }
  /// The digits of `axis`, least significant first.
  ArrayRef<Digit> getDigits(unsigned axis) const;
  /// The extent of `axis` with its padding.
  int64_t getPaddedExtent(unsigned axis) const;
  int64_t getNumRegisters() const;
  /// The block size must be a multiple of this.
  int64_t getNumThreads() const;
  /// How many threads hold different elements. The rest hold copies.
  int64_t getNumOwners() const;

  /// What a thread's rank, or a register's number, adds to the coordinate on
  /// `axis`. The coordinate is the sum of the two.
  int64_t getOffset(unsigned axis, Digit::Source source, int64_t index) const;

  bool operator==(const Layout &other) const {
    return rank == other.rank && digits == other.digits;
  }
  bool operator!=(const Layout &other) const { return !(*this == other); }
  /// Whether the two differ at most in how they number a thread's registers.
  bool isRenumberingOf(const Layout &other) const;

  /// Axis i of the result is axis `order[i]` of this.
  ///
  ///   [t4:8], [r2:1, t8:1]  by {1, 0}  is  [r2:1, t8:1], [t4:8]
  Layout permute(ArrayRef<int64_t> order) const;

  /// For the same elements in row-major order. It fails if a new axis would end
  /// inside a digit that it does not divide, or if padding would lie between
  /// elements.
  ///
  ///   [r4:1, t32:1]  from 128 to 8x16  is  [t8:4], [r4:1, t4:1]
  std::optional<Layout> reshape(ArrayRef<int64_t> from,
                                ArrayRef<int64_t> to) const;

  /// For a part of `axis`. It fails unless each thread keeps the same
  /// registers.
  ///
  ///   [r2:1, t32:1, r2:2]  at 64:128   is  [r2:1, t32:1]
  ///   [r2:1, t32:1, r2:2]  at 1:128:2  is  [t32:1, r2:1]
  std::optional<Layout> slice(unsigned axis, AxisSlice part) const;

  /// The inverse of `slice`: a layout with `extent` elements on `axis`, of
  /// which this is `part`.
  std::optional<Layout> embed(unsigned axis, AxisSlice part,
                              int64_t extent) const;

  /// Repeats this layout as `outer` says. The digits of `outer` are the more
  /// significant, and its threads and registers count in units of this one's.
  ///
  ///   [r2:1, t4:1]  with  [t8:1, r3:1]  is  [r2:1, t32:1, r3:2]
  Layout compose(const Layout &outer) const;

  /// Deals `extent` elements of `axis` out to the threads that this has there.
  ///
  ///   [r4:1, t32:1]  for 40  is  [t32:1, r2:1]
  Layout resize(unsigned axis, int64_t extent) const;

  /// What a reduction along `axis` leaves, and a broadcast starts from. The
  /// threads of that axis now hold copies.
  Layout dropAxis(unsigned axis) const;
  /// The one-axis layout in which each thread holds its coordinates on `axis`.
  Layout keepAxis(unsigned axis) const;

  /// The inverses of `dropAxis`. Each gives a thread `run` neighbours on the
  /// new axis, and spreads more or less of the rest over the copies among
  /// `threads`.
  SmallVector<Layout, 0> insertAxis(unsigned axis, int64_t extent, int64_t run,
                                    int64_t threads) const;

private:
  /// Has `replacement` as the digits of `axis`, and numbers the registers anew.
  Layout withAxis(unsigned axis, ArrayRef<Digit> replacement) const;

  unsigned rank;
  SmallVector<Digit, 8> digits;
};

// NOLINTNEXTLINE(readability-identifier-naming): found by LLVM's hashing.
llvm::hash_code hash_value(const Layout &layout);

} // namespace mlir::tile

#endif // TILE_IR_LAYOUT_H
