#include "model/adapters/opencl/adapter.h"

#include "model/compiled_kernels.h"

namespace gputap::model::opencl {
namespace {

// Positions of parameters, which the OpenCL specification fixes.
namespace set {
enum { kernel, index, size, value };
constexpr int address = 2;
}  // namespace set
namespace enqueue {
enum { queue, kernel, dimensions, offset, global_size, local_size };
}

std::array<uint64_t, 3> sizes(const Blob& blob) {
  return {blob.at<uint64_t>(0), blob.at<uint64_t>(1), blob.at<uint64_t>(2)};
}

}  // namespace

Adapter::Role Adapter::role_of(const apigen::Description& api, const apigen::Function& function) {
  if (api.name != "opencl") return Role::none;
  const std::string& name = function.name;
  const size_t count = function.parameters.size();
  if (name == "clSetKernelArg" && count > set::value) return Role::set_value;
  if (name.starts_with("clSetKernelArg")) return Role::set_address;
  if (name == "clCloneKernel") return Role::clone;
  if (name == "clEnqueueNDRangeKernel" && count > enqueue::local_size) return Role::launch_range;
  return name == "clEnqueueTask" ? Role::launch_task : Role::none;
}

void Adapter::add_kernel(const Record& record) {
  trace::BlobReader blobs = record.blobs_after(2);
  blobs.next();
  std::vector<HeldArgument> arguments(blobs.next().count<wire::OpenClParameter>());
  if (const auto clone = clones_.extract(record.word(0))) arguments = std::move(clone.mapped());
  kernels_[record.word(0)] = {&programs_.kernel(record), std::move(arguments)};
}

void Adapter::follow(Role role, const Call& call, std::vector<DeviceWork>& work) {
  if (role == Role::launch_range || role == Role::launch_task) {
    if (call.entry.word(call.function->launch_word) != 0) work.push_back(launch(role, call));
  } else if (!call.returned || call.failed) {
    return;
  } else if (role == Role::clone) {
    clones_[call.word(apigen::the_result)] = kernels_[call.word(0)].arguments;
  } else {
    set_argument(role, call);
  }
}

void Adapter::set_argument(Role role, const Call& call) {
  const auto state = kernels_.find(call.word(set::kernel));
  if (state == kernels_.end() || call.word(set::index) >= state->second.arguments.size()) return;
  HeldArgument& argument = state.value().arguments[call.word(set::index)];
  if (role == Role::set_address) {
    const Word address = call.word(set::address);
    argument.form = Argument::Form::address;
    argument.bytes.assign(reinterpret_cast<const char*>(&address), sizeof address);
  } else if (call.word(set::value) == 0) {
    argument.form = Argument::Form::local;
    argument.local_bytes = call.word(set::size);
  } else {
    argument.form = Argument::Form::handle_or_value;
    const Blob value = call.entry.blobs_after(call.function->entry_words).next();
    // The size is nearly always the same as last time, and this is much faster than assigning.
    if (argument.bytes.size() != value.bytes.size()) argument.bytes.resize(value.bytes.size());
    value.bytes.copy(argument.bytes.data(), value.bytes.size());
  }
}

DeviceWork Adapter::launch(Role role, const Call& call) {
  const State& state = kernels_[call.word(enqueue::kernel)];
  DeviceWork work{.kind = Work::kernel,
                  .queue = call.word(enqueue::queue),
                  .launch = call.entry.word(call.function->launch_word),
                  .kernel = state.kernel != nullptr ? state.kernel : &unknown_kernel(),
                  .shape = {1, {1}, {{1}}},
                  .held_arguments = &state.arguments};
  if (role == Role::launch_range && follows_arguments_) {
    const Blob local = call.blob(enqueue::local_size);
    work.shape = {static_cast<uint32_t>(std::min<Word>(call.word(enqueue::dimensions), 3)),
                  sizes(call.blob(enqueue::global_size)),
                  local.present ? std::optional(sizes(local)) : std::nullopt,
                  sizes(call.blob(enqueue::offset))};
  }
  return work;
}

void Adapter::forget_arguments() {
  for (auto state = kernels_.begin(); state != kernels_.end(); ++state) {
    for (HeldArgument& argument : state.value().arguments) argument.form = Argument::Form::unknown;
  }
}

const binary::Parameter* Adapter::parameter_set_by(const Call& call) const {
  if (call.function->name != "clSetKernelArg") return nullptr;
  const auto state = kernels_.find(call.word(set::kernel));
  if (state == kernels_.end() || state->second.kernel == nullptr) return nullptr;
  const Kernel::Parameters& parameters = state->second.kernel->parameters();
  return call.word(set::index) < parameters.size() ? &parameters[call.word(set::index)] : nullptr;
}

}  // namespace gputap::model::opencl
