//===- driver.c - A stand-in for libcuda that logs its calls ----*- C -*-===//
//
// It has two sm_90 GPUs, and runs nothing.
//
//===----------------------------------------------------------------------===//

#include <stdint.h>
#include <stdio.h>
#include <string.h>

char calls[4096];
static _Thread_local intptr_t context;

#define LOG(...)                                                               \
  (snprintf(calls + strlen(calls), sizeof(calls) - strlen(calls),              \
            __VA_ARGS__),                                                      \
   0)

int cuInit(unsigned flags) { return 0; }
int cuGetErrorString(int error, const char **text) {
  return *text = "invalid device ordinal", 0;
}
int cuDeviceGet(int *device, int ordinal) {
  return (*device = ordinal) < 2 ? 0 : 101;
}
int cuDeviceGetAttribute(int *value, int attribute, int device) {
  return *value = attribute == 75 ? 9 : 0, 0;
}
int cuDevicePrimaryCtxRetain(intptr_t *primary, int device) {
  return *primary = device + 1, 0;
}
int cuDevicePrimaryCtxRelease_v2(int device) { return LOG("release;"); }
int cuCtxGetCurrent(intptr_t *current) { return *current = context, 0; }
int cuCtxPushCurrent_v2(intptr_t pushed) { return context = pushed, 0; }
int cuCtxPopCurrent_v2(intptr_t *popped) { return context = 0, 0; }
int cuMemAlloc_v2(void **data, size_t bytes) { return LOG("allocate;"); }
int cuMemFree_v2(void *data) { return LOG("free;"); }
int cuMemcpyHtoD_v2(void *to, void *from, size_t bytes) { return LOG("copy;"); }
int cuMemcpyDtoH_v2(void *to, void *from, size_t bytes) { return LOG("copy;"); }
int cuStreamSynchronize(long stream) { return LOG("wait %ld;", stream); }
int cuModuleLoadDataEx(void **module, const char *ptx, unsigned count,
                       int *options, void **values) {
  return LOG("load on %ld;", context - 1);
}
int cuModuleUnload(void *module) { return LOG("unload;"); }
int cuModuleGetFunction(void **function, void *module, const char *name) {
  return 0;
}
int cuLaunchKernel(void *function, unsigned gridX, unsigned gridY,
                   unsigned gridZ, unsigned blockX, unsigned blockY,
                   unsigned blockZ, unsigned sharedBytes, long stream,
                   long **parameters, void **extra) {
  return LOG("launch %ux%ux%u of %u on %ld stream %ld at %ld;", gridX, gridY,
             gridZ, blockX, context - 1, stream, *parameters[1]);
}
