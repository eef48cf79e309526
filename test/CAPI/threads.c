// RUN: tile-capi-threads-test | FileCheck %s
// Threads that compile for every chip at once, from the library's first use,
// get what one thread gets alone.

#include "common.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { kThreads = 4, kMaxChips = 32 };

static pthread_barrier_t start;
static char *outputs[kThreads][kMaxChips];

static void keep(MlirStringRef text, void *output) {
  *(char **)output = strndup(text.data, text.length);
}

static char *compile(intptr_t chip) {
  char *output = NULL;
  MlirContext context = createContext();
  MlirModule module =
      mlirTileModuleCreateParse(context, STRING(kSum), STRING("sum.mlir"));
  MlirTileProgram program = mlirTileProgramCreate(
      module, (MlirTileCompileOptions){.chip = mlirTileGetChipName(chip)});
  mlirTileProgramEmit(program, MlirTileFormatAssembly, keep, &output);
  mlirTileProgramDestroy(program);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return output;
}

// Each thread starts at another chip, so that both back ends run at once.
static void *compileAll(void *number) {
  intptr_t thread = (intptr_t)number, chips = mlirTileGetNumChips();
  pthread_barrier_wait(&start);
  for (intptr_t i = 0; i < chips; ++i) {
    intptr_t chip = (i + thread * chips / kThreads) % chips;
    outputs[thread][chip] = compile(chip);
  }
  return NULL;
}

int main(void) {
  if (mlirTileGetNumChips() > kMaxChips)
    return 1;
  pthread_t threads[kThreads];
  pthread_barrier_init(&start, NULL, kThreads);
  for (intptr_t i = 0; i < kThreads; ++i)
    pthread_create(&threads[i], NULL, compileAll, (void *)i);
  for (int i = 0; i < kThreads; ++i)
    pthread_join(threads[i], NULL);

  // CHECK: sm_90: 4 of 4 are the same
  // CHECK: gfx942: 4 of 4 are the same
  int status = 0;
  for (intptr_t chip = 0; chip < mlirTileGetNumChips(); ++chip) {
    char *alone = compile(chip);
    int same = 0;
    for (int i = 0; i < kThreads; ++i)
      same += strcmp(alone, outputs[i][chip]) == 0;
    print(mlirTileGetChipName(chip), NULL);
    printf(": %d of %d are the same\n", same, kThreads);
    status |= same != kThreads;
    free(alone);
  }
  return status;
}
