#pragma once

#include <algorithm>

#include "model/call.h"
#include "trace/clock.h"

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
    Word offset = host_offset;
    if (span.queued != 0) {
      const Word queued = std::min(span.queued, span.start);
      Word& known = offsets_.try_emplace(span.device, call.start - queued).first.value();
      offset = known = std::clamp(trace::bounded_ns(queued + known), call.start, call.end) - queued;
    }
    work.start = std::max(trace::bounded_ns(span.start + offset), call.start);
    work.end = std::max(trace::bounded_ns(span.end - span.start + work.start), work.start);
  }

 private:
  trace::WordMap<Word> offsets_;  // They wrap, as a device's clock may have any zero.
};

}  // namespace gputap::model
