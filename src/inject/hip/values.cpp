#include "inject/hip/values.h"

#include "generated/hip/real.h"
#include "inject/hip/kernels.h"
#include "inject/hip/own_calls.h"
#include "inject/hip/queue.h"

namespace gputap::inject::hip {
namespace {

Allocation ask_for_range(Word address) {
  auto* const get_range = real::hipMemGetAddressRange(if_any);
  hipDeviceptr_t start = nullptr;
  size_t size = 0;
  return get_range != nullptr &&
                 get_range(&start, &size, reinterpret_cast<void*>(address)) == hipSuccess
             ? Allocation{word(start), size}
             : Allocation{};
}

}  // namespace

Inspection* inspect_before(const PackedLaunch& launch, Word command) {
  const OwnCalls own_calls;
  if (own_calls.device() < 0) return nullptr;
  if (launch.is_collective) {
    skip_launch(*plan_of(launch.function), launch.record.kernel, launch.record.number, command,
                wire::Skip::collective);
    return nullptr;
  }
  const Slots& slots = describe_kernel(launch.function, true);
  Inspection* inspection = Inspection::begin(*plan_of(launch.function), launch.record.kernel,
                                             launch.record.number, command);
  if (inspection == nullptr) return nullptr;
  inspection->ask_driver_with(ask_for_range);
  inspection->add_arguments(slots.size() != 0 ? &slots : nullptr, launch.arguments.blob(),
                            launch.arrays);
  bool has_variables = false;
  inspection->plan().for_each_variable([&](const char* /*name*/) { has_variables = true; });
  if (has_variables) inspection->pass_over_variable();
  Queue device(launch.stream, own_calls);
  inspection->before(device);
  return inspection;
}

void inspect_after(Inspection& inspection, const PackedLaunch& launch, bool launched) {
  if (launched) {
    const OwnCalls own_calls;
    Queue device(launch.stream, own_calls);
    inspection.after(device);
  }
  inspection.finish();
}

}  // namespace gputap::inject::hip
