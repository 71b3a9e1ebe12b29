#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "binary/kernel.h"
#include "binary/triton.h"

namespace gputap::binary {

struct LaunchedKernel {
  std::string symbol;
  // A cubin, fatbin, PTX text, HIP bundle or AMDGPU code object; may be empty.
  // The finder keeps what it needs, so the bytes may go after the call.
  std::string_view code{};
  // The ELF file that registered or launched the kernel; may be empty.
  std::filesystem::path host_binary{};
  // The device's architecture, as in "sm_90"; may be empty. Code for it is preferred.
  std::string target{};
  // Any digest of `code`, which spares working one out for each kernel; may be zero.
  uint64_t code_digest = 0;
  // The program's own, at the time.
  CacheSettings caches{};
};

// Joins what device code, mangled names, DWARF, Triton's cache and sources say of a kernel.
// It reads each piece of code and each file once. Use it from one thread at a time.
class SignatureFinder {
 public:
  SignatureFinder();
  SignatureFinder(SignatureFinder&&) noexcept;
  ~SignatureFinder();

  // Missing or damaged input gives less, down to kernel_from_symbol(), and no error.
  // Offsets come from device code alone: without it there are no parameters.
  Kernel find(const LaunchedKernel& launched);

 private:
  struct Cache;
  std::unique_ptr<Cache> cache_;
};

// The names that a symbol gives, with no parameters.
Kernel kernel_from_symbol(std::string_view symbol);

}  // namespace gputap::binary
