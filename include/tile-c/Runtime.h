//===- Runtime.h - C API for loading and launching kernels --------*- C -*-===//
//
// A device loads a program as an executable, which gives kernels. Each must
// outlive what it made. A function that fails emits a diagnostic at its `loc`,
// or else in the program's context, and returns a null handle or failure.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_C_RUNTIME_H
#define TILE_C_RUNTIME_H

#include "tile-c/Compiler.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct MlirTileDevice {
  void *ptr;
} MlirTileDevice;

/// Works in the GPU's primary context, as the CUDA runtime and PyTorch do.
MLIR_CAPI_EXPORTED MlirTileDevice mlirTileDeviceCreateCUDA(int ordinal,
                                                           MlirLocation loc);
MLIR_CAPI_EXPORTED MlirTileDevice mlirTileDeviceCreateHIP(int ordinal,
                                                          MlirLocation loc);
/// Simulates any chip in host memory, for programs built with `simulate`.
/// `seed` fixes the order of threads, and what hardware leaves undefined.
MLIR_CAPI_EXPORTED MlirTileDevice mlirTileDeviceCreateCPU(uint64_t seed);

/// All zeros is the default.
typedef struct MlirTileCPUOptions {
  uint64_t seed;
  /// Run the code that a GPU would get, after LLVM's optimiser. Programs are
  /// then built without `simulate`, so their promises are not tested.
  bool optimize;
  /// Fail a launch at its first data race. It excludes `optimize`.
  bool checkRaces;
} MlirTileCPUOptions;

MLIR_CAPI_EXPORTED MlirTileDevice
mlirTileDeviceCreateCPUWithOptions(MlirTileCPUOptions options);

MLIR_CAPI_EXPORTED void mlirTileDeviceDestroy(MlirTileDevice device);
static inline bool mlirTileDeviceIsNull(MlirTileDevice device) {
  return !device.ptr;
}

/// The options that suit the device.
MLIR_CAPI_EXPORTED MlirTileCompileOptions
mlirTileDeviceGetCompileOptions(MlirTileDevice device);

/// Waits for `stream`. A fault in a GPU kernel shows here.
MLIR_CAPI_EXPORTED MlirLogicalResult mlirTileDeviceSynchronize(
    MlirTileDevice device, void *stream, MlirLocation loc);

/// A program's code and global variables on a device.
typedef struct MlirTileExecutable {
  void *ptr;
} MlirTileExecutable;

/// The program may be destroyed afterwards, but not its context.
MLIR_CAPI_EXPORTED MlirTileExecutable
mlirTileExecutableCreate(MlirTileDevice device, MlirTileProgram program);
MLIR_CAPI_EXPORTED void
mlirTileExecutableDestroy(MlirTileExecutable executable);
static inline bool mlirTileExecutableIsNull(MlirTileExecutable executable) {
  return !executable.ptr;
}

typedef struct MlirTileKernel {
  void *ptr;
} MlirTileKernel;

MLIR_CAPI_EXPORTED MlirTileKernel
mlirTileKernelCreate(MlirTileExecutable executable, MlirStringRef name);
MLIR_CAPI_EXPORTED void mlirTileKernelDestroy(MlirTileKernel kernel);
static inline bool mlirTileKernelIsNull(MlirTileKernel kernel) {
  return !kernel.ptr;
}

typedef enum MlirTileElementKind MLIR_TILE_ENUM_BASE {
  MlirTileElementKindBool,
  MlirTileElementKindInt,
  MlirTileElementKindUInt,
  MlirTileElementKindFloat,
  MlirTileElementKindBFloat,
  MlirTileElementKindOpaque,
  /// A memref of 8-bit floats takes its own format, or plain bytes.
  MlirTileElementKindFloat8E4M3FN,
  MlirTileElementKindFloat8E5M2,
  MlirTileElementKindFloat8E4M3FNUZ,
  MlirTileElementKindFloat8E5M2FNUZ,
} MlirTileElementKind;

/// An array in the memory of the device that runs the kernel.
typedef struct MlirTileArray {
  /// The element whose indices are all zero.
  void *data;
  MlirTileElementKind elementKind;
  unsigned elementBytes;
  intptr_t rank;
  const int64_t *shape;
  /// In elements. Null means dense and row-major.
  const int64_t *strides;
  /// Refuse the launch if the kernel may write the array.
  bool readOnly;
} MlirTileArray;

typedef enum MlirTileArgumentKind MLIR_TILE_ENUM_BASE {
  MlirTileArgumentKindArray,
  MlirTileArgumentKindSigned,
  MlirTileArgumentKindUnsigned,
  MlirTileArgumentKindFloat,
} MlirTileArgumentKind;

/// A number is converted to its parameter's type, and refused if out of range.
typedef struct MlirTileArgument {
  MlirTileArgumentKind kind;
  union {
    MlirTileArray array;
    int64_t signedValue;
    uint64_t unsignedValue;
    double floatValue;
  };
} MlirTileArgument;

/// Checks the arguments against the kernel's types, and copies no array. `grid`
/// and `block` point to three sizes, or are null for the kernel's known size or
/// else 1. `stream` is a `CUstream` or `hipStream_t`.
///
/// On a GPU this only enqueues, so a stream capture can record it. The CPU
/// device runs the kernel to its end.
MLIR_CAPI_EXPORTED MlirLogicalResult mlirTileKernelLaunch(
    MlirTileKernel kernel, const unsigned *grid, const unsigned *block,
    void *stream, intptr_t numArguments, const MlirTileArgument *arguments);

/// All zeros is the default.
typedef struct MlirTileLaunchOptions {
  /// As in `mlirTileKernelLaunch`.
  const unsigned *grid, *block;
  void *stream;
  /// The size of `gpu.dynamic_shared_memory` in each block.
  uint64_t dynamicWorkgroupBytes;
  /// The CPU device calls this with `userData` on the launching thread, about
  /// 50 times a second. If it returns true the launch fails, and leaves its
  /// arrays partly written. A GPU never calls it.
  bool (*shouldStop)(void *userData);
  void *userData;
  /// Points to the three sizes of a cluster, or is null for the kernel's known
  /// size or else 1.
  const unsigned *cluster;
} MlirTileLaunchOptions;

MLIR_CAPI_EXPORTED MlirLogicalResult mlirTileKernelLaunchWithOptions(
    MlirTileKernel kernel, MlirTileLaunchOptions options, intptr_t numArguments,
    const MlirTileArgument *arguments);

#ifdef __cplusplus
}
#endif

#endif // TILE_C_RUNTIME_H
