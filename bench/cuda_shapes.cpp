// Usage: cuda_shapes kernels|launches|allocations|processes COUNT CUBIN
// Shapes that PoCL would take hours over, for the stand-in driver in tests/cuda. The cubin is from
// shapes_kernels.cu.
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <random>
#include <set>
#include <string>
#include <vector>

namespace {

void check(int status, int line = __builtin_LINE()) {
  if (status == 0) return;
  std::fprintf(stderr, "line %d: error %d\n", line, status);
  std::exit(1);
}

std::string cubin;

// Loads a copy of the cubin in which each kernel has a new name.
std::vector<CUfunction> load_copy(int number) {
  const std::string tag = "Copy" + std::to_string(100000 + number).substr(1);
  for (size_t at = 0; (at = cubin.find("Copy", at)) != std::string::npos; at += tag.size())
    tag.copy(&cubin[at], tag.size());
  CUmodule module = nullptr;
  check(cuModuleLoadData(&module, cubin.data()));
  const std::string section = ".nv.info.";
  std::set<std::string> names;
  for (size_t at = 0; (at = cubin.find(section, at)) != std::string::npos;)
    names.emplace(&cubin[at += section.size()]);
  std::vector<CUfunction> functions;
  for (const std::string& name : names)
    check(cuModuleGetFunction(&functions.emplace_back(), module, name.c_str()));
  return functions;
}

CUdeviceptr allocate() {
  CUdeviceptr data = 0;
  check(cuMemAlloc(&data, 256));
  return data;
}

void launch(CUfunction function, CUdeviceptr data, size_t step) {
  auto factor = static_cast<float>(step);
  uint64_t ns = 0;
  std::array<void*, 3> arguments{&ns, &data, &factor};
  check(cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, nullptr, arguments.data(), nullptr));
  if (step % 1000 == 0) check(cuStreamSynchronize(nullptr));
}

// Launches this many kernels in turn, until there have been this many launches.
void launch_in_turn(size_t kernels, size_t launches) {
  check(cuInit(0));
  const CUdeviceptr data = allocate();
  std::vector<CUfunction> functions;
  for (size_t step = 0, copies = 0; step < launches; ++step) {
    if (step % kernels == functions.size())
      std::ranges::copy(load_copy(static_cast<int>(copies++)), std::back_inserter(functions));
    launch(functions[step % kernels], data, step);
  }
  check(cuStreamSynchronize(nullptr));
}

// All are alive at once, and are freed in no order.
void allocations(size_t count) {
  check(cuInit(0));
  CUfunction function = load_copy(0).front();
  std::vector<CUdeviceptr> all(count);
  std::ranges::generate(all, allocate);
  std::shuffle(all.begin(), all.end(), std::minstd_rand(count));
  for (size_t step = 0; step < count / 100; ++step) launch(function, all[step], step);
  check(cuStreamSynchronize(nullptr));
  for (const CUdeviceptr data : all) check(cuMemFree(data));
}

// All are alive at once: each waits until the others have closed the pipe too.
void processes(size_t count) {
  std::array<int, 2> ends{};
  check(pipe(ends.data()));
  for (size_t i = 0; i < count; ++i) {
    if (fork() != 0) continue;
    launch_in_turn(4, 100);
    close(ends[1]);
    char none = 0;
    std::exit(static_cast<int>(read(ends[0], &none, 1)));
  }
  close(ends[1]);
  for (int status = 0; wait(&status) > 0;) check(status);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const std::string shape = argv[1];
  const size_t count = std::stoul(argv[2]);
  std::ifstream file(argv[3]);
  cubin.assign(std::istreambuf_iterator(file), {});
  if (shape == "kernels") launch_in_turn(count, count);
  if (shape == "launches") launch_in_turn(100, count);
  if (shape == "allocations") allocations(count);
  if (shape == "processes") processes(count);
}
