// Usage: endings abort|busy|fault|fork|hang|reset
#include <sys/wait.h>
#include <unistd.h>

#include <string>

#include "check.cuh"

__global__ void spin(long long ns, float* out) {
  const auto now = [] {
    long long time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  for (const long long end = now() + ns; now() < end;) {
  }
  *out = 1;
}

int main(int, char** argv) {
  const std::string how = argv[1];
  float* out = nullptr;
  CHECK(cudaMalloc(&out, sizeof *out));
  // When busy, half of two seconds' work is done by the time of the crash.
  for (int i = 0; i < 100; ++i) spin<<<1, 1>>>(how == "busy" ? 20'000'000 : 1000, out);
  if (how == "busy") {
    usleep(1'000'000);
    std::abort();
  }
  CHECK(cudaDeviceSynchronize());
  usleep(100'000);
  if (how == "abort") std::abort();
  if (how == "fault") {
    spin<<<1, 1>>>(0, nullptr);
    std::printf("%d\n", cudaDeviceSynchronize());
  }
  if (how == "hang") {
    cudaStream_t stream = nullptr;
    CHECK(cudaStreamCreate(&stream));
    spin<<<1, 1, 0, stream>>>(200'000'000'000, out);
    spin<<<1, 1>>>(1000, out);
    CHECK(cudaStreamSynchronize(nullptr));
  }
  if (how == "fork") {
    if (fork() == 0) std::exit(0);
    wait(nullptr);
  }
  if (how == "reset") {
    CHECK(cudaDeviceReset());
    CHECK(cudaMalloc(&out, sizeof *out));
    spin<<<1, 1>>>(0, out);
    CHECK(cudaDeviceSynchronize());
  }
}
