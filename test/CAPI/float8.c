// RUN: tile-capi-float8-test | FileCheck %s
// Arrays of 8-bit floats say which format they hold.

#include "common.h"

static const char *const kSource =
    "gpu.module @m {\n"
    "  gpu.func @store(%x: f32, %out: memref<f8E4M3FN>) kernel {\n"
    "    %small = tile.truncf_sat %x : f32 to f8E4M3FN\n"
    "    memref.store %small, %out[] : memref<f8E4M3FN>\n"
    "    gpu.return\n"
    "  }\n"
    "}\n";

static void launch(MlirTileKernel kernel, MlirTileElementKind kind) {
  unsigned char code = 0;
  MlirTileArgument arguments[] = {
      {MlirTileArgumentKindFloat, .floatValue = 1000},
      {MlirTileArgumentKindArray,
       .array = {.data = &code, .elementKind = kind, .elementBytes = 1}}};
  MlirLogicalResult result = mlirTileKernelLaunchWithOptions(
      kernel, (MlirTileLaunchOptions){0}, 2, arguments);
  printf("%d: %x\n", result.value, code);
}

int main(void) {
  MlirContext context = createContext();
  MlirModule module =
      mlirTileModuleCreateParse(context, STRING(kSource), STRING("k.mlir"));
  MlirTileDevice device =
      mlirTileDeviceCreateCPUWithOptions((MlirTileCPUOptions){0});
  MlirTileProgram program =
      mlirTileProgramCreate(module, mlirTileDeviceGetCompileOptions(device));
  MlirTileExecutable executable = mlirTileExecutableCreate(device, program);
  MlirTileKernel kernel = mlirTileKernelCreate(executable, STRING("store"));

  // CHECK: 1: 7e
  launch(kernel, MlirTileElementKindFloat8E4M3FN);
  // CHECK-NEXT: 1: 7e
  launch(kernel, MlirTileElementKindUInt);
  // CHECK-NEXT: got an array of dtype float8_e5m2fnuz
  // CHECK-NEXT: 0: 0
  launch(kernel, MlirTileElementKindFloat8E5M2FNUZ);

  mlirTileKernelDestroy(kernel);
  mlirTileExecutableDestroy(executable);
  mlirTileProgramDestroy(program);
  mlirTileDeviceDestroy(device);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
}
