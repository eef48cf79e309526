//===- hip.c - A stand-in for libamdhip64 that logs its calls ---*- C -*-===//
//
// It has one gfx942. Every kernel stores its second argument, an i32, in the
// first element of its first, a memref of rank 1.
//
//===----------------------------------------------------------------------===//

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOG(...) (fprintf(stderr, __VA_ARGS__), 0)

// Starting elsewhere shows a call that does not select its device.
static int current = 1;

int hipInit(unsigned flags) { return 0; }
const char *hipGetErrorString(int error) { return "invalid device"; }
int hipGetDevicePropertiesR0600(char *properties, int device) {
  return strcpy(properties + 1160, "gfx942:sramecc+:xnack-"), 0;
}
int hipGetDevice(int *device) { return *device = current, 0; }
int hipSetDevice(int device) { return current = device, 0; }
int hipMalloc(void **data, size_t bytes) { return *data = malloc(bytes), 0; }
int hipFree(void *data) { return free(data), LOG("free\n"); }
int hipMemcpyHtoD(void *to, void *from, size_t bytes) {
  return memcpy(to, from, bytes), 0;
}
int hipMemcpyDtoH(void *to, void *from, size_t bytes) {
  return memcpy(to, from, bytes), 0;
}
int hipStreamSynchronize(void *stream) { return LOG("wait\n"); }
int hipModuleLoadData(char **module, char *image) { return *module = image, 0; }
int hipModuleUnload(char *module) { return LOG("unload %.3s\n", module + 1); }
int hipModuleGetFunction(void **function, char *module, const char *name) {
  return LOG("find %s in %.3s\n", name, module + 1);
}
int hipModuleLaunchKernel(void *function, unsigned gridX, unsigned gridY,
                          unsigned gridZ, unsigned blockX, unsigned blockY,
                          unsigned blockZ, unsigned sharedBytes, void *stream,
                          void **parameters, void **extra) {
  **(int **)parameters[1] = *(int *)parameters[5];
  return LOG("launch %ux%ux%u of %u on %d\n", gridX, gridY, gridZ, blockX,
             current);
}
