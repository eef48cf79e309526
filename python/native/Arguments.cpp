//===- Arguments.cpp - The loops over a launch's arguments ----------------===//

#include "Arguments.h"

#include "Array.h"
#include "Process.h"

#include <array>

namespace nb = nanobind;
using namespace tile::python;

static bool fitsIndex(nb::handle integer) {
  int overflow = 0;
  PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  return overflow == 0;
}

nb::tuple tile::python::withoutNone(const nb::tuple &arguments) {
  bool hasNone = false;
  for (nb::handle argument : arguments)
    hasNone |= argument.is_none();
  if (!hasNone)
    return arguments;
  nb::list given;
  for (nb::handle argument : arguments)
    if (!argument.is_none())
      given.append(argument);
  return nb::tuple(given);
}

nb::object tile::python::exchangeAll(const nb::tuple &arguments) {
  nb::list values;
  nb::handle type;
  const ExchangeAPI *api = nullptr;
  nb::dlpack::device device;
  uintptr_t stream = 0;
  for (nb::handle argument : arguments) {
    if (PyFloat_CheckExact(argument.ptr()) ||
        (PyLong_CheckExact(argument.ptr()) && fitsIndex(argument))) {
      values.append(argument);
      continue;
    }
    bool isFirst = !type.is_valid();
    if (isFirst) {
      type = argument.type();
      api = Array::findExchangeAPI(type);
    }
    if (!api || !argument.type().is(type))
      return nb::none();
    Array array(argument, *api);
    if (isFirst) {
      device = array.device();
      if (device.device_type != nb::device::cpu::value)
        stream = array.currentStream();
    }
    if (array.device().device_type != device.device_type ||
        array.device().device_id != device.device_id)
      return nb::none();
    values.append(std::move(array));
  }
  if (!api)
    return nb::none();
  return nb::make_tuple(values, type,
                        nb::make_tuple(device.device_type, device.device_id),
                        stream);
}

/// Gives null, with Python's error set, if the method raises.
static nb::object callMethod(nb::handle object, nb::handle name) {
  PyObject *result = nullptr;
  parkIfExiting([&] {
    result = PyObject_CallMethodObjArgs(object.ptr(), name.ptr(), nullptr);
  });
  return nb::steal(result);
}

static void checkTensor(nb::handle tensor, const Array &array) {
  static const nb::handle kIsNegated = PyUnicode_InternFromString("is_neg");
  static const nb::handle kStorage =
      PyUnicode_InternFromString("untyped_storage");
  static const nb::handle kAddress = PyUnicode_InternFromString("data_ptr");
  static const nb::handle kSize = PyUnicode_InternFromString("nbytes");
  auto ask = [](nb::handle object, nb::handle name) {
    nb::object answer = callMethod(object, name);
    if (!answer.is_valid())
      throw nb::python_error();
    return answer;
  };
  if (nb::cast<bool>(ask(tensor, kIsNegated)))
    throw nb::buffer_error("it is negated lazily, which DLPack would drop; "
                           "call resolve_neg() on it");

  // A view of a tensor with no storage has its offset as its address, so a test
  // for null would pass it. A distributed tensor's storage raises when asked.
  nb::object storage = ask(tensor, kStorage);
  nb::object address = callMethod(storage, kAddress);
  if (!address.is_valid())
    PyErr_Clear();
  if (!array.liesWithin(address.is_valid() ? nb::cast<uintptr_t>(address) : 0,
                        nb::cast<size_t>(ask(storage, kSize))))
    throw nb::buffer_error("it has no storage for its elements: it is fake or "
                           "distributed, or its storage was resized");
}

void tile::python::checkTensors(const nb::tuple &arguments,
                                const nb::list &values) {
  for (size_t i = 0; i < arguments.size(); ++i)
    if (const Array *array = Array::from(values[i]))
      checkTensor(arguments[i], *array);
}

/// An array's signature in one number, which is quick to make and to hash.
static uint64_t packSignature(const Array &array) {
  const MlirTileArray &view = array.view();
  uint64_t key = view.rank;
  for (uint64_t part :
       {uint64_t(array.denseAxes()), uint64_t(view.elementBytes),
        uint64_t(view.elementKind)})
    key = key << 16 | part;
  return key;
}

nb::tuple tile::python::signatureKey(const nb::tuple &arguments,
                                     const nb::list &values) {
  size_t count = arguments.size();
  auto key = nb::steal<nb::tuple>(PyTuple_New(count));
  for (size_t i = 0, given = 0; i < count; ++i) {
    nb::handle argument = arguments[i];
    nb::object part = nb::borrow(argument.type());
    if (const Array *array =
            argument.is_none() ? nullptr : Array::from(values[given++]))
      part = nb::int_(packSignature(*array));
    else if (PyLong_Check(argument.ptr()) && !fitsIndex(argument))
      part = nb::none();
    PyTuple_SetItem(key.ptr(), i, part.release().ptr());
  }
  return key;
}

nb::object tile::python::plainSizes(nb::handle size) {
  std::array<uint32_t, 3> sizes = {1, 1, 1};
  auto given = PyTuple_CheckExact(size.ptr()) ? nb::borrow<nb::tuple>(size)
                                              : nb::make_tuple(size);
  if (given.empty() || given.size() > sizes.size())
    return nb::none();
  for (size_t axis = 0; axis < given.size(); ++axis)
    if (!nb::try_cast(given[axis], sizes[axis], /*convert=*/false))
      return nb::none();
  return nb::make_tuple(sizes[0], sizes[1], sizes[2]);
}
