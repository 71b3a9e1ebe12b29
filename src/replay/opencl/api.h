#pragma once

#include <CL/cl.h>

#include "replay/backend.h"
#include "support/error.h"

// gputap does not link OpenCL, so that it starts on machines without it.
#define CL(name)                                                                       \
  [] {                                                                                 \
    static auto* const function =                                                      \
        reinterpret_cast<decltype(&(name))>(find_function({"libOpenCL.so.1"}, #name)); \
    return function;                                                                   \
  }()

namespace gputap::replay::opencl {

inline void check(cl_int status, std::string_view action) {
  if (status != CL_SUCCESS) throw Error("the device cannot {} (OpenCL error {})", action, status);
}

template <typename Query, typename... Keys>
std::string text_info(Query query, Keys... keys) {
  size_t size = 0;
  query(keys..., 0, nullptr, &size);
  std::string text(size, '\0');
  query(keys..., size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

struct Device {
  cl_device_id id;
  cl_context context;
  cl_command_queue queue;
};

// From the recorded source or binary, or from `edited` with the recorded options.
cl_program build(const Device& device, const model::KernelCode& code,
                 const std::filesystem::path& edited);

}  // namespace gputap::replay::opencl
