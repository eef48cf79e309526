//===- Footprint.cpp - Whether two strided arrays share a byte ------------===//
//
// Setting an address in one array equal to an address in the other gives
//
//   c[0] x[0] + c[1] x[1] + ... = distance,   with 0 <= x[i] <= last[i].
//
// A depth-first search solves it from the largest coefficient down. When each
// stride spans the smaller ones, that leaves one or two choices at each level.
//
//===----------------------------------------------------------------------===//

#include "tile/Analysis/Footprint.h"

#include "llvm/ADT/DynamicAPInt.h"
#include "llvm/ADT/STLExtras.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;
using Integer = llvm::DynamicAPInt;

constexpr int kMaxSearchSteps = 1 << 16;

namespace {
struct Term {
  Integer coefficient, last;
  /// The largest sum of the later terms, and the GCD of this coefficient and
  /// theirs.
  Integer rest, divisor;
};
} // namespace

static std::optional<bool> solve(ArrayRef<Term> terms, const Integer &distance,
                                 int &stepsLeft) {
  if (terms.empty())
    return distance == 0;
  const Term &term = terms.front();
  if (distance % term.divisor != 0)
    return false;
  Integer low =
      std::max(Integer(0), ceilDiv(distance - term.rest, term.coefficient));
  Integer high = std::min(term.last, floorDiv(distance, term.coefficient));
  for (Integer x = low; x <= high; ++x) {
    if (--stepsLeft < 0)
      return std::nullopt;
    std::optional<bool> found =
        solve(terms.drop_front(), distance - x * term.coefficient, stepsLeft);
    if (found != false)
      return found;
  }
  return false;
}

std::optional<bool> tile::intersect(const Footprint &a, const Footprint &b) {
  Integer distance = Integer(b.origin) - a.origin;
  // Terms of one coefficient merge, by adding their ranges.
  std::map<Integer, Integer> ranges;
  for (auto [array, sign] : {std::pair(&a, 1), std::pair(&b, -1)}) {
    auto axes = array->axes;
    axes.push_back({array->elementBytes, 1});
    for (auto [extent, stride] : axes) {
      if (extent < 1)
        return false;
      Integer coefficient = Integer(stride) * sign, last(extent - 1);
      // Counting from the other end makes the coefficient positive.
      if (coefficient < 0)
        distance -= coefficient * last;
      if (coefficient != 0)
        ranges[abs(coefficient)] += last;
    }
  }
  SmallVector<Term> terms;
  Integer rest(0), divisor(0);
  for (const auto &[coefficient, last] : ranges) {
    divisor = gcd(divisor, coefficient);
    terms.insert(terms.begin(), {coefficient, last, rest, divisor});
    rest += coefficient * last;
  }
  int stepsLeft = kMaxSearchSteps;
  return solve(terms, distance, stepsLeft);
}
