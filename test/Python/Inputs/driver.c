//===- driver.c - A stand-in for libcuda that logs its calls ----*- C -*-===//
//
// It has two sm_90 GPUs, and runs nothing. TILE_TEST_CUDA_VERSION sets the
// version that it reports, and makes it print what it loads and launches.
//
//===----------------------------------------------------------------------===//

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char calls[4096];
static _Thread_local intptr_t context;

#define LOG(...)                                                               \
  (snprintf(calls + strlen(calls), sizeof(calls) - strlen(calls),              \
            __VA_ARGS__),                                                      \
   0)

#define TRACE(...)                                                             \
  (getenv("TILE_TEST_CUDA_VERSION") && fprintf(stderr, __VA_ARGS__))

enum { kStaticBytes = 1024, kBytesWithOptIn = 227 << 10 };
static unsigned allowedBytes = (48 << 10) - kStaticBytes;

int cuDriverGetVersion(int *version) {
  const char *stated = getenv("TILE_TEST_CUDA_VERSION");
  return *version = stated ? atoi(stated) : 13000, 0;
}
int cuFuncGetAttribute(int *value, int attribute, void *function) {
  return *value = kStaticBytes, attribute != 1;
}
int cuFuncSetAttribute(void *function, int attribute, int value) {
  allowedBytes = value;
  return attribute != 8 || value + kStaticBytes > kBytesWithOptIn;
}
int cuInit(unsigned flags) { return 0; }
int cuGetErrorString(int error, const char **text) {
  return *text = "invalid device ordinal", 0;
}
int cuDeviceGet(int *device, int ordinal) {
  return (*device = ordinal) < 2 ? 0 : 101;
}
int cuDeviceGetAttribute(int *value, int attribute, int device) {
  return *value = attribute == 75   ? 9
                  : attribute == 97 ? kBytesWithOptIn
                                    : 0,
         0;
}
int cuDevicePrimaryCtxRetain(intptr_t *primary, int device) {
  return *primary = device + 1, 0;
}
int cuDevicePrimaryCtxRelease_v2(int device) { return LOG("release;"); }
int cuCtxGetCurrent(intptr_t *current) { return *current = context, 0; }
int cuCtxPushCurrent_v2(intptr_t pushed) { return context = pushed, 0; }
int cuCtxPopCurrent_v2(intptr_t *popped) { return context = 0, 0; }

// A test sets `captureId` to have every stream captured, adds to `newStreams`
// to have each handle mean a new stream, and calls `destroyGraphs`.
enum { kRelaxedMode = 2, kCaptureUnsupported = 900, kMaxGraphs = 16 };
long captureId, newStreams;
static _Thread_local int captureMode;
static struct UserObject {
  void (*destroy)(void *);
  void *data;
} objects[kMaxGraphs];
static int numObjects;

void destroyGraphs(void) {
  for (; numObjects > 0; --numObjects)
    objects[numObjects - 1].destroy(objects[numObjects - 1].data);
}
int cuStreamGetCaptureInfo_v2(long stream, int *status, long *id, long *graph,
                              void *nodes, size_t *count) {
  return *status = captureId != 0, *id = *graph = captureId, 0;
}
int cuThreadExchangeStreamCaptureMode(int *mode) {
  int previous = captureMode;
  return captureMode = *mode, *mode = previous, 0;
}
int cuUserObjectCreate(void **object, void *data, void (*destroy)(void *),
                       unsigned count, unsigned flags) {
  if (numObjects == kMaxGraphs || count != 1 || flags != 1)
    return 1;
  return objects[numObjects++] = (struct UserObject){destroy, data}, 0;
}
int cuGraphRetainUserObject(long graph, void *object, unsigned count,
                            unsigned flags) {
  return LOG("give to graph %ld;", graph);
}
int cuStreamGetId(long stream, long *id) {
  return *id = stream + (newStreams << 32), 0;
}
int cuStreamCreate(long *stream, unsigned flags) { return *stream = -1, 0; }
int cuStreamDestroy_v2(long stream) { return 0; }
int cuMemsetD8Async(void *to, unsigned char value, size_t bytes, long stream) {
  return LOG("fill %zu with %d on %ld;", bytes, value, stream);
}

int cuMemAlloc_v2(intptr_t *data, size_t bytes) {
  static intptr_t allocations;
  if (captureId && captureMode != kRelaxedMode)
    return kCaptureUnsupported;
  return *data = 4096 * ++allocations, LOG("allocate;");
}
int cuMemFree_v2(void *data) { return LOG("free;"); }
int cuMemcpyHtoD_v2(void *to, void *from, size_t bytes) { return LOG("copy;"); }
int cuMemcpyDtoH_v2(void *to, void *from, size_t bytes) { return LOG("copy;"); }
int cuStreamSynchronize(long stream) { return LOG("wait %ld;", stream); }
int cuModuleLoadDataEx(void **module, const char *ptx, unsigned count,
                       int *options, void **values) {
  (void)TRACE("%s", ptx);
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
  if (sharedBytes > allowedBytes)
    return 1;
  (void)TRACE("launch with %u dynamic bytes\n", sharedBytes);
  return LOG("launch %ux%ux%u of %u on %ld stream %ld at %ld;", gridX, gridY,
             gridZ, blockX, context - 1, stream, *parameters[1]);
}

struct LaunchConfig {
  unsigned grid[3], block[3], sharedBytes;
  long stream;
  struct {
    long id;
    unsigned value[16];
  } *attributes;
  unsigned count;
};

int cuLaunchKernelEx(const struct LaunchConfig *config, void *function,
                     long **parameters, void **extra) {
  for (unsigned i = 0; i < config->count; ++i)
    (void)TRACE("attribute %d is %u\n", (int)config->attributes[i].id,
                config->attributes[i].value[0]);
  const unsigned *grid = config->grid, *block = config->block;
  return cuLaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1],
                        block[2], config->sharedBytes, config->stream,
                        parameters, extra);
}
