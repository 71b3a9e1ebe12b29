#include "model/adapters/cuda/adapter.h"

#include <dlfcn.h>

#include "binary/demangle.h"
#include "binary/elf_image.h"
#include "model/adapters/cuda/pc_samples.h"
#include "model/adapters/streams.h"
#include "support/error.h"
#include "support/file.h"
#include "support/text.h"
#include "wire/stream_status.h"

namespace gputap::model::cuda {
namespace {

constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";

bool lacks_memory(const Call& call, uint64_t /*bytes*/) {
  constexpr Word out_of_memory = 2;  // For the driver and the runtime alike.
  return call.status() == out_of_memory && !call.function->name.ends_with("LastError");
}

// nvcc and clang give a kernel a host function of the same name, which only calls its stub.
bool is_launch_stub(const std::string& function, const std::string& callee) {
  const std::string name = short_name(function);
  return callee.find("__device_stub_") != std::string::npos &&
         (callee.find(std::to_string(name.size()) + name) != std::string::npos ||
          short_name(callee).ends_with("_stub_" + name));
}

// nvcc makes a static's symbol unique with its file's id. Under -rdc that comes first, as in
// __nv_static_7__a_cu_1_counter, and a namespace _INTERNAL_ holds it too.
std::string variable_name(std::string_view symbol) {
  constexpr std::string_view prefix = "__nv_static_";
  if (symbol.starts_with(prefix)) {
    symbol.remove_prefix(prefix.size());
    const std::string_view digits = symbol.substr(0, symbol.find('_'));
    symbol.remove_prefix(std::min<size_t>(
        digits.size() + parse_number<uint32_t>(digits).value_or(0) + 2, symbol.size()));
  }
  std::string name = binary::demangled_name(symbol);
  const size_t end = name.find("::");
  return name.starts_with("_INTERNAL_") && end != std::string::npos ? name.substr(end + 2) : name;
}

// Strings, tables and the empty objects of NVIDIA's headers, which never change.
bool is_compilers(std::string_view name, uint64_t size) {
  const auto starts_with = [&](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
  };
  return starts_with({"$", "__cudart_", "__nv_", "__unnamed_", "__const_$", "__constant_",
                      "vtable for "}) ||
         (size == 1 && starts_with({"cuda::", "thrust::", "cub::", "cute::"}));
}

// __device__ and __constant__ variables.
std::vector<Adapter::Variable> variables_of(const KernelCode& code) {
  std::vector<Adapter::Variable> variables;
  if (!binary::ElfImage::matches(code.binary)) return variables;
  const binary::ElfImage image(code.binary);
  for (const binary::ElfImage::Symbol& symbol : image.symbols()) {
    if (symbol.st_size == 0 || symbol.st_shndx >= image.sections().size() || symbol.is_function())
      continue;
    const std::string_view section = image.sections()[symbol.st_shndx].name;
    if (!section.starts_with(".nv.global") && section != ".nv.constant3") continue;
    std::string name = variable_name(symbol.name);
    if (!is_compilers(name, symbol.st_size))
      variables.push_back({std::string(symbol.name), std::move(name)});
  }
  return variables;
}

// The toolkit's stub has the driver's name, but fails every call.
bool has_driver() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  void* get_version = driver != nullptr ? dlsym(driver, "cuDriverGetVersion") : nullptr;
  int version = 0;
  return get_version != nullptr && reinterpret_cast<int (*)(int*)>(get_version)(&version) == 0;
}

bool is_built_for_cuda(const std::filesystem::path& program) try {
  const MappedFile file(program);
  const binary::ElfImage image(file.bytes());
  const std::string_view names = image.section_bytes(".dynstr");
  return image.section(".nv_fatbin") != nullptr || names.find("libcuda.so") != names.npos ||
         names.find("libcudart.so") != names.npos;
} catch (const Error&) {
  return false;  // A script, or unreadable.
}

// It is the driver that starts the recording of CUDA, so calls that never reach it leave no sign.
std::optional<Adapter::Obstacle> obstacle(const std::filesystem::path& program,
                                          const std::filesystem::path& injected_library) {
  const char* injection = std::getenv(injection_variable);
  std::string text;
  if (!has_driver()) {
    text = "the NVIDIA driver (libcuda.so.1) is missing";
  } else if (!std::filesystem::exists(library_directory() / "apis/cuda.api")) {
    text = "gputap was built without the CUDA toolkit";
  } else if (injection != nullptr && *injection != '\0' && injection != injected_library) {
    text = fmt::format("{} names another tool", injection_variable);
  } else {
    return std::nullopt;
  }
  return Adapter::Obstacle{"CUDA", text, is_built_for_cuda(program)};
}

}  // namespace

Adapter adapter() {
  return {.api = "cuda",
          .glue_modules{"libcuda.so*", "libcupti.so*", "libcudart.so*"},
          .glue_functions{"cuda[A-Z]*", "__cuda*", "libcudart_static_*", "cudart::*",
                          "*__device_stub_*"},
          .glue_files{"*.stub.c", "*/include/cuda_*", "*/include/crt/*", "*/include/thrust/*",
                      "*/include/cub/*", "*/include/cccl/*"},
          .settings{"CUDA_VISIBLE_DEVICES", "CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_LOADING"},
          .call_hook = injection_variable,
          .marker_hook = "NVTX_INJECTION64_PATH",
          .reports_times_unasked = true,
          .launch_checker = "run 'compute-sanitizer gputap replay'",
          .track = [](Catalog& catalog) -> std::unique_ptr<Tracker> {
            return std::make_unique<PcSamples>(catalog);
          },
          .order_rule = stream_order_rule,
          .is_out_of_memory = lacks_memory,
          .reports_fault = [](const Call& call) { return wire::is_stream_fault(call.status()); },
          .is_launch_stub = is_launch_stub,
          .variables_of = variables_of,
          .obstacle = obstacle};
}

}  // namespace gputap::model::cuda
