//===- HostRun.h - Running a kernel on host data ----------------*- C++ -*-===//

#ifndef TILE_RUNTIME_HOSTRUN_H
#define TILE_RUNTIME_HOSTRUN_H

#include "tile/Runtime/Device.h"
#include "tile/Runtime/HostArray.h"

namespace mlir::tile {

using HostArgument = std::variant<HostArray, llvm::APSInt, llvm::APFloat>;

/// Reads a number for each scalar parameter, and the path of a .npy file for
/// each of the others.
FailureOr<std::vector<HostArgument>>
readArguments(const CallingConvention &convention, ArrayRef<std::string> texts);

/// Copies the arrays to `device`, laid out as the kernel's types ask, runs the
/// kernel to its end and copies them back.
LogicalResult runOnCopies(Device &device, const Kernel &kernel,
                          const Launch &launch,
                          MutableArrayRef<HostArgument> arguments);

/// Prints each array as `argN = [...]`.
void printArrays(const CallingConvention &convention,
                 ArrayRef<HostArgument> arguments, raw_ostream &os);

/// Writes each array to `directory/argN.npy`. None appears until all are whole.
llvm::Error saveArrays(ArrayRef<HostArgument> arguments, StringRef directory);

} // namespace mlir::tile

#endif // TILE_RUNTIME_HOSTRUN_H
