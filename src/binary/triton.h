#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "binary/kernel.h"

namespace gputap::binary {

// The parameters of the kernel's tt.func in Triton IR, then the scratch pointers that Triton adds.
// Nothing unless their count and sizes are the kernel's.
std::optional<std::vector<Parameter>> triton_parameters(std::string_view ir, const Kernel& kernel);

// The values of those variables of the environment that choose a cache.
using CacheSettings = std::map<std::string, std::string, std::less<>>;

// The folders in which Triton keeps each kernel's IR beside its device code.
class TritonCache {
 public:
  // From the IR of the entry whose device code is `code`. The file that holds `code`, if there is
  // one, counts as an entry too. The caches are those that `settings` choose, and our own
  // environment.
  std::optional<std::vector<Parameter>> parameters(const Kernel& kernel, std::string_view code,
                                                   const std::filesystem::path& file,
                                                   const CacheSettings& settings);

 private:
  void list_new_entries(const std::filesystem::path& folder, int depth);

  std::multimap<std::string, std::filesystem::path> ir_files_;  // By kernel.
  std::set<std::string> listed_entries_;
};

}  // namespace gputap::binary
