// CUDA's driver and HIP load code and launch it through the same calls, under different names.
// Few enough are needed that neither vendor's headers are.
#include "replay/backend.h"
#include "binary/listing.h"
#include "support/error.h"
#include "support/subprocess.h"

namespace gputap::replay {
namespace {

namespace fs = std::filesystem;

class Driver {
 public:
  explicit Driver(bool is_cuda) : is_cuda_(is_cuda) {}
  bool is_cuda() const { return is_cuda_; }

  template <typename... Arguments>
  int attempt(const char* cuda_name, const char* hip_name, Arguments... arguments) {
    void*& function = functions_[cuda_name];
    if (function == nullptr) {
      function = is_cuda_ ? find_function({"libcuda.so.1"}, cuda_name)
                          : find_function({"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6",
                                           "libamdhip64.so.5"},
                                          hip_name);
    }
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

  template <typename... Arguments>
  void call(const char* cuda_name, const char* hip_name, Arguments... arguments) {
    if (const int status = attempt(cuda_name, hip_name, arguments...); status != 0) {
      throw Error("{} failed with error {}", is_cuda_ ? cuda_name : hip_name, status);
    }
  }

 private:
  bool is_cuda_;
  std::map<std::string_view, void*> functions_;
};

// CUlaunchConfig, and the values of cuda.h that go with it.
struct LaunchConfig {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  void* stream;
  const void* attributes;
  unsigned attribute_count;
};
constexpr size_t attribute_bytes = 72;
constexpr int max_dynamic_shared_bytes = 8;
constexpr int non_portable_cluster_size_allowed = 14;

class Function final : public Program {
 public:
  Function(Driver& driver, void* module, const std::string& symbol)
      : driver_(driver), module_(module) {
    driver.call("cuModuleGetFunction", "hipModuleGetFunction", &function_, module, symbol.c_str());
    for (void*& event : events_)
      driver.call("cuEventCreate", "hipEventCreateWithFlags", &event, 0U);
  }
  ~Function() override {
    for (void* event : events_) driver_.attempt("cuEventDestroy_v2", "hipEventDestroy", event);
  }

  // Zero if an edit has removed it.
  Word variable(const std::string& name) override {
    Word address = 0;
    size_t size = 0;
    driver_.attempt("cuModuleGetGlobal_v2", "hipModuleGetGlobal", &address, &size, module_,
                    name.c_str());
    return address;
  }

  int64_t run(const model::Launch& launch,
              const std::vector<model::HeldArgument>& arguments) override {
    std::vector<const void*> pointers;
    pointers.reserve(arguments.size());
    for (const model::HeldArgument& argument : arguments) pointers.push_back(argument.bytes.data());
    if (!launch.shape.inner) throw Error("only OpenCL can choose a block size by itself");
    LaunchConfig c{{}, {}, static_cast<unsigned>(launch.shape.shared_bytes)};
    std::ranges::copy(launch.shape.outer, c.grid.begin());
    std::ranges::copy(*launch.shape.inner, c.block.begin());
    for (const model::Buffer& buffer : launch.data.buffers) {
      if (buffer.region.kind != wire::Region::Kind::attributes) continue;
      c.attributes = buffer.detail.data();
      c.attribute_count = buffer.detail.size() / attribute_bytes;
    }
    if (driver_.is_cuda()) {
      driver_.attempt("cuFuncSetAttribute", "", function_, max_dynamic_shared_bytes,
                      c.shared_bytes);
      driver_.attempt("cuFuncSetAttribute", "", function_, non_portable_cluster_size_allowed, 1);
    }
    driver_.call("cuEventRecord", "hipEventRecord", events_[0], nullptr);
    if (c.attribute_count != 0) {
      driver_.call("cuLaunchKernelEx", "", &c, function_, pointers.data(), nullptr);
    } else {
      driver_.call("cuLaunchKernel", "hipModuleLaunchKernel", function_, c.grid[0], c.grid[1],
                   c.grid[2], c.block[0], c.block[1], c.block[2], c.shared_bytes, nullptr,
                   pointers.data(), nullptr);
    }
    driver_.call("cuEventRecord", "hipEventRecord", events_[1], nullptr);
    if (const int status = driver_.attempt("cuEventSynchronize", "hipEventSynchronize", events_[1]);
        status != 0) {
      throw KernelFault("the kernel faulted (error {})", status);
    }
    float milliseconds = 0;
    driver_.call("cuEventElapsedTime", "hipEventElapsedTime", &milliseconds, events_[0],
                 events_[1]);
    return std::llround(milliseconds * 1e6);
  }

