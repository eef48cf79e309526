//===- cub.cu - CUB's solutions, called from cub.py -----------------------===//

#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/warp/warp_merge_sort.cuh>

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

enum class Sorter { WarpMerge, BlockMerge, BlockRadix };
constexpr int kWarpSortThreads = 128;

/// `Team` threads sort a row, and hold `Share` neighbours each. Accesses are
/// vectors of four, for which that arrangement needs no exchange.
template <Sorter How, int Width, int Team, int Share>
__global__ void __launch_bounds__(How == Sorter::WarpMerge ? kWarpSortThreads
                                                           : Team)
    sortKernel(const float *x, float *out, int *places) {
  static_assert(Width % 4 == 0 && Share % 4 == 0 && Team * Share >= Width);
  const int first = threadIdx.x % Team * Share;
  const int start = (blockIdx.x * blockDim.x + threadIdx.x) / Team * Width;
  alignas(16) float values[Share];
  alignas(16) int indices[Share];
#pragma unroll
  for (int i = 0; i < Share; i += 4)
    reinterpret_cast<float4 &>(values[i]) =
        first + i < Width
            ? reinterpret_cast<const float4 &>(x[start + first + i])
            : float4{INFINITY, INFINITY, INFINITY, INFINITY};
#pragma unroll
  for (int i = 0; i < Share; ++i)
    indices[i] = first + i;

  if constexpr (How == Sorter::WarpMerge) {
    using Sort = cub::WarpMergeSort<float, Share, Team, int>;
    __shared__ typename Sort::TempStorage storage[kWarpSortThreads / Team];
    Sort(storage[threadIdx.x / Team])
        .StableSort(values, indices, cuda::std::less<>());
  } else if constexpr (How == Sorter::BlockMerge) {
    using Sort = cub::BlockMergeSort<float, Team, Share, int>;
    __shared__ typename Sort::TempStorage storage;
    Sort(storage).StableSort(values, indices, cuda::std::less<>());
  } else {
    using Sort = cub::BlockRadixSort<float, Team, Share, int>;
    __shared__ typename Sort::TempStorage storage;
    Sort(storage).Sort(values, indices);
  }

#pragma unroll
  for (int i = 0; i < Share; i += 4)
    if (first + i < Width) {
      reinterpret_cast<float4 &>(out[start + first + i]) =
          reinterpret_cast<float4 &>(values[i]);
      reinterpret_cast<int4 &>(places[start + first + i]) =
          reinterpret_cast<int4 &>(indices[i]);
    }
}

template <Sorter How, int Width, int Team, int Share>
cudaError_t sortRows(const float *x, float *out, int *places, int rows,
                     cudaStream_t stream) {
  const int threads = How == Sorter::WarpMerge ? kWarpSortThreads : Team;
  sortKernel<How, Width, Team, Share>
      <<<rows / (threads / Team), threads, 0, stream>>>(x, out, places);
  return cudaGetLastError();
}

} // namespace

extern "C" {

cudaError_t chain(const float *x, float *out, int steps, int isMax,
                  int algorithm, cudaStream_t stream) {
  auto kernel = isMax ? chainKernelFor<Max>(algorithm)
                      : chainKernelFor<cuda::std::plus<>>(algorithm);
  kernel<<<1, kChainThreads, 0, stream>>>(x, out, steps);
  return cudaGetLastError();
}

#define SORT(How, Width, Team, Share)                                          \
  cudaError_t How##_##Width##_##Team(const float *x, float *out, int *places,  \
                                     int rows, cudaStream_t stream) {          \
    return sortRows<Sorter::How, Width, Team, Share>(x, out, places, rows,     \
                                                     stream);                  \
  }
SORT(WarpMerge, 32, 4, 8)
SORT(WarpMerge, 32, 2, 16)
SORT(WarpMerge, 128, 16, 8)
SORT(WarpMerge, 128, 8, 16)
SORT(BlockMerge, 1000, 128, 8)
SORT(BlockMerge, 1000, 256, 4)
SORT(BlockRadix, 1000, 64, 16)
SORT(BlockRadix, 1000, 32, 32)
#undef SORT

cudaError_t total(void *scratch, unsigned scratchBytes, const float *x,
                  float *out, int size, cudaStream_t stream) {
  size_t bytes = scratchBytes;
  return cub::DeviceReduce::Sum(scratch, bytes, x, out, size, stream);
}

cudaError_t row_cumsum(void *scratch, unsigned scratchBytes, const float *x,
                       float *out, int size, cudaStream_t stream) {
  size_t bytes = scratchBytes;
  return cub::DeviceScan::InclusiveSum(scratch, bytes, x, out, size, stream);
}

cudaError_t argmax(void *scratch, unsigned scratchBytes, const float *x,
                   float *peak, int *place, int size, cudaStream_t stream) {
  size_t bytes = scratchBytes;
  return cub::DeviceReduce::ArgMax(scratch, bytes, x, peak, place, size,
                                   stream);
}

cudaError_t compact(void *scratch, unsigned scratchBytes, const int *x,
                    int *out, int *count, int size, cudaStream_t stream) {
  size_t bytes = scratchBytes;
  return cub::DeviceSelect::If(scratch, bytes, x, out, count, size, IsOdd(),
                               stream);
}

cudaError_t histogram(void *scratch, unsigned scratchBytes, const int *keys,
                      int *out, int bins, int size, cudaStream_t stream) {
  size_t bytes = scratchBytes;
  return cub::DeviceHistogram::HistogramEven(scratch, bytes, keys, out,
                                             bins + 1, 0, bins, size, stream);
}
}
