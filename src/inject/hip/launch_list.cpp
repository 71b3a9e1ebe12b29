#include "inject/hip/launch_list.h"

#include "inject/hip/kernels.h"

namespace gputap::inject::hip {
namespace {

// HIP takes these keys in this order only.
Blob packed_in(void** extra) {
  if (peek(extra) != HIP_LAUNCH_PARAM_BUFFER_POINTER ||
      peek(extra + 2) != HIP_LAUNCH_PARAM_BUFFER_SIZE) {
    return {};
  }
  return checked_bytes(peek(extra + 1), peek(static_cast<const size_t*>(peek(extra + 3))));
}

}  // namespace

Launch* LaunchList::add(const LaunchRequest& request) {
  const bool has_pointers = request.pointers != nullptr;
  const Slots& slots = describe_kernel(request.function, has_pointers);
  LocalArray<char> block;
  if (has_pointers) pack_arguments(slots, request.pointers, block);
  const wire::Launch record{.kernel = word(request.function),
                            .grid = {request.grid.x, request.grid.y, request.grid.z},
                            .block = {request.block.x, request.block.y, request.block.z},
                            .shared_bytes = request.shared_bytes};
  return add({request.function, request.stream, record},
             has_pointers ? block.blob() : packed_in(request.extra));
}

Launch* LaunchList::add(const Launch& launch, Blob arguments) {
  const size_t at = bytes.size();
  if (!bytes.append(static_cast<const char*>(arguments.data), arguments.size()) ||
      !launches.append(launch)) {
    return nullptr;
  }
  Launch* added = launches.end() - 1;
  added->arguments_at = at;
  added->arguments_size = arguments.size();
  return added;
}

void LaunchList::release() {
  launches.release();
  bytes.release();
}

}  // namespace gputap::inject::hip