 private:
  Driver& driver_;
  void* module_;
  void* function_ = nullptr;
  std::array<void*, 2> events_{};
};

// The edited kernel may have another symbol, but must take the same arguments.
std::string symbol_in(const fs::path& binary, const model::Launch& launch, const fs::path& source) {
  const model::Kernel::Parameters& recorded = launch.kernel->parameters();
  for (const binary::ListedKernel& listed : binary::list_kernels(binary).kernels) {
    if (listed.kernel.full_name != launch.kernel->name()) continue;
    if (std::ranges::equal(listed.kernel.parameters, recorded, {}, &binary::Parameter::size,
                           &binary::Parameter::size)) {
      return listed.kernel.symbol;
    }
  }
  throw Error("{} has no kernel {} with the launch's {} parameters; keep them as they were",
              source.string(), launch.kernel->name(), recorded.size());
}

class Modules final : public Backend {
 public:
  Modules(bool is_cuda, const DeviceChoice& choice) : driver_(is_cuda) {
    int count = 0;
    if (driver_.attempt("cuInit", "hipInit", 0U) == 0)
      driver_.attempt("cuDeviceGetCount", "hipGetDeviceCount", &count);
    std::vector<std::string> names;
    for (int device = 0; device < count; ++device) {
      std::array<char, 256> name{};
      driver_.call("cuDeviceGetName", "hipDeviceGetName", name.data(), int{name.size() - 1},
                   device);
      names.emplace_back(name.data());
    }
    const auto device = static_cast<int>(choice.among(names, is_cuda ? "CUDA" : "HIP"));
    name_ = names[device];
    void* context = nullptr;
    if (is_cuda) driver_.call("cuDevicePrimaryCtxRetain", "", &context, device);
    is_cuda ? driver_.call("cuCtxSetCurrent", "", context)
            : driver_.call("hipSetDevice", "hipSetDevice", device);
  }

  std::string device_name() override { return name_; }

  std::unique_ptr<Program> load(const model::Launch& launch, const fs::path& source) override {
    if (!driver_.is_cuda() && launch.function->name.find("Cooperative") != std::string::npos) {
      throw Error("it is a cooperative launch, which only CUDA can replay");
    }
    const model::KernelCode code = launch.kernel->code();
    if (source.empty())
      return std::make_unique<Function>(driver_, module_from(code.binary), code.symbol);
    const TemporaryDirectory folder;
    const fs::path binary = folder.path() / "edited";
    const fs::path input = fs::absolute(source);
    const ProcessResult built = run_process(
        driver_.is_cuda() ? std::vector<std::string>{"nvcc", "-x", "cu", "-cubin", "-arch=native",
                                                     "-o", binary, input}
                          : std::vector<std::string>{"hipcc", "--genco", "-o", binary, input});
    std::fputs(built.errors.c_str(), stderr);
    if (built.status != 0) throw Error("{} does not build", source.string());
    return std::make_unique<Function>(driver_, module_from(read_file(binary)),
                                      symbol_in(binary, launch, source));
  }

  Word allocate(uint64_t size) override {
    Word address = 0;
    driver_.call("cuMemAlloc_v2", "hipMalloc", &address, size);
    return allocations_.emplace_back(address);
  }

  void release_all() override {
    for (const Word address : std::exchange(allocations_, {}))
      driver_.attempt("cuMemFree_v2", "hipFree", address);
  }

  void write(const model::Buffer& /*buffer*/, Word place, std::string_view bytes) override {
    driver_.call("cuMemcpyHtoD_v2", "hipMemcpyHtoD", place, bytes.data(), bytes.size());
  }

  void read(const model::Buffer& buffer, Word place, char* bytes) override {
    driver_.call("cuMemcpyDtoH_v2", "hipMemcpyDtoH", bytes, place, buffer.region.size);
  }

 private:
  void* module_from(std::string_view code) {
    if (code.empty()) throw Error("the trace lacks its kernel's code");
    const auto [entry, added] = modules_.try_emplace(std::string(code));
    if (entry->second == nullptr && driver_.attempt("cuModuleLoadData", "hipModuleLoadData",
                                                    &entry->second, entry->first.c_str()) != 0) {
      throw Error(
          "{} cannot load the kernel's code; replay on the kind of device that it was built for",
          name_);
    }
    return entry->second;
  }

  Driver driver_;
  std::string name_;
  std::unordered_map<std::string, void*> modules_;
  std::vector<Word> allocations_;
};

}  // namespace

std::unique_ptr<Backend> open_cuda(const DeviceChoice& device) {
  return std::make_unique<Modules>(true, device);
}

std::unique_ptr<Backend> open_hip(const DeviceChoice& device) {
  return std::make_unique<Modules>(false, device);
}

}  // namespace gputap::replay
