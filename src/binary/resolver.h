#pragma once

#include <filesystem>
#include <string_view>

#include "binary/code_image.h"
#include "binary/host_binary.h"
#include "binary/source_declaration.h"
#include "binary/triton.h"

namespace gputap::binary {

// Where a kernel's device code came from.
struct Origin {
  std::string_view code{};       // The cubin or other file, as it is stored.
  std::filesystem::path file{};  // Where `code` is all of a file.
  HostBinary* host = nullptr;
  uint64_t build_time = 0;  // In seconds; 0 if unknown.
  CacheSettings caches{};
};

// Adds names and types to the layout that device code gives, from each witness that agrees with it.
class Resolver {
 public:
  Kernel resolve(DeviceKernel device, const Origin& origin);

 private:
  // Both return whether they found the kernel's declaration.
  bool ask_triton(Kernel& kernel, const Origin& origin);
  bool ask_source(Kernel& kernel, const SourceLocation& location, const Origin& origin);

  SourceFiles sources_;
  TritonCache triton_;
};

}  // namespace gputap::binary
