// Nothing can be put between the commands of a command buffer. So while values are inspected, each
// is also recorded into a buffer of its own, and those are enqueued one by one in its place.
#pragma once

#include <tuple>

#include "inject/core/containers.h"
#include "inject/opencl/api.h"

namespace gputap::inject::opencl {

// Makes and ends the pieces of one command buffer.
class PieceMaker {
 public:
  void set_up(cl_command_queue queue, const cl_properties* properties);
  const cl_properties* properties() const { return properties_.data(); }

  // Null after a failure.
  cl_command_buffer_khr create() const;
  bool finalize(cl_command_buffer_khr piece) const;
  void release(cl_command_buffer_khr piece) const;

  // Calls the driver's function of that name, which `Function` declares.
  template <typename Function, typename... Arguments>
  auto call(const char* name, Arguments... arguments) const {
    return reinterpret_cast<Function*>(find(name))(arguments...);
  }

 private:
  void* find(const char* name) const;

  cl_command_queue queue_ = nullptr;
  cl_platform_id platform_ = nullptr;
  std::array<cl_properties, 17> properties_{};
};

// Null unless the commands of this buffer are to be copied.
const PieceMaker* piece_maker_for(cl_command_buffer_khr handle);

struct Piece {
  cl_command_buffer_khr buffer = nullptr;  // Null unless it is ready to be enqueued.
  cl_mutable_command_khr command = nullptr;

  // For any clCommand* function. All end with their sync points and the command's handle.
  template <typename Real, typename... Arguments>
  cl_int add(Real real, cl_command_buffer_khr handle, Arguments... arguments) {
    const cl_int status = real(handle, arguments...);
    const PieceMaker* maker = status == CL_SUCCESS ? piece_maker_for(handle) : nullptr;
    if (maker == nullptr) return status;
    const KeepErrno keep_errno;
    cl_command_buffer_khr made = maker->create();
    if (made == nullptr) return status;
    std::tuple own{made, arguments...};
    constexpr size_t last = sizeof...(Arguments);
    std::get<last - 3>(own) = 0;
    std::get<last - 2>(own) = nullptr;
    std::get<last - 1>(own) = nullptr;
    if (std::get<last>(own) != nullptr) std::get<last>(own) = &command;
    if (std::apply(real, own) == CL_SUCCESS && maker->finalize(made)) {
      buffer = made;
    } else {
      maker->release(made);
    }
    return status;
  }
};

}  // namespace gputap::inject::opencl
