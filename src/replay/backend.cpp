#include "replay/backend.h"

#include <dlfcn.h>

#include <cstring>

#include "support/error.h"
#include "support/text.h"

namespace gputap::replay {

Word Program::variable(const std::string& name) {
  throw Error("its variable {} cannot be restored", name);
}

Word Backend::create(const model::Buffer& buffer) {
  throw Error("{} is a kind of object that this API lacks", buffer.pointer->name);
}

size_t DeviceChoice::among(const std::vector<std::string>& names, std::string_view api) const {
  if (names.empty()) throw Error("this machine has no {} device; see 'gputap doctor'", api);
  if (wanted.empty()) return (std::ranges::find(names, recorded) - names.begin()) % names.size();
  if (const auto index = parse_number<size_t>(wanted); index && *index < names.size())
    return *index;
  std::string list;
  for (size_t i = 0; i < names.size(); ++i) {
    if (wanted.size() > 1 && strcasestr(names[i].c_str(), wanted.c_str()) != nullptr) return i;
    list += fmt::format("{}{} ({})", i != 0 ? ", " : "", i, names[i]);
  }
  throw Error("there is no {} device '{}'; choose from {}", api, wanted, list);
}

std::unique_ptr<Backend> open_backend(const std::string& api, const DeviceChoice& device) {
  if (api == "opencl") return open_opencl(device);
  if (api == "cuda") return open_cuda(device);
  if (api == "hip") return open_hip(device);
  throw Error("launches of the API '{}' cannot be replayed", printable(api));
}

void* find_function(std::initializer_list<const char*> libraries, const std::string& name) {
  if (void* function = dlsym(RTLD_DEFAULT, name.c_str())) return function;
  if (std::ranges::none_of(libraries, [](const char* library) {
        return dlopen(library, RTLD_NOW | RTLD_GLOBAL) != nullptr;
      })) {
    throw Error("{} is not installed; see 'gputap doctor'", *libraries.begin());
  }
  void* function = dlsym(RTLD_DEFAULT, name.c_str());
  if (function == nullptr)
    throw Error("{} has no {}; it needs a newer driver", *libraries.begin(), name);
  return function;
}

}  // namespace gputap::replay
