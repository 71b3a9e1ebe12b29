// A library that is loaded here is the one that the program later gets under the same name, so
// CUPTI is looked for first where the program itself would find it.
#include "inject/cuda/libraries.h"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace gputap::inject::cuda {

constinit void* driver_library = nullptr;
constinit void* cupti_library = nullptr;
constinit thread_local int own_calls = 0;

namespace {

constexpr int oldest_major = 12;
using Path = std::array<char, PATH_MAX>;

// The path of the first loaded object that has `part` in it, cut `kept` bytes after its start.
bool find_loaded(const char* part, int kept, Path& path) {
  struct Search {
    const char* part;
    int kept;
    Path& path;
  } search{part, kept, path};
  const auto keep_if_matches = [](dl_phdr_info* object, size_t, void* argument) {
    const auto& wanted = *static_cast<Search*>(argument);
    const char* found = std::strstr(object->dlpi_name, wanted.part);
    if (found == nullptr) return 0;
    const int length = found - object->dlpi_name + wanted.kept;
    std::snprintf(wanted.path.data(), wanted.path.size(), "%.*s", length, object->dlpi_name);
    return 1;
  };
  return dl_iterate_phdr(keep_if_matches, &search) != 0;
}

// The newest that the driver is new enough for.
void* open_cupti_in(const char* base, const char* directory, int driver_major) {
  for (int major = driver_major; base != nullptr && major >= oldest_major; --major) {
    Path path;
    std::snprintf(path.data(), path.size(), "%.4000s%.40slibcupti.so.%d", base, directory, major);
    if (void* library = dlopen(path.data(), RTLD_NOW)) return library;
  }
  return nullptr;
}

void* open_cupti(int driver_major) {
  Path path;
  if (find_loaded("/libcupti", PATH_MAX, path)) return dlopen(path.data(), RTLD_NOW | RTLD_NOLOAD);
  // Python takes packages from several folders, so PyTorch's own comes first.
  for (const char* part : {"-packages/torch/", "-packages/nvidia/", "-packages/"}) {
    if (!find_loaded(part, std::strlen("-packages/"), path)) continue;
    for (const char* directory :
         {"nvidia/cu13/lib/", "nvidia/cuda_cupti/lib/", "torch/lib/", "../../"}) {
      if (void* library = open_cupti_in(path.data(), directory, driver_major)) return library;
    }
  }
  if (void* library = open_cupti_in("", "", driver_major)) return library;
  for (const char* toolkit : std::array<const char*, 3>{
           std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH"), "/usr/local/cuda"}) {
    for (const char* directory : {"/lib64/", "/extras/CUPTI/lib64/", "/lib/"}) {
      if (void* library = open_cupti_in(toolkit, directory, driver_major)) return library;
    }
  }
  return nullptr;
}

}  // namespace

const char* open_libraries() {
  driver_library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  int version = 0;
  if (driver_library == nullptr || DRIVER(cuDriverGetVersion)(&version) != CUDA_SUCCESS) {
    return "CUDA calls are not recorded: the NVIDIA driver is not loaded";
  }
  cupti_library = open_cupti(version / 1000);
  dlerror();
  if (cupti_library != nullptr) return nullptr;
  return "CUDA calls are not recorded: libcupti 12 or later was not found; install the CUDA "
         "toolkit, or set CUDA_HOME to it";
}

}  // namespace gputap::inject::cuda
