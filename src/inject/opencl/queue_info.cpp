#include "inject/opencl/info.h"
#include "inject/opencl/queues.h"

namespace gputap::inject::opencl {
namespace {

Queue* queue_with_our_profiling(cl_command_queue handle) {
  Queue* queue = queues.find(handle);
  return queue != nullptr && queue->profiling_is_ours ? queue : nullptr;
}

cl_command_queue queue_of(cl_event event) {
  return info<cl_command_queue>(real::clGetEventInfo(), event,
                                cl_event_info{CL_EVENT_COMMAND_QUEUE});
}

// Some drivers give times whether or not a queue asks for them, and programs come to rely on it.
bool profiles_unasked(cl_command_queue queue) {
  enum Answer { unknown, no, yes };
  static constinit HandleMap<std::atomic<Answer>> devices;
  auto* const device = info<cl_device_id>(real::clGetCommandQueueInfo(), queue, CL_QUEUE_DEVICE);
  std::atomic<Answer>* known = devices.find_or_add(device);
  if (known == nullptr) return false;
  if (known->load() != unknown) return known->load() == yes;

  auto* const context = info<cl_context>(real::clGetCommandQueueInfo(), queue, CL_QUEUE_CONTEXT);
  cl_command_queue plain = real::clCreateCommandQueue()(context, device, 0, nullptr);
  if (plain == nullptr) return false;
  cl_event marker = nullptr;
  if (real::clEnqueueMarker()(plain, &marker) == CL_SUCCESS) {
    real::clFinish()(plain);
    cl_ulong end = 0;
    const cl_int status = real::clGetEventProfilingInfo()(marker, CL_PROFILING_COMMAND_END,
                                                          sizeof end, &end, nullptr);
    known->store(status == CL_SUCCESS ? yes : no);
    real::clReleaseEvent()(marker);
  }
  real::clReleaseCommandQueue()(plain);
  return known->load() == yes;
}

}  // namespace

cl_int get_queue_info(decltype(&clGetCommandQueueInfo) real, cl_command_queue queue,
                      cl_command_queue_info name, size_t size, void* value, size_t* size_out) {
  // Each event counts as a reference to its queue.
  if (name == CL_QUEUE_REFERENCE_COUNT) queue_finished(queue);
  const Queue* ours = queue_with_our_profiling(queue);
  size_t ignored = 0;
  if (ours != nullptr && name == CL_QUEUE_PROPERTIES_ARRAY &&
      real(queue, name, 0, nullptr, &ignored) == CL_SUCCESS) {
    return answer(ours->asked_properties.blob(), size, value, size_out);
  }
  const cl_int status = real(queue, name, size, value, size_out);
  if (ours != nullptr && name == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && value != nullptr) {
    *static_cast<cl_command_queue_properties*>(value) &= ~CL_QUEUE_PROFILING_ENABLE;
  }
  return status;
}

cl_int set_queue_property(decltype(&clSetCommandQueueProperty) real, cl_command_queue queue,
                          cl_command_queue_properties properties, cl_bool enable,
                          cl_command_queue_properties* old_properties) {
  const cl_int status = real(queue, properties, enable, old_properties);
  Queue* ours = queue_with_our_profiling(queue);
  if (ours == nullptr || status != CL_SUCCESS) return status;
  if (old_properties != nullptr) *old_properties &= ~CL_QUEUE_PROFILING_ENABLE;
  if ((properties & CL_QUEUE_PROFILING_ENABLE) != 0) ours->profiling_is_ours = false;
  return status;
}

cl_int get_context_info(decltype(&clGetContextInfo) real, cl_context context, cl_context_info name,
                        size_t size, void* value, size_t* size_out) {
  if (name == CL_CONTEXT_REFERENCE_COUNT) {
    collect_device_times();
    drop_scan_programs(context);
  }
  return real(context, name, size, value, size_out);
}

cl_int get_event_info(decltype(&clGetEventInfo) real, cl_event event, cl_event_info name,
                      size_t size, void* value, size_t* size_out) {
  const cl_int status = real(event, name, size, value, size_out);
  if (status != CL_SUCCESS || value == nullptr) return status;
  // While a launch's outputs are still to be read, the program must not go on to overwrite them.
  if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && *static_cast<cl_int*>(value) == CL_COMPLETE &&
      is_being_read(event)) {
    *static_cast<cl_int*>(value) = CL_RUNNING;
  }
  // A program that polls may never make another call that waits.
  if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && *static_cast<cl_int*>(value) <= CL_COMPLETE) {
    collect_device_times();
  }
  if (name != CL_EVENT_REFERENCE_COUNT) return status;
  Queue* queue = queues.find(queue_of(event));
  if (queue != nullptr &&
      queue->pending.any([event](const PendingEvent& pending) { return pending.event == event; })) {
    --*static_cast<cl_uint*>(value);
  }
  return status;
}

cl_int get_profiling_info(decltype(&clGetEventProfilingInfo) real, cl_event event,
                          cl_profiling_info name, size_t size, void* value, size_t* size_out) {
  cl_command_queue queue = queue_of(event);
  if (queue_with_our_profiling(queue) != nullptr && !profiles_unasked(queue)) {
    return CL_PROFILING_INFO_NOT_AVAILABLE;
  }
  return real(event, name, size, value, size_out);
}

}  // namespace gputap::inject::opencl
