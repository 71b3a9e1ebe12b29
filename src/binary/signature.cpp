#include "binary/signature.h"

#include <xxhash.h>

#include <map>

#include "binary/code_index.h"
#include "binary/mangled_name.h"
#include "binary/resolver.h"
#include "support/error.h"
#include "support/file.h"

namespace gputap::binary {
namespace {

// Hashing a large container anew for each of its kernels would cost more than all the rest, so
// that is known by its place, its size and samples.
uint64_t identity(std::string_view code) {
  constexpr size_t hashed_whole = 4 << 20, sample = 4 << 10, samples = 256;
  if (code.size() <= hashed_whole) return XXH3_64bits(code.data(), code.size());
  uint64_t hash = reinterpret_cast<uintptr_t>(code.data()) ^ code.size();
  for (size_t i = 0; i < samples; ++i) {
    hash = XXH3_64bits_withSeed(&code[(code.size() - sample) / (samples - 1) * i], sample, hash);
  }
  return hash;
}

// Static kernels of two source files can share a symbol; a template's copies are all alike.
bool may_be_a_namesake(const DeviceKernel& found, HostBinary& host) {
  const std::string& symbol = found.kernel.symbol;
  return !found.declaration.location.file.empty() && host.addresses(symbol).size() > 1 &&
         !kernel_from_symbol(symbol).full_name.ends_with('>');
}

}  // namespace

struct SignatureFinder::Cache {
  struct HostFile {
    explicit HostFile(const std::filesystem::path& path)
        : file(path), binary(path, file.bytes()), time(change_time(path)) {}

    MappedFile file;
    HostBinary binary;
    uint64_t time;
  };

  // Null for a file that cannot be read.
  HostFile* host(const std::filesystem::path& path) {
    const auto [entry, fresh] = hosts.try_emplace(path);
    try {
      if (fresh && !path.empty()) entry->second = std::make_unique<HostFile>(path);
    } catch (const Error&) {
      return nullptr;
    }
    return entry->second.get();
  }

  const DeviceKernel* device_kernel(std::string_view code, uint64_t digest,
                                    const LaunchedKernel& launched) {
    if (code.empty()) return nullptr;
    const auto index = indexes.try_emplace({digest != 0 ? digest : identity(code), launched.target},
                                           code, launched.target);
    return index.first->second.find(code, launched.symbol);
  }

  std::map<std::filesystem::path, std::unique_ptr<HostFile>> hosts;
  std::map<std::pair<uint64_t, std::string>, CodeIndex> indexes;
  Resolver resolver;
};

SignatureFinder::SignatureFinder() : cache_(std::make_unique<Cache>()) {}
SignatureFinder::SignatureFinder(SignatureFinder&&) noexcept = default;
SignatureFinder::~SignatureFinder() = default;

Kernel SignatureFinder::find(const LaunchedKernel& launched) {
  Cache::HostFile* host = cache_->host(launched.host_binary);
  const DeviceKernel* device = cache_->device_kernel(launched.code, launched.code_digest, launched);
  const bool from_host = device == nullptr && host != nullptr;
  if (from_host) device = cache_->device_kernel(host->file.bytes(), 0, launched);
  if (device == nullptr) return kernel_from_symbol(launched.symbol);
  const Origin alone{.code = launched.code, .caches = launched.caches};
  if (host == nullptr) return cache_->resolver.resolve(*device, alone);
  try {
    DeviceKernel found = *device;
    if (from_host && may_be_a_namesake(found, host->binary)) found.declaration = {};
    return cache_->resolver.resolve(
        std::move(found), {launched.code, {}, &host->binary, host->time, launched.caches});
  } catch (const Error&) {  // The host's tables are damaged.
    return cache_->resolver.resolve(*device, alone);
  }
}

Kernel kernel_from_symbol(std::string_view symbol) {
  Kernel kernel{.symbol = std::string(symbol)};
  name_from_symbol(kernel);
  return kernel;
}

}  // namespace gputap::binary
