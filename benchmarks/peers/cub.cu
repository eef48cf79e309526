//===- cub.cu - CUB's solutions, called from cub.py -----------------------===//

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>

#include <array>

namespace {

constexpr int kChainThreads = 256;

struct IsOdd {
  __device__ bool operator()(int value) const { return value & 1; }
};

/// One instruction, where cuda::maximum compares and selects.
struct Max {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

template <typename Combine, cub::BlockReduceAlgorithm Algorithm>
__global__ void __launch_bounds__(kChainThreads)
    chainKernel(const float *x, float *out, int steps) {
  using Reduce = cub::BlockReduce<float, kChainThreads, Algorithm>;
  __shared__ typename Reduce::TempStorage storage;
  __shared__ float broadcast;

  const float own = x[threadIdx.x];
  float value = own;
  for (int step = 0; step < steps; ++step) {
    // Only the first thread gets the result.
    float reduced = Reduce(storage).Reduce(value, Combine());
    if (threadIdx.x == 0)
      broadcast = reduced;
    __syncthreads();
    value = fmaf(broadcast, 1.0f / 1024, own);
  }
  out[threadIdx.x] = value;
}

template <typename Combine>
auto chainKernelFor(int algorithm) {
  const std::array kernels = {
      chainKernel<Combine, cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>,
      chainKernel<Combine, cub::BLOCK_REDUCE_RAKING>,
      chainKernel<Combine, cub::BLOCK_REDUCE_WARP_REDUCTIONS>};
  return kernels[algorithm];
}

} // namespace

extern "C" {

cudaError_t chain(const float *x, float *out, int steps, int isMax,
                  int algorithm) {
  auto kernel = isMax ? chainKernelFor<Max>(algorithm)
                      : chainKernelFor<cuda::std::plus<>>(algorithm);
  kernel<<<1, kChainThreads>>>(x, out, steps);
  return cudaGetLastError();
}

cudaError_t total(void *scratch, unsigned scratchBytes, const float *x,
                  float *out, int size) {
  size_t bytes = scratchBytes;
  return cub::DeviceReduce::Sum(scratch, bytes, x, out, size);
}

cudaError_t argmax(void *scratch, unsigned scratchBytes, const float *x,
                   float *peak, int *place, int size) {
  size_t bytes = scratchBytes;
  return cub::DeviceReduce::ArgMax(scratch, bytes, x, peak, place, size);
}

cudaError_t compact(void *scratch, unsigned scratchBytes, const int *x,
                    int *out, int *count, int size) {
  size_t bytes = scratchBytes;
  return cub::DeviceSelect::If(scratch, bytes, x, out, count, size, IsOdd());
}

cudaError_t histogram(void *scratch, unsigned scratchBytes, const int *keys,
                      int *out, int bins, int size) {
  size_t bytes = scratchBytes;
  return cub::DeviceHistogram::HistogramEven(scratch, bytes, keys, out,
                                             bins + 1, 0, bins, size);
}
}
