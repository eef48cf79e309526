//===- Variants.h - Matching a launch to a variant --------------*- C++ -*-===//
//
// `values` has an `Array` or a number for each argument. _variants.py decides
// which variants exist.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PYTHON_NATIVE_VARIANTS_H
#define TILE_PYTHON_NATIVE_VARIANTS_H

#include <nanobind/nanobind.h>

#include <array>
#include <optional>
#include <vector>

namespace tile::python {

/// The widest access has this many bytes, and at most this many elements, so a
/// larger alignment or divisor would prove nothing more.
constexpr int64_t kLargestMultiple = 16;

using Grid = std::array<unsigned, 3>;

/// What a launch shows, as numbers. An array gives its address modulo
/// `kLargestMultiple`, 1 if its span overlaps no other array's, its sizes and
/// its strides. An integer gives its bits, and a float 0. The grid comes last.
std::vector<int64_t> observe(const nanobind::list &values, const Grid &grid);

/// Each row has one condition for each number that `observe` gives.
class VariantTable {
public:
  struct Condition {
    int64_t lowest, highest;
    /// A power of two.
    int64_t multiple;
    /// Leaves multiples of `kLargestMultiple` to a better variant.
    bool isStrict;

    bool admits(int64_t fact) const;
  };

  /// Takes a sequence of tuples, with the fields of `Condition`.
  void append(const nanobind::sequence &conditions);
  /// The first row that admits a launch.
  std::optional<size_t> find(const nanobind::list &values,
                             const Grid &grid) const;

private:
  std::vector<std::vector<Condition>> rows;
};

} // namespace tile::python

#endif // TILE_PYTHON_NATIVE_VARIANTS_H
