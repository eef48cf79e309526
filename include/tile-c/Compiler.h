//===- Compiler.h - C API for passes and compilation --------------*- C -*-===//
//
// A function that fails emits a diagnostic in the context of its arguments, and
// returns a null handle or failure.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_C_COMPILER_H
#define TILE_C_COMPILER_H

#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"
#include "tile-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Registers every pass, and the pipelines `tile-to-nvvm` and `tile-to-rocdl`,
/// for `mlirParsePassPipeline`. Nothing else here needs it.
MLIR_CAPI_EXPORTED void mlirTileRegisterPasses(void);

/// LLVM ends the process on a few errors, such as an intrinsic that its back
/// end cannot select. After this call they are diagnostics. It takes LLVM's one
/// fatal error handler, and the signals of a crash while it compiles, so the
/// process's owner decides.
MLIR_CAPI_EXPORTED void mlirTileRecoverFromLLVMErrors(void);

MLIR_CAPI_EXPORTED intptr_t mlirTileGetNumChips(void);
MLIR_CAPI_EXPORTED MlirStringRef mlirTileGetChipName(intptr_t position);

typedef struct MlirTileCompileOptions {
  /// Such as "sm_90" or "gfx942".
  MlirStringRef chip;
  /// Pass each memref as one pointer. Needs static shapes and layouts.
  bool barePointers;
  /// Build for the CPU device.
  bool simulate;
} MlirTileCompileOptions;

/// Adds, to a pass manager on modules, the passes that lower each `gpu.module`
/// to the LLVM dialect and NVVM or ROCDL. An unknown chip is reported at `loc`.
MLIR_CAPI_EXPORTED MlirLogicalResult
mlirTileAddPipeline(MlirOpPassManager manager, MlirTileCompileOptions options,
                    MlirLocation loc);

/// Parses text or bytecode as the tools do, with `name` as its file name. The
/// arguments of kernels keep their names, for the errors of a launch.
MLIR_CAPI_EXPORTED MlirModule mlirTileModuleCreateParse(MlirContext context,
                                                        MlirStringRef source,
                                                        MlirStringRef name);

/// Kernels lowered for one chip.
typedef struct MlirTileProgram {
  void *ptr;
} MlirTileProgram;

/// Verifies `source`, and lowers a copy of each `gpu.module` in it. The context
/// must have `mlirTileRegisterKernelDialects`, and outlive the program.
MLIR_CAPI_EXPORTED MlirTileProgram
mlirTileProgramCreate(MlirModule source, MlirTileCompileOptions options);
/// The same, but it skips the work that `saved` holds. That comes from
/// `mlirTileProgramSave`, with the same source, options and build of this
/// library.
MLIR_CAPI_EXPORTED MlirTileProgram mlirTileProgramCreateFromSaved(
    MlirModule source, MlirTileCompileOptions options, MlirStringRef saved);
/// On success, calls `callback` once with the lowered program and the code that
/// has been emitted from it, by `mlirTileProgramEmit` or by loading it.
MLIR_CAPI_EXPORTED MlirLogicalResult mlirTileProgramSave(
    MlirTileProgram program, MlirStringCallback callback, void *userData);
MLIR_CAPI_EXPORTED void mlirTileProgramDestroy(MlirTileProgram program);
static inline bool mlirTileProgramIsNull(MlirTileProgram program) {
  return !program.ptr;
}

MLIR_CAPI_EXPORTED intptr_t
mlirTileProgramGetNumKernels(MlirTileProgram program);
MLIR_CAPI_EXPORTED MlirStringRef
mlirTileProgramGetKernelName(MlirTileProgram program, intptr_t kernel);
MLIR_CAPI_EXPORTED intptr_t
mlirTileProgramGetNumArguments(MlirTileProgram program, intptr_t kernel);
MLIR_CAPI_EXPORTED MlirType mlirTileProgramGetArgumentType(
    MlirTileProgram program, intptr_t kernel, intptr_t position);
/// From the argument's name location, or empty.
MLIR_CAPI_EXPORTED MlirStringRef mlirTileProgramGetArgumentName(
    MlirTileProgram program, intptr_t kernel, intptr_t position);
/// False only if the kernel cannot write through the argument.
MLIR_CAPI_EXPORTED bool
mlirTileProgramIsArgumentWritten(MlirTileProgram program, intptr_t kernel,
                                 intptr_t position);

/// The workgroup memory that each block of a kernel needs.
typedef struct MlirTileWorkgroupMemory {
  uint64_t staticBytes;
  /// For buffers past the static limit. `mlirTileKernelLaunch` supplies it. A
  /// host that calls the driver itself adds it to the size of the kernel's own
  /// `gpu.dynamic_shared_memory`.
  uint64_t dynamicBytes;
} MlirTileWorkgroupMemory;

MLIR_CAPI_EXPORTED MlirTileWorkgroupMemory
mlirTileProgramGetWorkgroupMemory(MlirTileProgram program, intptr_t kernel);

/// A kernel with grid ops takes a workspace as its last argument: bytes that
/// are aligned to 16, and are zeros before and after each launch. A launch of N
/// blocks needs `fixedBytes + N * bytesPerBlock`. `mlirTileKernelLaunch`
/// supplies them if it is given one argument less.
typedef struct MlirTileWorkspaceSize {
  uint64_t fixedBytes;
  uint64_t bytesPerBlock;
} MlirTileWorkspaceSize;

/// All zeros for a kernel with no workspace.
MLIR_CAPI_EXPORTED MlirTileWorkspaceSize
mlirTileProgramGetWorkspaceSize(MlirTileProgram program, intptr_t kernel);

/// What each thread of a kernel takes.
typedef struct MlirTileRegisterUse {
  /// Of 32 bits each. On AMD, the vector registers.
  unsigned registers;
  /// What its code stores to memory for lack of registers.
  unsigned spilledBytes;
} MlirTileRegisterUse;

/// Needs ptxas for NVIDIA's chips.
MLIR_CAPI_EXPORTED MlirLogicalResult mlirTileProgramCountRegisters(
    MlirTileProgram program, intptr_t kernel, MlirTileRegisterUse *use);

typedef enum MlirTileFormat MLIR_TILE_ENUM_BASE {
  /// PTX or AMDGCN text.
  MlirTileFormatAssembly,
  /// A cubin, which needs ptxas, or an hsaco, which needs ld.lld.
  MlirTileFormatBinary,
  /// Optimised LLVM IR.
  MlirTileFormatLLVM,
} MlirTileFormat;

/// On success, calls `callback` once with the whole output.
MLIR_CAPI_EXPORTED MlirLogicalResult
mlirTileProgramEmit(MlirTileProgram program, MlirTileFormat format,
                    MlirStringCallback callback, void *userData);

#ifdef __cplusplus
}
#endif

#endif // TILE_C_COMPILER_H
