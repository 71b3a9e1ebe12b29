// Usage: driver_scenes SCENE [LIBRARY...], beside the cubins of module.cu. It loads the libraries
// first, and uses the driver directly, as Triton and JAX do.
#include <cudaProfiler.h>
#include <cupti.h>
#include <dlfcn.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <thread>

extern "C" CUresult later_launch_and_fill(CUfunction function, void** arguments);

namespace {

void check(int status, int line = __builtin_LINE()) {
  if (status == 0) return;
  std::fprintf(stderr, "line %d: error %d\n", line, status);
  std::exit(1);
}

CUdeviceptr data = 0;

std::string cubin(int number) {
  std::ifstream file("module" + std::to_string(number) + ".cubin");
  return {std::istreambuf_iterator(file), {}};
}

struct Loaded {
  explicit Loaded(int number) {
    check(cuModuleLoadData(&module, cubin(number).data()));
    check(cuModuleGetFunction(&function, module, "shift"));
  }
  CUmodule module = nullptr;
  CUfunction function = nullptr;
};

void launch_first(CUfunction function) {
  struct {
    char tag = 7;
    double by = 1.5;
    CUdeviceptr address = data;
  } block;
  size_t size = sizeof block;
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, &block, CU_LAUNCH_PARAM_BUFFER_SIZE,
                             &size, CU_LAUNCH_PARAM_END};
  check(cuLaunchKernel(function, 4, 1, 1, 64, 1, 1, 0, nullptr, nullptr, extra.data()));  // extra
}

void launch_second(CUfunction function, int steps, CUstream stream = nullptr) {
  std::array<void*, 2> arguments{&data, &steps};
  const CUlaunchConfig config{2, 1, 1, 32, 1, 1, 0, stream, nullptr, 0};
  check(cuLaunchKernelEx(&config, function, arguments.data(), nullptr));  // configured
}

void modules() {
  const Loaded first(1);
  const Loaded second(2);
  const Loaded never_launched(3);
  launch_first(first.function);
  launch_second(second.function, 1);
  check(cuModuleUnload(first.module));
  const Loaded again(2);
  std::printf("handle reused: %d\n", static_cast<int>(again.function == first.function));
  launch_second(again.function, 2);
}

void unknown_calls() {
  const Loaded loaded(2);
  for (int step = 1; step <= 3000; ++step) {
    if (step % 100 == 91) check(cuProfilerStart());
    launch_second(loaded.function, step);
    std::array<void*, 2> arguments{&data, &step};
    check(later_launch_and_fill(loaded.function, arguments.data()));
    check(cuStreamSynchronize(nullptr));
    if (step % 100 == 95) check(cuProfilerStop());
  }
}

// The launch is given a NaN in memory that CUDA did not allocate.
void foreign_memory(bool is_registered) {
  static std::array<float, 16> cells{1, NAN};
  if (is_registered) check(cuMemHostRegister(cells.data(), sizeof cells, 0));
  data = reinterpret_cast<CUdeviceptr>(cells.data());
  launch_second(Loaded(2).function, 1);
}

void round_trip() {
  std::array<float, 2> cells{1, NAN};
  check(cuMemcpyHtoD(data + 8, cells.data(), sizeof cells));
  launch_second(Loaded(2).function, 1);
  check(cuMemcpyDtoH(cells.data(), data + 8, sizeof cells));
}

void each_device() {
  const Loaded loaded(2);
  int count = 0;
  check(cuDeviceGetCount(&count));
  for (int device = 0; device < count; ++device) {
    CUcontext context = nullptr;
    check(cuDevicePrimaryCtxRetain(&context, device));
    check(cuCtxSetCurrent(context));
    check(cuMemAlloc(&data, 1024 << device));
    launch_second(loaded.function, device);
  }
}

void window() {
  const Loaded loaded(2);
  for (int step = 1; step <= 5; ++step) {
    if (step == 3) check(cuProfilerStart());
    launch_second(loaded.function, step);
    if (step == 4) check(cuProfilerStop());
  }
}

