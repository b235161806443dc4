// cub COUNT: times CUB's version of each workload on the first CUDA device. It prints the device's
// name, and then a line for each workload with its name and its best time in milliseconds.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>
#include <random>
#include <vector>

// As in `spirv-group-conform`, a time is the best of this many runs.
constexpr int ROUNDS = 3;

static void check(cudaError_t status) {
  if (status != cudaSuccess) {
    std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(status));
    std::exit(1);
  }
}

template <class T> static T *upload(const std::vector<T> &host) {
  T *device;
  check(cudaMalloc(&device, host.size() * sizeof(T)));
  check(cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
  return device;
}

// `run(scratch, bytes)` is one of CUB's calls. With no scratch, it only says how much it needs.
template <class Run> static void time_workload(const char *name, Run run) {
  size_t bytes = 0;
  check(run(nullptr, bytes));
  void *scratch;
  check(cudaMalloc(&scratch, bytes));
  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  float best = INFINITY;
  for (int round = 0; round < ROUNDS; round++) {
    check(cudaEventRecord(start));
    check(run(scratch, bytes));
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    float milliseconds;
    check(cudaEventElapsedTime(&milliseconds, start, end));
    best = std::min(best, milliseconds);
  }
  check(cudaFree(scratch));
  std::printf("%s %f\n", name, best);
}

struct IsOdd {
  __device__ bool operator()(uint32_t word) const { return word & 1; }
};

int main(int argument_count, char **arguments) {
  const int count = argument_count == 2 ? std::atoi(arguments[1]) : 0;
  if (count <= 0) {
    std::fputs("usage: cub COUNT\n", stderr);
    return 2;
  }
  cudaDeviceProp properties;
  check(cudaGetDeviceProperties(&properties, 0));
  std::puts(properties.name);

  std::mt19937 random(1);
  std::vector<uint32_t> host_keys(count), host_flags(count);
  std::vector<float> host_floats(count);
  for (int index = 0; index < count; index++) {
    host_keys[index] = random();
    host_flags[index] = random() % 2;
    host_floats[index] = int(random() % 7) - 3;
  }
  const uint32_t *keys = upload(host_keys);
  const uint32_t *flags = upload(host_flags);
  const float *floats = upload(host_floats);
  uint32_t *output = upload(host_keys);
  uint32_t *output_values = upload(host_keys);
  float *output_floats = upload(host_floats);
  int *kept = upload(std::vector<int>(1));

  time_workload("scan", [&](void *scratch, size_t &bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, keys, output, count);
  });
  time_workload("scan-f32", [&](void *scratch, size_t &bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, floats, output_floats, count);
  });
  time_workload("reduce", [&](void *scratch, size_t &bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, keys, output, count);
  });
  time_workload("compact", [&](void *scratch, size_t &bytes) {
    return cub::DeviceSelect::If(scratch, bytes, keys, output, kept, count, IsOdd());
  });
  time_workload("compact-flags", [&](void *scratch, size_t &bytes) {
    return cub::DeviceSelect::Flagged(scratch, bytes, keys, flags, output, kept, count);
  });
  time_workload("sort", [&](void *scratch, size_t &bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, output, count);
  });
  time_workload("sort-pairs", [&](void *scratch, size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, output, flags, output_values, count);
  });
}
