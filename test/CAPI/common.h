//===- common.h - What the C API's tests share --------------------*- C -*-===//

#ifndef TILE_TEST_CAPI_COMMON_H
#define TILE_TEST_CAPI_COMMON_H

#include "mlir-c/Diagnostics.h"
#include "tile-c/Dialect.h"
#include "tile-c/Runtime.h"

#include <stdio.h>

#define STRING(text) mlirStringRefCreateFromCString(text)

static const char *const kSum =
    "gpu.module @m {\n"
    "  gpu.func @sum(%x: memref<?xf32>, %out: memref<1xf32>, %by: f32) kernel\n"
    "      attributes {known_block_size = array<i32: 96, 1, 1>} {\n"
    "    %c0 = arith.constant 0 : index\n"
    "    %t = gpu.thread_id x\n"
    "    %v = tile.atomic_load %x[%t] order(relaxed) : f32, memref<?xf32>\n"
    "    %w = arith.mulf %v, %by : f32\n"
    "    %s = tile.group_reduce add %w over(block) : f32\n"
    "    %first = arith.cmpi eq, %t, %c0 : index\n"
    "    tile.atomic_rmw add %s, %out[%c0] if %first order(release)\n"
    "        : f32, memref<1xf32>\n"
    "    gpu.return\n"
    "  }\n"
    "}\n";

static inline void print(MlirStringRef text, void *unused) {
  (void)unused;
  fwrite(text.data, 1, text.length, stdout);
}

static inline MlirLogicalResult printDiagnostic(MlirDiagnostic diagnostic,
                                                void *unused) {
  mlirLocationPrint(mlirDiagnosticGetLocation(diagnostic), print, unused);
  printf(": ");
  mlirDiagnosticPrint(diagnostic, print, unused);
  printf("\n");
  return mlirLogicalResultSuccess();
}

static inline MlirContext createContext(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirTileRegisterKernelDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);
  mlirContextAttachDiagnosticHandler(context, printDiagnostic, NULL, NULL);
  return context;
}

#endif // TILE_TEST_CAPI_COMMON_H