std::array<CUlibrary, 3> load_libraries() {
  std::array<CUlibrary, 3> all{};
  for (int i = 0; i < 3; ++i)
    check(
        cuLibraryLoadData(&all[i], cubin(i + 1).data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  return all;
}

CUfunction kernel_in(CUlibrary library, const char* name) {
  CUkernel kernel = nullptr;
  check(cuLibraryGetKernel(&kernel, library, name));
  return reinterpret_cast<CUfunction>(kernel);
}

std::array<CUlibrary, 3> libraries_asked_about(const char* kernel) {
  const std::array all = load_libraries();
  for (CUlibrary library : all) {
    int registers = 0;
    check(cuKernelGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS,
                               reinterpret_cast<CUkernel>(kernel_in(library, kernel)), 0));
  }
  return all;
}

void libraries() {
  const auto [first, second, never_launched] = load_libraries();
  launch_first(kernel_in(first, "shift"));
  launch_second(kernel_in(second, "shift"), 1);
}

// A question loads each cubin, in a call that does not say whose it is.
void questions() {
  const std::array all = libraries_asked_about("everywhere");
  launch_second(kernel_in(all[0], "everywhere"), 1);
  launch_second(kernel_in(all[0], "only_here"), 2);
}

void namesakes() {
  const std::array all = libraries_asked_about("shift");
  launch_second(kernel_in(all[1], "shift"), 1);
}

void capture(bool crashes) {
  const Loaded second(2);
  CUstream stream = nullptr;
  CUgraph graph = nullptr;
  CUgraphExec exec = nullptr;
  check(cuStreamCreate(&stream, 0));
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  launch_second(second.function, 5, stream);
  if (crashes) std::abort();
  check(cuStreamEndCapture(stream, &graph));
  check(cuGraphInstantiate(&exec, graph, 0));
  check(cuGraphLaunch(exec, stream));
  launch_second(second.function, 6, stream);
}

void threads() {
  const Loaded second(2);
  std::array<std::jthread, 4> workers;
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      for (int i = 0; i < 2500; ++i) launch_second(second.function, i);
    });
  }
}

int launches_profiled = 0;

void start_profiler() {
  const auto count = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void* details) {
    if (static_cast<const CUpti_CallbackData*>(details)->callbackSite == CUPTI_API_ENTER)
      ++launches_profiled;
  };
  void* cupti = dlopen("libcupti.so.13", RTLD_NOW);
  CUpti_SubscriberHandle subscriber = nullptr;
  check(reinterpret_cast<decltype(&cuptiSubscribe)>(dlsym(cupti, "cuptiSubscribe"))(
      &subscriber, count, nullptr));
  check(reinterpret_cast<decltype(&cuptiEnableCallback)>(dlsym(cupti, "cuptiEnableCallback"))(
      1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx));
}

void profile(bool has_started) {
  const Loaded second(2);
  launch_second(second.function, 1);
  check(cuStreamSynchronize(nullptr));
  if (!has_started) start_profiler();
  launch_second(second.function, 2);
  std::printf("profiled: %d\n", launches_profiled);
}

void print_cupti() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("/libcupti") != std::string::npos) std::puts(&line[line.find('/')]);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string scene = argv[1];
  for (int i = 2; i < argc; ++i) check(static_cast<int>(dlopen(argv[i], RTLD_NOW) == nullptr));
  if (scene == "early-profiler") start_profiler();
  check(cuInit(0));
  check(cuMemAlloc(&data, 256));
  if (scene == "modules") modules();
  if (scene == "libraries") libraries();
  if (scene == "questions") questions();
  if (scene == "namesakes") namesakes();
  if (scene.ends_with("capture")) capture(scene == "crash-in-capture");
  if (scene == "unknown-calls") unknown_calls();
  if (scene.ends_with("-memory")) foreign_memory(scene == "registered-memory");
  if (scene == "round-trip") round_trip();
  if (scene == "each-device") each_device();
  if (scene == "window") window();
  if (scene == "threads") threads();
  if (scene.ends_with("profiler")) profile(scene == "early-profiler");
  if (scene == "which-cupti") print_cupti();
  check(cuStreamSynchronize(nullptr));
}
