#pragma once

#include <algorithm>

#include "model/call.h"

namespace gputap::model {

// Puts device times on the host's clock.
//
// A command is stamped "queued" at some moment of its call, which bounds the offset between the
// clocks from both sides. Each device keeps one offset and moves it only as far as a command's
// bounds demand, so it settles on the tightest and follows drift.
class DeviceClock {
 public:
  // `host_offset` turns the host's monotonic clock into trace time.
  void place(const wire::DeviceSpan& span, const Call& call, int64_t host_offset,
             DeviceWork& work) {
    work.ended = true;
    work.device = span.device;
    work.timed = span.start != 0 && span.end >= span.start;
    if (!work.timed) return;
    int64_t offset = host_offset;
    if (span.queued != 0) {
      const auto queued = static_cast<int64_t>(std::min(span.queued, span.start));
      int64_t& known = offsets_.try_emplace(span.device, call.start - queued).first.value();
      offset = known = std::max(std::min(known, call.end - queued), call.start - queued);
    }
    work.start = std::max(static_cast<int64_t>(span.start + offset), call.start);
    work.end = work.start + static_cast<int64_t>(span.end - span.start);
  }

 private:
  trace::WordMap<int64_t> offsets_;
};

}  // namespace gputap::model
