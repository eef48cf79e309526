//===- Arguments.h - Checking and packing kernel arguments ------*- C++ -*-===//

#ifndef TILE_RUNTIME_ARGUMENTS_H
#define TILE_RUNTIME_ARGUMENTS_H

#include "tile/Compiler/Program.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"

#include <variant>

namespace mlir::tile {

/// An array's element type, as NumPy and DLPack describe it.
struct DType {
  enum Kind : uint8_t {
    Bool,
    Int,
    UInt,
    Float,
    BFloat,
    Opaque,
    Float8E4M3FN,
    Float8E5M2,
    Float8E4M3FNUZ,
    Float8E5M2FNUZ,
  };
  Kind kind;
  unsigned bytes;

  /// NumPy's name, such as "float32".
  std::string name() const;
};

/// An array in the memory of the device that will run the kernel.
struct ArrayView {
  /// The element whose indices are all zero.
  void *data;
  DType dtype;
  ArrayRef<int64_t> shape;
  /// In elements. Empty means dense and row-major.
  ArrayRef<int64_t> strides;
  bool readOnly = false;
};

using Argument = std::variant<ArrayView, llvm::APSInt, llvm::APFloat>;

/// What a kernel's source says of an argument, beyond its type.
struct ArgumentUse {
  /// From the argument's `NameLoc`, or empty.
  std::string name;
  /// False only if the kernel cannot write through the argument.
  bool written = true;
};

/// One for each argument of the `gpu.func` `kernel`, before it is lowered.
SmallVector<ArgumentUse, 0> findArgumentUses(Operation *kernel);

/// Adds to such uses what only the lowered kernel shows: its workspace, if any.
void describeWorkspace(const KernelSignature &kernel,
                       SmallVectorImpl<ArgumentUse> &uses);

/// What one argument of a kernel must be.
struct Parameter {
  enum Kind : uint8_t { Scalar, MemRef, Pointer };
  Kind kind;
  /// The scalar's type or the memref's element type. Null for a pointer.
  Type element;
  /// A memref's layout. Any entry may be `ShapedType::kDynamic`.
  SmallVector<int64_t, 4> shape, strides;
  int64_t offset = 0;
  std::shared_ptr<const Promises> promises = nullptr;

  /// The first stride from `wanted` up that keeps the promises, else the last.
  int64_t nearestStride(size_t axis, int64_t wanted) const;
};

/// Arguments as the lowered kernel takes them. They can be launched many times.
struct PackedArguments {
  /// The addresses that an array argument spans.
  struct Extent {
    unsigned position;
    uint64_t begin, end;
  };
  /// One lowered parameter each, in the low bytes.
  SmallVector<uint64_t, 32> slots;
  SmallVector<Extent, 8> extents;
};

/// How a kernel takes its arguments. Errors are diagnostics at the kernel.
class CallingConvention {
public:
  /// Fails if the kernel has a parameter that a host cannot pass. Without
  /// `uses`, errors give no names and no array may be read-only.
  static FailureOr<CallingConvention> get(const KernelSignature &signature,
                                          const CompileOptions &options,
                                          ArrayRef<ArgumentUse> uses = {});

  const KernelSignature &signature() const { return kernel; }
  ArrayRef<Parameter> parameters() const { return expected; }

  /// The first of an argument's `PackedArguments::slots`, and how many it has.
  std::pair<unsigned, unsigned> slotsOf(unsigned position) const;

  /// The shape and the strides that a memref argument was packed with.
  std::pair<SmallVector<int64_t, 4>, SmallVector<int64_t, 4>>
  layoutOf(unsigned position, const PackedArguments &packed) const;

  /// Checks each argument against its parameter's type and promises. Copies no
  /// array.
  FailureOr<PackedArguments> pack(ArrayRef<Argument> arguments) const;

  /// Whether the kernel has a workspace that `packed` leaves out.
  bool lacksWorkspace(const PackedArguments &packed) const;
  LogicalResult packWorkspace(void *data, int64_t bytes,
                              PackedArguments &packed) const;

  LogicalResult checkCount(size_t count) const;
  /// Checks all of an array but where it lies.
  LogicalResult checkArray(unsigned position, DType dtype,
                           ArrayRef<int64_t> shape) const;
  /// Such as "argument 1 'out'".
  std::string describeArgument(unsigned position) const;
  /// Starts an error that names an argument and its type.
  InFlightDiagnostic emitArgumentError(unsigned position) const;

private:
  CallingConvention(KernelSignature signature, bool barePointers)
      : kernel(std::move(signature)), barePointers(barePointers) {}

  LogicalResult packArray(unsigned position, const ArrayView &array,
                          PackedArguments &packed) const;
  FailureOr<uint64_t> packScalar(unsigned position,
                                 const Argument &argument) const;

  /// `strides` are those that the kernel gets.
  LogicalResult checkArrayPromises(unsigned position, const ArrayView &array,
                                   ArrayRef<int64_t> strides) const;
  LogicalResult checkIntegerPromise(unsigned position, int64_t value) const;
  LogicalResult checkDistinct(ArrayRef<Argument> arguments,
                              const PackedArguments &packed) const;

  KernelSignature kernel;
  bool barePointers;
  SmallVector<Parameter, 0> expected;
  SmallVector<ArgumentUse, 0> uses;
};

} // namespace mlir::tile

#endif // TILE_RUNTIME_ARGUMENTS_H
