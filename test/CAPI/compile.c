// RUN: tile-capi-compile-test | FileCheck %s
// Compiling, loading and launching, and how each reports an error.

#include "common.h"

static void testCompiling(MlirContext context, MlirModule module) {
  // CHECK: loc("bad.mlir":1:1): custom op 'nonsense' is unknown
  // CHECK-NEXT: null 1
  printf("null %d\n", mlirModuleIsNull(mlirTileModuleCreateParse(
                          context, STRING("nonsense"), STRING("bad.mlir"))));
  // CHECK-NEXT: unknown chip 'gfx1'
  // CHECK-NEXT: null 1
  MlirTileCompileOptions options = {.chip = STRING("gfx1")};
  printf("null %d\n",
         mlirTileProgramIsNull(mlirTileProgramCreate(module, options)));

  options.chip = STRING("sm_90");
  MlirTileProgram program = mlirTileProgramCreate(module, options);
  // CHECK-NEXT: 1 kernel of 3 arguments: sum out memref<1xf32>
  printf(
      "%d kernel of %d arguments: ", (int)mlirTileProgramGetNumKernels(program),
      (int)mlirTileProgramGetNumArguments(program, 0));
  print(mlirTileProgramGetKernelName(program, 0), NULL);
  printf(" ");
  print(mlirTileProgramGetArgumentName(program, 0, 1), NULL);
  printf(" ");
  mlirTypePrint(mlirTileProgramGetArgumentType(program, 0, 1), print, NULL);
  // CHECK: define ptx_kernel void @sum
  mlirTileProgramEmit(program, MlirTileFormatLLVM, print, NULL);
  // CHECK: .entry sum(
  mlirTileProgramEmit(program, MlirTileFormatAssembly, print, NULL);

  // CHECK: unknown format 99
  mlirTileProgramEmit(program, (MlirTileFormat)99, print, NULL);

  // CHECK: this device needs a program lowered with 'simulate'
  // CHECK-NEXT: null 1
  MlirTileDevice device = mlirTileDeviceCreateCPU(0);
  printf("null %d\n",
         mlirTileExecutableIsNull(mlirTileExecutableCreate(device, program)));
  mlirTileDeviceDestroy(device);
  mlirTileProgramDestroy(program);

  // CHECK-NEXT: cannot open the GPU
  // CHECK-NEXT: null 1
  printf("null %d\n", mlirTileDeviceIsNull(mlirTileDeviceCreateCUDA(
                          1000, mlirLocationUnknownGet(context))));
}

static MlirTileArgument floats(float *data, const int64_t *length) {
  return (MlirTileArgument){
      MlirTileArgumentKindArray,
      .array = {data, MlirTileElementKindFloat, 4, 1, length, NULL, false}};
}

static void testLaunching(MlirModule module) {
  MlirTileDevice device = mlirTileDeviceCreateCPU(0);
  MlirTileProgram program =
      mlirTileProgramCreate(module, mlirTileDeviceGetCompileOptions(device));
  MlirTileExecutable executable = mlirTileExecutableCreate(device, program);
  mlirTileProgramDestroy(program);
  // CHECK-NEXT: no kernel is called 'product'; the program has sum
  // CHECK-NEXT: null 1
  printf("null %d\n", mlirTileKernelIsNull(
                          mlirTileKernelCreate(executable, STRING("product"))));
  MlirTileKernel kernel = mlirTileKernelCreate(executable, STRING("sum"));

  float x[96], out = 0;
  for (int i = 0; i < 96; ++i)
    x[i] = i + 1;
  MlirTileArgument arguments[] = {
      floats(x, &(int64_t){96}),
      floats(&out, &(int64_t){1}),
      {MlirTileArgumentKindFloat, .floatValue = 0.5}};
  arguments[0].array.readOnly = true;
  // CHECK-NEXT: launched 1: 6984
  MlirLogicalResult result = mlirTileKernelLaunch(kernel, (unsigned[]){3, 1, 1},
                                                  NULL, NULL, 3, arguments);
  printf("launched %d: %g\n", result.value, out);

  // CHECK-NEXT: loc("sum.mlir":2:3): argument 1 'out' of 'sum' {{.*}} is written, but got a read-only array
  // CHECK-NEXT: launched 0: 6984
  arguments[1].array.readOnly = true;
  result = mlirTileKernelLaunch(kernel, NULL, NULL, NULL, 3, arguments);
  printf("launched %d: %g\n", result.value, out);

  // CHECK-NEXT: argument 0 'x' of 'sum' {{.*}} got an array that has no memory
  // CHECK-NEXT: launched 0
  arguments[0].array.data = NULL;
  result = mlirTileKernelLaunch(kernel, NULL, NULL, NULL, 3, arguments);
  printf("launched %d\n", result.value);

  // CHECK-NEXT: argument 2 of 'sum' has an unknown kind
  // CHECK-NEXT: launched 0
  arguments[2].kind = (MlirTileArgumentKind)99;
  result = mlirTileKernelLaunch(kernel, NULL, NULL, NULL, 3, arguments);
  printf("launched %d\n", result.value);

  // CHECK-NEXT: argument 1 of 'sum' has an unknown kind
  // CHECK-NEXT: launched 0
  arguments[1].array.elementKind = (MlirTileElementKind)99;
  result = mlirTileKernelLaunch(kernel, NULL, NULL, NULL, 3, arguments);
  printf("launched %d\n", result.value);

  mlirTileKernelDestroy(kernel);
  mlirTileExecutableDestroy(executable);
  mlirTileDeviceDestroy(device);
}

static void testRecovery(MlirContext context) {
  const char *source = "gpu.module @m {\n"
                       "  gpu.func @k(%x: f32, %m: memref<f32>) kernel {\n"
                       "    %y = llvm.intr.sin(%x) : (f32) -> f32\n"
                       "    memref.store %y, %m[] : memref<f32>\n"
                       "    gpu.return\n"
                       "  }\n"
                       "}\n";
  mlirTileRecoverFromLLVMErrors();
  MlirModule module =
      mlirTileModuleCreateParse(context, STRING(source), STRING("sin.mlir"));
  MlirTileProgram program = mlirTileProgramCreate(
      module, (MlirTileCompileOptions){.chip = STRING("sm_90")});
  // CHECK-NEXT: loc("sin.mlir":2:3): LLVM cannot generate code for sm_90
  // CHECK: emitted 0
  printf(
      "emitted %d\n",
      mlirTileProgramEmit(program, MlirTileFormatAssembly, print, NULL).value);
  mlirTileProgramDestroy(program);
  mlirModuleDestroy(module);
}

int main(void) {
  MlirContext context = createContext();
  MlirModule module =
      mlirTileModuleCreateParse(context, STRING(kSum), STRING("sum.mlir"));
  testCompiling(context, module);
  testLaunching(module);
  testRecovery(context);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
}
