//===- Arguments.h - The loops over a launch's arguments --------*- C++ -*-===//
//
// Every launch runs these, and in Python they would take most of its time.
// `values` has an `Array` or a number for each of the `arguments`.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PYTHON_NATIVE_ARGUMENTS_H
#define TILE_PYTHON_NATIVE_ARGUMENTS_H

#include <nanobind/nanobind.h>

namespace tile::python {

/// A kernel is compiled without the parameters that are given None.
nanobind::tuple withoutNone(const nanobind::tuple &arguments);

/// Gives `values` and the first array's type, device and current stream, if the
/// arguments are plain numbers and arrays of one library and device that
/// `Array::exchange` takes. Otherwise gives None.
nanobind::object exchangeAll(const nanobind::tuple &arguments);

/// The arrays are PyTorch's, which exports tensors whose memory does not hold
/// their values. Raises `BufferError` for those.
void checkTensors(const nanobind::tuple &arguments,
                  const nanobind::list &values);

/// Is equal for two launches if their `head`s are, and their arguments and
/// constants are traced alike. Arguments that are None have no entry in
/// `values`. An int is its own key, and `keyOfConstant` gives any other's.
nanobind::tuple launchKey(const nanobind::tuple &head,
                          const nanobind::tuple &arguments,
                          const nanobind::list &values,
                          const nanobind::dict &constants,
                          nanobind::handle keyOfConstant);

/// Pads a grid or block to three sizes, if it is an int or a tuple of one to
/// three that fit in 32 bits. Otherwise gives None.
nanobind::object plainSizes(nanobind::handle size);

} // namespace tile::python

#endif // TILE_PYTHON_NATIVE_ARGUMENTS_H
