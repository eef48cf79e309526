//===- Arguments.cpp - The loops over a launch's arguments ----------------===//

#include "Arguments.h"

#include "Array.h"
#include "Process.h"

#include <array>
#include <utility>
#include <vector>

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
  size_t count = arguments.size();
  auto values = nb::steal<nb::list>(PyList_New(count));
  nb::handle type;
  const ExchangeAPI *api = nullptr;
  nb::dlpack::device device;
  uintptr_t stream = 0;
  for (size_t i = 0; i < count; ++i) {
    nb::handle argument = arguments[i];
    if (PyFloat_CheckExact(argument.ptr()) || PyBool_Check(argument.ptr()) ||
        (PyLong_CheckExact(argument.ptr()) && fitsIndex(argument))) {
      PyList_SetItem(values.ptr(), i, argument.inc_ref().ptr());
      continue;
    }
    bool isFirst = !type.is_valid();
    if (isFirst) {
      type = argument.type();
      api = Array::findExchangeAPI(type);
    }
    // A subclass, such as PyTorch's `Parameter`, inherits the API.
    if (!api || (!argument.type().is(type) &&
                 Array::findExchangeAPI(argument.type()) != api))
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
    PyList_SetItem(values.ptr(), i, nb::cast(std::move(array)).release().ptr());
  }
  if (!api)
    return nb::none();
  return nb::make_tuple(values, type,
                        nb::make_tuple(device.device_type, device.device_id),
                        stream);
}

namespace {
/// Calls a method that takes no arguments. Python's look-up and dispatch take
/// longer than PyTorch's getters, so this keeps the C function that it found
/// for the last type. The GIL guards it.
class Getter {
public:
  explicit Getter(const char *name) : name(PyUnicode_InternFromString(name)) {}

  /// Gives null, with Python's error set, if the method raises.
  nb::object tryCall(nb::handle object) {
    PyObject *result = nullptr;
    parkIfExiting([&] {
      result = object.type().is(type) ? function(object.ptr(), nullptr)
                                      : findAndCall(object);
    });
    return nb::steal(result);
  }

  nb::object operator()(nb::handle object) {
    nb::object result = tryCall(object);
    if (!result.is_valid())
      throw nb::python_error();
    return result;
  }

private:
  PyObject *findAndCall(nb::handle object);

  nb::handle name;
  /// Owned, so that no other type takes its address.
  nb::handle type;
  PyCFunction function = nullptr;
};
} // namespace

PyObject *Getter::findAndCall(nb::handle object) {
  PyObject *method = PyObject_GetAttr(object.ptr(), name.ptr());
  if (!method)
    return nullptr;
  if (PyCFunction_Check(method) &&
      PyCFunction_GetFlags(method) == METH_NOARGS &&
      PyCFunction_GetSelf(method) == object.ptr()) {
    function = PyCFunction_GetFunction(method);
    std::exchange(type, object.type().inc_ref()).dec_ref();
  }
  PyObject *result = PyObject_CallNoArgs(method);
  Py_DECREF(method);
  return result;
}

static void checkTensor(nb::handle tensor, const Array &array) {
  static Getter isNegated("is_neg"), storageOf("untyped_storage"),
      addressOf("data_ptr"), bytesOf("nbytes");
  if (!isNegated(tensor).is(nb::handle(Py_False)))
    throw nb::buffer_error("it is negated lazily, which DLPack would drop; "
                           "call resolve_neg() on it");

  // A view of a tensor with no storage has its offset as its address, so a test
  // for null would pass it. A distributed tensor's storage raises when asked.
  nb::object storage = storageOf(tensor);
  nb::object address = addressOf.tryCall(storage);
  if (!address.is_valid())
    PyErr_Clear();
  if (!array.liesWithin(address.is_valid() ? nb::cast<uintptr_t>(address) : 0,
                        nb::cast<size_t>(bytesOf(storage))))
    throw nb::buffer_error("it has no storage for its elements: it is fake or "
                           "distributed, or its storage was resized");
}

void tile::python::checkTensors(const nb::tuple &arguments,
                                const nb::list &values) {
  size_t position = 0;
  for (nb::handle value : values) {
    if (const Array *array = Array::from(value))
      checkTensor(arguments[position], *array);
    ++position;
  }
}

/// An array's signature in one number, which is quick to make and to hash.
static uint64_t packSignature(const Array &array) {
  const MlirTileArray &view = array.view();
  uint64_t key = view.rank;
  for (uint64_t part :
       {uint64_t(array.denseAxes()), uint64_t(view.elementBytes),
        uint64_t(view.elementKind)})
    key = key << 16 | part;
  return key | uint64_t(1) << 63;
}

nb::tuple tile::python::launchKey(const nb::tuple &head,
                                  const nb::tuple &arguments,
                                  const nb::list &values,
                                  const nb::dict &constants,
                                  nb::handle keyOfConstant) {
  // One string is quicker to make, hash and compare than an object for each
  // argument. An array's signature has its top bit set.
  enum Tag : uint8_t { None, Index, Float, WideInteger, OtherNumber };
  size_t count = arguments.size();
  std::vector<uint64_t> signatures(count, None);
  nb::object key = head;
  for (size_t i = 0, given = 0; i < count; ++i) {
    nb::handle argument = arguments[i];
    if (argument.is_none())
      continue;
    if (const Array *array = Array::from(values[given++])) {
      signatures[i] = packSignature(*array);
    } else if (PyLong_Check(argument.ptr()) && !fitsIndex(argument)) {
      signatures[i] = WideInteger;
    } else if (PyLong_CheckExact(argument.ptr())) {
      signatures[i] = Index;
    } else if (PyFloat_CheckExact(argument.ptr())) {
      signatures[i] = Float;
    } else {
      signatures[i] = OtherNumber;
      key = nb::make_tuple(key, argument.type());
    }
  }
  auto parts = nb::steal<nb::tuple>(PyTuple_New(2 + (2 * constants.size())));
  size_t filled = 0;
  auto add = [&](nb::object part) {
    PyTuple_SetItem(parts.ptr(), filled++, part.release().ptr());
  };
  add(std::move(key));
  add(nb::bytes(signatures.data(), count * sizeof(uint64_t)));
  PyObject *name = nullptr, *constant = nullptr;
  for (Py_ssize_t next = 0;
       PyDict_Next(constants.ptr(), &next, &name, &constant);) {
    add(nb::borrow(name));
    if (PyLong_CheckExact(constant))
      add(nb::borrow(constant));
    else
      parkIfExiting([&] { add(keyOfConstant(nb::handle(constant))); });
  }
  return parts;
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
