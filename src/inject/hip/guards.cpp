#include "inject/hip/guards.h"

#include "inject/hip/queue.h"

namespace gputap::inject::hip {
namespace {

bool poison_block(const Allocation& block, uint32_t tag) {
  const OwnCalls calls;
  hipStream_t stream = is_any_stream_captured() ? nullptr : own_stream(calls.device());
  return stream != nullptr && Queue(stream, calls).poison_block(block, tag);
}

}  // namespace

void prepare(void* memory, size_t size, const hipStream_t* stream, const OwnCalls& calls) {
  Queue copier(stream != nullptr ? *stream : own_stream(calls.device()), calls);
  prepare_allocation(copier, memory, size, poison_block);
}

}  // namespace gputap::inject::hip
