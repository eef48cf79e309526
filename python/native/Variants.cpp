//===- Variants.cpp - Matching a launch to a variant ----------------------===//

#include "Variants.h"

#include "Array.h"

#include <algorithm>
#include <functional>

namespace nb = nanobind;
using namespace tile::python;

namespace {
/// The addresses from an array's lowest byte to just past its highest.
struct Span {
  uintptr_t begin, end;
  /// Where the fact stands that it overlaps no other.
  size_t distinctFact;
};
} // namespace

static Span observeArray(const Array &array, std::vector<int64_t> &facts) {
  const MlirTileArray &view = array.view();
  auto address = reinterpret_cast<uintptr_t>(view.data);
  facts.push_back(address % kLargestMultiple);
  Span span = {address, address + view.elementBytes, facts.size()};
  facts.push_back(1);
  facts.insert(facts.end(), view.shape, view.shape + view.rank);

  // A dense axis of extent 1 may state any stride, but gets the dense one.
  size_t strides = facts.size();
  facts.resize(strides + view.rank);
  intptr_t firstDense = view.rank - array.denseAxes();
  int64_t elements = 1;
  for (intptr_t axis = view.rank - 1; axis >= 0; --axis) {
    int64_t stride = axis >= firstDense ? elements : view.strides[axis];
    facts[strides + axis] = stride;
    (stride < 0 ? span.begin : span.end) +=
        static_cast<uintptr_t>(view.shape[axis] - 1) * stride *
        view.elementBytes;
    elements *= view.shape[axis];
  }
  if (elements == 0)
    span.begin = span.end = 0;
  return span;
}

std::vector<int64_t> tile::python::observe(const nb::list &values,
                                           const Grid &grid) {
  constexpr size_t kFactsOfMatrix = 6;
  std::vector<int64_t> facts;
  std::vector<Span> spans;
  facts.reserve((kFactsOfMatrix * values.size()) + grid.size());
  spans.reserve(values.size());
  for (nb::handle value : values) {
    if (const Array *array = Array::from(value)) {
      Span span = observeArray(*array, facts);
      for (const Span &other : spans)
        if (span.begin < other.end && other.begin < span.end)
          facts[span.distinctFact] = facts[other.distinctFact] = 0;
      spans.push_back(span);
    } else {
      facts.push_back(PyLong_Check(value.ptr())
                          ? PyLong_AsUnsignedLongLongMask(value.ptr())
                          : 0);
    }
  }
  facts.insert(facts.end(), grid.begin(), grid.end());
  return facts;
}

bool VariantTable::Condition::admits(int64_t fact) const {
  return lowest <= fact && fact <= highest && (fact & (multiple - 1)) == 0 &&
         !(isStrict && fact % kLargestMultiple == 0);
}

void VariantTable::append(const nb::sequence &conditions) {
  std::vector<Condition> row;
  for (nb::handle fields : conditions)
    row.push_back({nb::cast<int64_t>(fields[0]), nb::cast<int64_t>(fields[1]),
                   nb::cast<int64_t>(fields[2]), nb::cast<bool>(fields[3])});
  rows.push_back(std::move(row));
}

std::optional<size_t> VariantTable::find(const nb::list &values,
                                         const Grid &grid) const {
  std::vector<int64_t> facts = observe(values, grid);
  for (size_t row = 0; row < rows.size(); ++row)
    if (std::equal(rows[row].begin(), rows[row].end(), facts.begin(),
                   facts.end(), std::mem_fn(&Condition::admits)))
      return row;
  return std::nullopt;
}
