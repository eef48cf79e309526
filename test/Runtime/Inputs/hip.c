//===- hip.c - A stand-in for libamdhip64 that logs its calls ---*- C -*-===//
//
// It has one GPU: a gfx942, or the chip that TILE_TEST_HIP_CHIP names. It
// refuses the code objects and launches that ROCm 6.0 refuses. Every kernel
// stores its second argument, an i32, in the first element of its first, a
// memref of rank 1.
//
//===----------------------------------------------------------------------===//

#define _GNU_SOURCE
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOG(...) (fprintf(stderr, __VA_ARGS__), 0)

// Starting elsewhere shows a call that does not select its device.
static int current = 1;

enum Error {
  InvalidValue = 1,
  InvalidConfiguration = 9,
  InvalidImage = 200,
  NotFound = 500,
  LaunchFailure = 719,
};
enum { kMaxThreads = 1024, kWorkgroupBytes = 64 << 10, kCodeObjectV5 = 3 };

/// What the code object's metadata says of a kernel.
typedef struct {
  uint32_t maxThreads;
  uint32_t staticBytes;
  /// Zeros if any size will do.
  uint32_t requiredSize[3];
} Kernel;

static const char *getChip(void) {
  const char *chip = getenv("TILE_TEST_HIP_CHIP");
  return chip ? chip : "gfx942";
}

static const char *getEnd(const char *image) {
  return image + ((const Elf64_Ehdr *)image)->e_shoff;
}

/// Where the last `text` between `start` and `end` ends, or null.
static const char *findLast(const char *start, const char *end,
                            const char *text) {
  const char *found = NULL;
  size_t length = strlen(text);
  while ((start = memmem(start, end - start, text, length)))
    found = start += length;
  return found;
}

/// Reads an unsigned integer in MessagePack.
static uint32_t takeNumber(const char **next) {
  uint8_t tag = *(*next)++;
  if (tag < 0x80)
    return tag;
  uint32_t value = 0;
  for (int bytes = 1 << (tag - 0xCC); bytes > 0; --bytes)
    value = value << 8 | (uint8_t)*(*next)++;
  return value;
}

int hipInit(unsigned flags) { return 0; }
const char *hipGetErrorString(int error) { return "refused"; }
int hipGetDevicePropertiesR0600(char *properties, int device) {
  return sprintf(properties + 1160, "%s:sramecc+:xnack-", getChip()), 0;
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
int hipMemsetD8Async(void *to, unsigned char value, size_t bytes,
                     void *stream) {
  return memset(to, value, bytes),
         LOG("fill %zu bytes with %d\n", bytes, value);
}
int hipStreamCreateWithFlags(void **stream, unsigned flags) { return 0; }
int hipStreamDestroy(void *stream) { return 0; }
int hipThreadExchangeStreamCaptureMode(int *mode) { return 0; }
// It has no stream but the null one, and so no graphs.
int hipStreamGetCaptureInfo_v2(void) { return InvalidValue; }
int hipUserObjectCreate(void) { return InvalidValue; }
int hipGraphRetainUserObject(void) { return InvalidValue; }
int hipModuleLoadData(char **module, char *image) {
  *module = image;
  if (memcmp(image, ELFMAG, SELFMAG) != 0 ||
      image[EI_ABIVERSION] > kCodeObjectV5 ||
      !findLast(image, getEnd(image), getChip()))
    return InvalidImage;
  return 0;
}
int hipModuleUnload(char *module) { return LOG("unload %.3s\n", module + 1); }

int hipModuleGetFunction(Kernel **function, char *module, const char *name) {
  // A kernel's keys are sorted, so those read here come before its symbol.
  char entry[64];
  snprintf(entry, sizeof(entry), ".symbol%c%s.kd", 0xA0 + (int)strlen(name) + 3,
           name);
  const char *end = findLast(module, getEnd(module), entry);
  if (!end)
    return NotFound;
  static Kernel kernel;
  kernel = (Kernel){0};
  const char *next = findLast(module, end, ".group_segment_fixed_size");
  kernel.staticBytes = takeNumber(&next);
  next = findLast(next, end, ".max_flat_workgroup_size");
  kernel.maxThreads = takeNumber(&next);
  if ((next = findLast(next, end, ".reqd_workgroup_size\x93")))
    for (int axis = 0; axis < 3; ++axis)
      kernel.requiredSize[axis] = takeNumber(&next);
  *function = &kernel;
  return LOG("find %s in %.3s\n", name, module + 1);
}

static int validate(const Kernel *kernel, const uint64_t grid[3],
                    const uint64_t block[3], uint64_t sharedBytes) {
  for (int axis = 0; axis < 3; ++axis) {
    uint64_t threads = grid[axis] * block[axis];
    if (threads == 0 || threads > UINT32_MAX ||
        grid[axis] > (axis == 0 ? INT32_MAX : 1 << 16))
      return InvalidValue;
    if (kernel->requiredSize[axis] && kernel->requiredSize[axis] != block[axis])
      return InvalidConfiguration;
  }
  if (kernel->staticBytes + sharedBytes > kWorkgroupBytes)
    return InvalidValue;
  uint64_t threads = block[0] * block[1] * block[2];
  if (threads > kMaxThreads)
    return InvalidConfiguration;
  return threads > kernel->maxThreads ? LaunchFailure : 0;
}

int hipModuleLaunchKernel(Kernel *function, unsigned gridX, unsigned gridY,
                          unsigned gridZ, unsigned blockX, unsigned blockY,
                          unsigned blockZ, unsigned sharedBytes, void *stream,
                          void **parameters, void **extra) {
  if (!parameters == !extra)
    return InvalidValue;
  int error = validate(function, (uint64_t[]){gridX, gridY, gridZ},
                       (uint64_t[]){blockX, blockY, blockZ}, sharedBytes);
  if (error)
    return error;
  **(int **)parameters[1] = *(int *)parameters[5];
  return LOG("launch %ux%ux%u of %u on %d with %u bytes\n", gridX, gridY, gridZ,
             blockX, current, sharedBytes);
}
