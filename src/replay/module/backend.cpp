// CUDA's driver and HIP load code and launch it through the same calls, under different names.
// Few enough are needed that neither vendor's headers are.
#include <set>

#include "binary/listing.h"
#include "model/adapters/adapter.h"
#include "replay/backend.h"
#include "replay/module/compiler.h"
#include "support/error.h"
#include "support/subprocess.h"
#include "support/text.h"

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
  // `symbols` has this build's symbols for the recorded build's variables, where they differ.
  Function(Driver& driver, void* module, const std::string& symbol,
           std::map<std::string, std::string> symbols = {})
      : driver_(driver), module_(module), symbols_(std::move(symbols)) {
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
    const std::string& symbol = symbols_.try_emplace(name, name).first->second;
    const int status = driver_.attempt("cuModuleGetGlobal_v2", "hipModuleGetGlobal", &address,
                                       &size, module_, symbol.c_str());
    if (status != 0 && symbol != name)
      throw NotCaptured("its variable {} cannot be restored", symbol);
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
  std::map<std::string, std::string> symbols_;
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
      throw NotCaptured("it is a cooperative launch, which only CUDA can replay");
    }
    const model::KernelCode code = launch.kernel->code();
    if (source.empty())
      return std::make_unique<Function>(driver_, module_from(code.binary), code.symbol);
    const TemporaryDirectory folder;
    const fs::path binary = folder.path() / "edited";
    const std::vector<std::string> command =
        compiler_command(driver_.is_cuda(), code, fs::absolute(source), binary);
    notify(fmt::format(
        "building with '{}'; the trace does not have the program's macros, include folders or "
        "math options, so give those in {}",
        shell_text({command.begin(), command.end() - 3}),
        driver_.is_cuda() ? "NVCC_APPEND_FLAGS" : "HIPCC_COMPILE_FLAGS_APPEND"));
    const ProcessResult built = run_process(command);
    std::fputs(built.errors.c_str(), stderr);
    if (built.status != 0) throw Error("{} does not build", source.string());
    const std::string edited = read_file(binary);
    return std::make_unique<Function>(driver_, module_from(edited),
                                      symbol_in(binary, launch, source),
                                      edited_symbols(launch, edited));
  }

  HiddenState hidden_state(const model::Launch& launch) override {
    const auto [known, is_new] = variables_.try_emplace(launch.kernel);
    if (is_new) known->second = variables_of(launch, launch.kernel->code());
    std::set<std::string_view> captured;
    for (const model::Buffer& buffer : launch.data.buffers) {
      if (buffer.region.kind == wire::Region::Kind::variable) captured.insert(buffer.detail);
    }
    // The variables are those of the whole module, which this kernel need not use.
    HiddenState state{.is_certain = false};
    for (const auto& [symbol, name, is_out_of_reach] : known->second) {
      if (!captured.contains(symbol)) state.names.push_back("its module's variable " + name);
    }
    return state;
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
  static std::vector<model::Adapter::Variable> variables_of(const model::Launch& launch,
                                                            const model::KernelCode& code) {
    return model::adapter_for(launch.api->name)->variables_of(code);
  }

  // A static variable's symbol differs from one source file to the next.
  static std::map<std::string, std::string> edited_symbols(const model::Launch& launch,
                                                           std::string_view edited) {
    const auto variables = variables_of(launch, {.binary = edited});
    std::map<std::string, std::string> symbols;
    for (const auto& [symbol, name, is_out_of_reach] :
         variables_of(launch, launch.kernel->code())) {
      const auto found = std::ranges::find(variables, name, &model::Adapter::Variable::name);
      if (found != variables.end()) symbols[symbol] = found->symbol;
    }
    return symbols;
  }

  void* module_from(std::string_view code) {
    if (code.empty()) throw NotCaptured("the trace lacks its kernel's code");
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
  std::unordered_map<const model::Kernel*, std::vector<model::Adapter::Variable>> variables_;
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
