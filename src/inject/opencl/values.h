// OpenCL's side of inspecting launches.
#pragma once

#include <CL/cl.h>

#include "inject/opencl/api.h"
#include "inject/opencl/changes.h"
#include "inject/values/inspection.h"
#include "inject/values/queue_lock.h"

namespace gputap::inject::opencl {

// Arguments are followed in the process only while values are inspected (arguments.cpp).

enum class ObjectKind { other, memory, sampler };
void object_made(const void* handle, ObjectKind kind);
// Kernels with the same `identity` have the same code, as a copy has too.
void kernel_made(cl_kernel kernel, Word identity, cl_kernel copied_from = nullptr);
void hold_argument(cl_kernel kernel, cl_uint index, const void* value, size_t size);
void hold_address(cl_kernel kernel, cl_uint index, const void* address);
// Null unless this launch is to be inspected.
Inspection* begin_inspection(cl_kernel kernel, cl_command_queue queue, Word launch, Word command);
bool may_inspect(cl_kernel kernel, Word launch);
// These mark a launch as skipped, if it was chosen.
void skip_command(cl_kernel kernel, Word launch, Word command);
void skip_native_kernel(Word launch, Word command);

// Our scanning kernel holds a reference to its context, so it goes with the program's last one, and
// before the program asks for their count (scan_commands.cpp).
void context_made(cl_context context);
void context_retained(cl_context context);
void context_releasing(cl_context context);
void drop_scan_programs(cl_context context);

// One launch (values.cpp).
class InspectedLaunch {
 public:
  InspectedLaunch(cl_command_queue queue, cl_kernel kernel, Word command)
      : number_(kernel != nullptr ? number_launches() : 0),
        queue_(queue),
        kernel_(kernel),
        command_(command),
        version_(version_of_own_command()) {}

  // For a kernel of a command buffer.
  InspectedLaunch(cl_command_queue queue, cl_kernel kernel, Word command, Word number)
      : number_(number), queue_(queue), kernel_(kernel), command_(command) {}

  Word number() const { return number_; }

  cl_int run(decltype(&clEnqueueNDRangeKernel) real, cl_command_queue queue, cl_kernel kernel,
             cl_uint dimensions, const size_t* offset, const size_t* global, const size_t* local,
             cl_uint wait_count, const cl_event* waits, cl_event* event) {
    return around(wait_count, waits, event, [&] {
      return real(queue, kernel, dimensions, offset, global, local, wait_count_, waits_, event);
    });
  }

  cl_int run(decltype(&clEnqueueTask) real, cl_command_queue queue, cl_kernel kernel,
             cl_uint wait_count, const cl_event* waits, cl_event* event) {
    return around(wait_count, waits, event,
                  [&] { return real(queue, kernel, wait_count_, waits_, event); });
  }

  cl_int run(decltype(&clEnqueueCommandBufferKHR_since_0_9_0) real, cl_uint queue_count,
             cl_command_queue* queues, cl_command_buffer_khr piece, cl_uint wait_count,
             const cl_event* waits, cl_event* event) {
    return around(wait_count, waits, event,
                  [&] { return real(queue_count, queues, piece, wait_count_, waits_, event); });
  }

 private:
  template <typename Launch>
  cl_int around(cl_uint wait_count, const cl_event* waits, const cl_event* event, Launch launch) {
    wait_count_ = wait_count;
    waits_ = waits;
    if (!inspecting()) return launch();
    QueueLock queue_lock;
    queue_lock.take(queue_);
    before();
    const cl_int status = launch();
    after(status == CL_SUCCESS ? *event : nullptr);
    queue_lock.give_back();
    return status;
  }

  void before();
  void after(cl_event launched);

  Word number_;
  cl_command_queue queue_;
  cl_kernel kernel_;
  Word command_;
  // What the kernel must wait for, which may come to be our own reads.
  cl_uint wait_count_ = 0;
  const cl_event* waits_ = nullptr;
  Inspection* inspection_ = nullptr;
  cl_event reads_done_ = nullptr;
  bool is_overdue_ = false;
  Word version_ = 0;  // Zero unless the kernel is a command by itself.
};

// While a command waits for a user event, waiting for a queue could wait for the program itself.
void user_event_made(cl_event event);
void user_event_set(cl_event event);

// Finishes the inspections whose reads were left to a queue, as far as those are done.
void finish_inspections();
bool is_being_read(cl_event launched);
// The callback for the end of such a launch is put off until the end of the reads.
using EventCallback = void(CL_CALLBACK*)(cl_event, cl_int, void*);
cl_int set_event_callback(decltype(&clSetEventCallback) real, cl_event event, cl_int status,
                          EventCallback callback, void* user_data);

// A wait list in which each launch that is still to be read stands for the end of those reads, so
// that nothing overwrites the data first.
class Waits {
 public:
  Waits(cl_uint count, const cl_event* events) : events_(events) {
    if (inspecting()) substitute(count);
  }
  Waits(const Waits&) = delete;
  ~Waits() {
    if (ours_.size() != 0) release();
  }

  const cl_event* get() const { return ours_.size() != 0 ? ours_.begin() : events_; }

 private:
  void substitute(cl_uint count);
  void release();

  const cl_event* events_;
  Array<cl_event> given_;  // A copy, as the call may put its own event in the same place.
  Array<cl_event> ours_;
};

}  // namespace gputap::inject::opencl
