// RUN: tile-capi-cpu-test | FileCheck %s
// The options of the CPU device and of a launch.

#include "common.h"

static const char *const kSource =
    "gpu.module @m {\n"
    "  gpu.func @fill(%x: !llvm.ptr, %y: !llvm.ptr) kernel {\n"
    "    %t = gpu.thread_id x\n"
    "    %i = arith.index_cast %t : index to i32\n"
    "    %p = llvm.getelementptr %x[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i32\n"
    "    llvm.store %i, %p : i32, !llvm.ptr\n"
    "    gpu.return\n"
    "  }\n"
    "  gpu.func @count(%x: !llvm.ptr, %y: !llvm.ptr) kernel {\n"
    "    %one = arith.constant 1 : i32\n"
    "    cf.br ^loop(%one : i32)\n"
    "  ^loop(%n: i32):\n"
    "    llvm.store volatile %n, %x : i32, !llvm.ptr\n"
    "    %next = arith.addi %n, %one : i32\n"
    "    cf.br ^loop(%next : i32)\n"
    "  }\n"
    "  gpu.func @idle(%x: !llvm.ptr, %y: !llvm.ptr) kernel {\n"
    "    %one = arith.constant 1 : i32\n"
    "    cf.br ^loop(%one : i32)\n"
    "  ^loop(%n: i32):\n"
    "    %next = arith.addi %n, %one : i32\n"
    "    cf.br ^loop(%next : i32)\n"
    "  }\n"
    "}\n";

static const char *const kLarge =
    "gpu.module @m {\n"
    "  gpu.func @large() workgroup(%b: memref<60000xi8, 3>) kernel {\n"
    "    gpu.return\n"
    "  }\n"
    "}\n";

static const char *const kGrid =
    "gpu.module @m {\n"
    "  gpu.func @count() kernel\n"
    "      attributes {known_block_size = array<i32: 8, 1, 1>} {\n"
    "    %one = arith.constant dense<1> : tensor<i64>\n"
    "    %blocks, %is_last = tile.grid_reduce add %one : tensor<i64>\n"
    "    gpu.return\n"
    "  }\n"
    "}\n";

static bool stopOnSecondCall(void *calls) { return ++*(int *)calls == 2; }

/// The two arguments are the halves of one array.
static void launch(MlirModule module, MlirTileCPUOptions cpu, const char *name,
                   MlirTileLaunchOptions options) {
  MlirTileDevice device = mlirTileDeviceCreateCPUWithOptions(cpu);
  MlirTileProgram program =
      mlirTileProgramCreate(module, mlirTileDeviceGetCompileOptions(device));
  MlirTileExecutable executable = mlirTileExecutableCreate(device, program);
  MlirTileKernel kernel = mlirTileKernelCreate(executable, STRING(name));

  int data[8] = {0};
  int64_t length = 4;
  MlirTileArgument halves[2];
  for (int i = 0; i < 2; ++i)
    halves[i] =
        (MlirTileArgument){MlirTileArgumentKindArray,
                           .array = {data + 4 * i, MlirTileElementKindInt, 4, 1,
                                     &length, NULL, false}};
  MlirLogicalResult result =
      mlirTileKernelLaunchWithOptions(kernel, options, 2, halves);
  printf("%s %d: %d %d\n", name, result.value, data[3], data[4]);

  mlirTileKernelDestroy(kernel);
  mlirTileExecutableDestroy(executable);
  mlirTileProgramDestroy(program);
  mlirTileDeviceDestroy(device);
}

int main(void) {
  MlirContext context = createContext();
  MlirModule module =
      mlirTileModuleCreateParse(context, STRING(kSource), STRING("k.mlir"));
  MlirTileCPUOptions plain = {0}, optimized = {.optimize = true};
  unsigned four[] = {4, 1, 1}, five[] = {5, 1, 1};

  // CHECK: fill 1: 3 0
  launch(module, optimized, "fill", (MlirTileLaunchOptions){.block = four});

  // An overrun does not land in the next argument.
  // CHECK-NEXT: loc("k.mlir":6:5): access of 4 bytes at offset 16 is outside the 16 bytes of argument 0
  // CHECK-NEXT: fill 0: {{.}} 0
  launch(module, plain, "fill", (MlirTileLaunchOptions){.block = five});
  // CHECK-NEXT: loc("k.mlir":6:5): access of 4 bytes at offset 16 is outside the 16 bytes of argument 0
  // CHECK-NEXT: fill 0: {{.}} 0
  launch(module, optimized, "fill", (MlirTileLaunchOptions){.block = five});

  // CHECK-NEXT: 'fill' needs 0 static and 1000000 dynamic bytes of workgroup memory
  // CHECK-NEXT: fill 0: 0 0
  launch(module, plain, "fill",
         (MlirTileLaunchOptions){.dynamicWorkgroupBytes = 1000000});

  // CHECK-NEXT: grid size (5, 1, 1) is not a multiple of the cluster size (4, 1, 1)
  // CHECK-NEXT: fill 0: 0 0
  launch(module, plain, "fill",
         (MlirTileLaunchOptions){.grid = five, .cluster = four});

  // Neither loop ends, and the second never leaves its own arithmetic.
  int calls = 0;
  MlirTileLaunchOptions stopping = {.shouldStop = stopOnSecondCall,
                                    .userData = &calls};
  // CHECK-NEXT: the launch was stopped
  // CHECK-NEXT: count 0
  launch(module, optimized, "count", stopping);
  calls = 0;
  // CHECK-NEXT: the launch was stopped
  // CHECK-NEXT: idle 0
  launch(module, plain, "idle", stopping);

  mlirModuleDestroy(module);

  // CHECK: 0 static, 60000 dynamic
  module = mlirTileModuleCreateParse(context, STRING(kLarge), STRING("k.mlir"));
  MlirTileProgram program = mlirTileProgramCreate(
      module, (MlirTileCompileOptions){.chip = STRING("sm_90")});
  MlirTileWorkgroupMemory memory =
      mlirTileProgramGetWorkgroupMemory(program, 0);
  printf("%d static, %d dynamic\n", (int)memory.staticBytes,
         (int)memory.dynamicBytes);
  mlirTileProgramDestroy(program);
  mlirModuleDestroy(module);

  // CHECK: 1 argument; 48 bytes, and 12 for each block
  module = mlirTileModuleCreateParse(context, STRING(kGrid), STRING("k.mlir"));
  program = mlirTileProgramCreate(
      module, (MlirTileCompileOptions){.chip = STRING("gfx90a")});
  MlirTileWorkspaceSize size = mlirTileProgramGetWorkspaceSize(program, 0);
  printf("%d argument; %d bytes, and %d for each block\n",
         (int)mlirTileProgramGetNumArguments(program, 0), (int)size.fixedBytes,
         (int)size.bytesPerBlock);
  mlirTileProgramDestroy(program);

  mlirModuleDestroy(module);
  mlirContextDestroy(context);
}
