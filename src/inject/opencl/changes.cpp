#include "inject/opencl/changes.h"

#include "inject/opencl/event_chain.h"
#include "inject/values/allocations.h"

namespace gputap::inject::opencl {
namespace {

constinit std::atomic<Word> latest_version{1};
constinit std::atomic<int64_t> unfinished_commands{0};
constinit std::atomic<int64_t> open_maps{0};
constinit std::atomic<bool> may_change_unseen{false};
constinit thread_local Word own_version __attribute__((tls_model("initial-exec"))) = 0;

// Vendors' further flags give a buffer memory of the program's.
constexpr cl_mem_flags core_flags = (CL_MEM_HOST_NO_ACCESS << 1) - 1;

}  // namespace

void command_beginning() {
  if (!inspecting()) return;
  unfinished_commands.fetch_add(1);
  own_version = latest_version.fetch_add(1) + 1;
}

void command_ended() {
  if (inspecting()) unfinished_commands.fetch_sub(1);
}

void buffers_changed() {
  if (inspecting()) latest_version.fetch_add(1);
}

void count_maps(int change) {
  if (inspecting()) open_maps.fetch_add(change);
}

void buffers_may_change_unseen() { may_change_unseen.store(true); }

Word version_of_own_command() { return own_version; }

Word confirm_version(const Source& source, Word version) {
  if (version == 0 || source.region.kind != wire::Region::Kind::buffer ||
      may_change_unseen.load() || unfinished_commands.load() != 1 || open_maps.load() != 0 ||
      latest_version.load() != own_version) {
    return 0;
  }
  auto* const whole = reinterpret_cast<cl_mem>(source.region.memory);
  const auto flags = info<cl_mem_flags>(real::clGetMemObjectInfo(), whole, CL_MEM_FLAGS);
  return (flags & ~core_flags) == 0 && is_held_by_driver(whole) ? version : 0;
}

}  // namespace gputap::inject::opencl
