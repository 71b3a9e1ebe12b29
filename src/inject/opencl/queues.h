#pragma once

#include "inject/core/pending.h"
#include "inject/opencl/hooks.h"

namespace gputap::inject::opencl {

struct PendingEvent {
  cl_event event;  // We hold one reference.
  Word command;
  cl_device_id device;
  cl_event marker;            // If there is one, the command could start once it had ended.
  wire::Progress progress{};  // As far as the trace has it.
};

struct Queue {
  std::atomic<int> references{0};  // The program's.
  cl_device_id device = nullptr;
  bool out_of_order = false;
  bool profiling_is_ours = false;
  Array<cl_queue_properties> asked_properties;
  PendingList<PendingEvent> pending;
};

extern constinit HandleMap<Queue> queues;

}  // namespace gputap::inject::opencl
