#pragma once

#include <utility>

#include "inject/opencl/info.h"

namespace gputap::inject::opencl {

// Our commands form a chain that starts at the given events, which also suits an out-of-order
// queue.
class EventChain {
 public:
  EventChain(cl_command_queue queue, cl_uint wait_count, const cl_event* waits)
      : queue_(queue), wait_count_(wait_count), waits_(waits) {}
  EventChain(const EventChain&) = delete;
  ~EventChain() { set_last(nullptr); }

  // The end of the chain, if there is one.
  cl_event take_last() { return std::exchange(last_, nullptr); }

 protected:
  template <typename Enqueue, typename... Arguments>
  bool chain(Enqueue enqueue, Arguments... arguments) {
    cl_event next = nullptr;
    const bool first = last_ == nullptr;
    if (enqueue(queue_, arguments..., first ? wait_count_ : 1, first ? waits_ : &last_, &next) !=
        CL_SUCCESS)
      return false;
    set_last(next);
    return true;
  }

  bool wait() { return real::clWaitForEvents()(1, &last_) == CL_SUCCESS; }

  cl_command_queue queue_;
  cl_event last_ = nullptr;

 private:
  void set_last(cl_event event) {
    if (last_ != nullptr) real::clReleaseEvent()(last_);
    last_ = event;
  }

  cl_uint wait_count_;
  const cl_event* waits_;
};

// Whether all that it holds lies with the driver, and not in the program's memory or under a map.
inline bool is_held_by_driver(cl_mem buffer) {
  const auto query = real::clGetMemObjectInfo();
  return (info<cl_mem_flags>(query, buffer, CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) == 0 &&
         info<cl_uint>(query, buffer, CL_MEM_MAP_COUNT) == 0;
}

}  // namespace gputap::inject::opencl
