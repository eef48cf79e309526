//===- Array.h - Borrowing an array through DLPack --------------*- C++ -*-===//

#ifndef TILE_PYTHON_NATIVE_ARRAY_H
#define TILE_PYTHON_NATIVE_ARRAY_H

#include "tile-c/Runtime.h"

#include <nanobind/ndarray.h>

#include <memory>
#include <optional>

namespace tile::python {

struct ManagedTensor;
struct ExchangeAPI;

/// Keeps another library's array alive, and copies none of it.
class Array {
public:
  /// Takes what `__dlpack__` returned. `kind`, an `MlirTileElementKind`, is
  /// what the elements really are where a library can only export their bits.
  Array(nanobind::capsule capsule, bool readOnly, std::optional<int> kind);

  /// Borrows through DLPack's C exchange API, which runs no Python code. Gives
  /// nothing if the object's type has no such API.
  static std::optional<Array> exchange(nanobind::handle object);
  /// The same, given what `findExchangeAPI` gave for the object's type.
  Array(nanobind::handle object, const ExchangeAPI &api);
  static const ExchangeAPI *findExchangeAPI(nanobind::handle type);

  /// Null if `value` is no `Array`. It is quicker than nanobind's casts.
  static const Array *from(nanobind::handle value) {
    static const nanobind::handle kType = nanobind::type<Array>();
    return value.type().is(kType) ? nanobind::inst_ptr<Array>(value) : nullptr;
  }

  const MlirTileArray &view() const { return array; }
  /// The shape and the strides, as two tuples.
  nanobind::tuple layout() const;
  /// The memory from the first element on, under another shape and strides,
  /// which DLPack has no way to ask a library for.
  Array restrided(const nanobind::tuple &shape, const nanobind::tuple &strides,
                  bool forceWritable) const;
  nanobind::dlpack::device device() const { return place; }
  /// How many of the last axes are dense and row-major.
  int denseAxes() const;
  /// Whether an allocation holds all elements. No stride may be negative.
  bool liesWithin(uintptr_t address, size_t bytes) const;
  /// The stream on which the array's library now works. Needs `exchange`.
  uintptr_t currentStream() const;

private:
  Array() = default;
  void describe(const nanobind::dlpack::dltensor &tensor, uint64_t flags);

  struct Release {
    void operator()(ManagedTensor *managed) const;
  };

  // One of these two owns the array. The first is a capsule, or an `Array`.
  nanobind::object owner;
  std::unique_ptr<ManagedTensor, Release> managed;

  const ExchangeAPI *api = nullptr;
  MlirTileArray array = {};
  /// If it is `restrided`, the shape followed by the strides.
  std::unique_ptr<int64_t[]> ownLayout;
  nanobind::dlpack::device place;
};

} // namespace tile::python

#endif // TILE_PYTHON_NATIVE_ARRAY_H
