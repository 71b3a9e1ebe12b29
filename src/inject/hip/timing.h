// Device times, from a pair of our own events around each command.
#pragma once

#include "inject/hip/own_calls.h"

namespace gputap::inject::hip {

struct Stream;

// What the late records of one command will say, apart from the times.
struct Timed {
  Word command = 0;
  Word part = 0;
  wire::Work work = wire::Work::none;
  Word untimed_parts = 0;  // The kernels of a graph, which end with it.
};

class Timer {
 public:
  // These two go directly around the program's call.
  void start(hipStream_t stream, const Timed& timed, bool is_collective = false);
  void stop(bool succeeded);

 private:
  Timed timed_;
  hipStream_t handle_ = nullptr;
  Stream* stream_ = nullptr;  // Null if there will be no times.
  int device_ = 0;
  hipEvent_t start_ = nullptr;
  hipEvent_t end_ = nullptr;
  uint64_t enqueued_ns_ = 0;
};

// These follow a call that succeeded.
void collect_device_times();
void collect_now_and_then();
void stream_created(hipStream_t stream);
void stream_destroyed(hipStream_t stream);

void before_device_reset();

// Whether work for this stream goes into a graph, and not to the device.
bool is_capturing(hipStream_t stream);
void capture_beginning(hipStream_t stream);
void capture_ended(hipStream_t stream);
bool is_any_stream_captured();

}  // namespace gputap::inject::hip
