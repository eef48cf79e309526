//===- Array.cpp - Borrowing an array through DLPack ----------------------===//

#include "Array.h"

#include <algorithm>

namespace nb = nanobind;
using namespace tile::python;
using nb::dlpack::dltensor;

// The parts of DLPack 1's ABI that nanobind does not declare.
constexpr uint32_t kMajorVersion = 1;
constexpr uint64_t kReadOnly = 1;
constexpr uint64_t kCopied = 2;

/// `DLManagedTensorVersioned`.
struct tile::python::ManagedTensor {
  uint32_t major, minor;
  void *owner;
  void (*release)(ManagedTensor *);
  uint64_t flags;
  dltensor tensor;
};

/// `DLPackExchangeAPI`. A function that fails sets a Python exception.
struct tile::python::ExchangeAPI {
  uint32_t major, minor;
  const ExchangeAPI *older;
  void *allocate;
  int (*managedFromObject)(void *object, ManagedTensor **result);
  void *managedToObject;
  void *tensorFromObject;
  int (*currentStream)(int32_t deviceType, int32_t deviceId, void **result);
};

static MlirTileElementKind kindOf(nb::dlpack::dtype dtype) {
  using Code = nb::dlpack::dtype_code;
  if (dtype.lanes != 1 || dtype.bits % 8 != 0)
    return MlirTileElementKindOpaque;
  switch (static_cast<Code>(dtype.code)) {
  case Code::Bool:
    return MlirTileElementKindBool;
  case Code::Int:
    return MlirTileElementKindInt;
  case Code::UInt:
    return MlirTileElementKindUInt;
  case Code::Float:
    return MlirTileElementKindFloat;
  case Code::Bfloat:
    return MlirTileElementKindBFloat;
  case Code::Float8_E4M3FN:
    return MlirTileElementKindFloat8E4M3FN;
  case Code::Float8_E5M2:
    return MlirTileElementKindFloat8E5M2;
  case Code::Float8_E4M3FNUZ:
    return MlirTileElementKindFloat8E4M3FNUZ;
  case Code::Float8_E5M2FNUZ:
    return MlirTileElementKindFloat8E5M2FNUZ;
  default:
    return MlirTileElementKindOpaque;
  }
}

void Array::describe(const dltensor &tensor, uint64_t flags) {
  place = tensor.device;
  // What a kernel wrote to a copy would be lost.
  array = {static_cast<char *>(tensor.data) + tensor.byte_offset,
           kindOf(tensor.dtype),
           tensor.dtype.bits * tensor.dtype.lanes / 8U,
           tensor.ndim,
           tensor.shape,
           tensor.strides,
           (flags & (kReadOnly | kCopied)) != 0};
}

// The capsule is left unconsumed, so that it releases the array when it goes.
Array::Array(nb::capsule exported, bool readOnly, std::optional<int> kind)
    : owner(std::move(exported)) {
  PyObject *object = owner.ptr();
  if (PyCapsule_IsValid(object, "dltensor")) {
    describe(*static_cast<dltensor *>(PyCapsule_GetPointer(object, "dltensor")),
             0);
  } else {
    auto *versioned = static_cast<ManagedTensor *>(
        PyCapsule_GetPointer(object, "dltensor_versioned"));
    if (!versioned)
      throw nb::python_error();
    if (versioned->major != kMajorVersion)
      throw nb::buffer_error("its version of DLPack is not 1");
    describe(versioned->tensor, versioned->flags);
  }
  array.readOnly |= readOnly;
  if (kind)
    array.elementKind = static_cast<MlirTileElementKind>(*kind);
}

Array::Array(nb::handle object, const ExchangeAPI &api) : api(&api) {
  ManagedTensor *lent = nullptr;
  if (api.managedFromObject(object.ptr(), &lent) != 0)
    throw nb::python_error();
  managed.reset(lent);
  describe(managed->tensor, managed->flags);
}

void Array::Release::operator()(ManagedTensor *managed) const {
  if (managed->release)
    managed->release(managed);
}

const ExchangeAPI *Array::findExchangeAPI(nb::handle type) {
  constexpr const char *kCapsule = "dlpack_exchange_api";
  static const nb::handle kAttribute =
      PyUnicode_InternFromString("__dlpack_c_exchange_api__");
  nb::object table = nb::getattr(type, kAttribute, nb::none());
  if (!PyCapsule_IsValid(table.ptr(), kCapsule))
    return nullptr;
  const auto *api = static_cast<const ExchangeAPI *>(
      PyCapsule_GetPointer(table.ptr(), kCapsule));
  while (api && api->major != kMajorVersion)
    api = api->older;
  return api;
}

std::optional<Array> Array::exchange(nb::handle object) {
  if (const ExchangeAPI *api = findExchangeAPI(object.type()))
    return Array(object, *api);
  return std::nullopt;
}

nb::tuple Array::layout() const {
  auto shape = nb::steal<nb::tuple>(PyTuple_New(array.rank));
  auto strides = nb::steal<nb::tuple>(PyTuple_New(array.rank));
  int64_t inner = 1;
  for (intptr_t axis = array.rank - 1; axis >= 0; --axis) {
    PyTuple_SetItem(shape.ptr(), axis, PyLong_FromLongLong(array.shape[axis]));
    PyTuple_SetItem(
        strides.ptr(), axis,
        PyLong_FromLongLong(array.strides ? array.strides[axis] : inner));
    inner *= array.shape[axis];
  }
  return nb::make_tuple(shape, strides);
}

Array Array::restrided(const nb::tuple &shape, const nb::tuple &strides,
                       bool forceWritable) const {
  size_t rank = shape.size();
  Array other;
  other.ownLayout = std::make_unique<int64_t[]>(2 * rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    other.ownLayout[axis] = nb::cast<int64_t>(shape[axis]);
    other.ownLayout[rank + axis] = nb::cast<int64_t>(strides[axis]);
  }
  other.owner = nb::find(this);
  other.place = place;
  other.array = array;
  other.array.rank = rank;
  other.array.shape = other.ownLayout.get();
  other.array.strides = other.ownLayout.get() + rank;
  other.array.readOnly &= !forceWritable;
  return other;
}

int Array::denseAxes() const {
  const int64_t *end = array.shape + array.rank;
  if (!array.strides || std::find(array.shape, end, 0) != end)
    return array.rank;
  int64_t inner = 1;
  for (intptr_t axis = array.rank - 1; axis >= 0; --axis) {
    if (array.shape[axis] != 1 && array.strides[axis] != inner)
      return array.rank - 1 - axis;
    inner *= array.shape[axis];
  }
  return array.rank;
}

bool Array::liesWithin(uintptr_t address, size_t bytes) const {
  int64_t last = 0, inner = 1;
  for (intptr_t axis = array.rank - 1; axis >= 0; --axis) {
    if (array.shape[axis] == 0)
      return true;
    last +=
        (array.shape[axis] - 1) * (array.strides ? array.strides[axis] : inner);
    inner *= array.shape[axis];
  }
  auto first = reinterpret_cast<uintptr_t>(array.data);
  return address && first >= address &&
         first - address + (last + 1) * array.elementBytes <= bytes;
}

uintptr_t Array::currentStream() const {
  void *stream = nullptr;
  if (!api)
    throw nb::type_error("the array did not come from exchange()");
  if (api->currentStream(place.device_type, place.device_id, &stream) != 0)
    throw nb::python_error();
  return reinterpret_cast<uintptr_t>(stream);
}
