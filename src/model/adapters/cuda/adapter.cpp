#include "model/adapters/cuda/adapter.h"

#include <dlfcn.h>

#include "binary/elf_image.h"
#include "model/adapters/cuda/pc_samples.h"
#include "support/error.h"
#include "support/file.h"

namespace gputap::model::cuda {
namespace {

constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";

// nvcc and clang give a kernel a host function of the same name, which only calls its stub.
bool is_launch_stub(const std::string& function, const std::string& callee) {
  const std::string name = short_name(function);
  return callee.find("__device_stub_") != std::string::npos &&
         (callee.find(std::to_string(name.size()) + name) != std::string::npos ||
          short_name(callee).ends_with("_stub_" + name));
}

// __device__ and __constant__ variables. The compiler's own, such as strings, never change.
std::vector<std::string_view> variables_of(const KernelCode& code) {
  std::vector<std::string_view> names;
  if (!binary::ElfImage::matches(code.binary)) return names;
  const binary::ElfImage image(code.binary);
  for (const binary::ElfImage::Symbol& symbol : image.symbols()) {
    if (symbol.st_size == 0 || symbol.st_shndx >= image.sections().size() || symbol.is_function())
      continue;
    const std::string_view section = image.sections()[symbol.st_shndx].name;
    const bool is_variable = section.starts_with(".nv.global") || section == ".nv.constant3";
    const bool is_compilers = symbol.name.starts_with('$') || symbol.name.starts_with("__") ||
                              symbol.name.find("_INTERNAL_") != std::string_view::npos;
    if (is_variable && !is_compilers) names.push_back(symbol.name);
  }
  return names;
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
          .track = [](Catalog& catalog) -> std::unique_ptr<Tracker> {
            return std::make_unique<PcSamples>(catalog);
          },
          .is_launch_stub = is_launch_stub,
          .variables_of = variables_of,
          .obstacle = obstacle};
}

}  // namespace gputap::model::cuda
