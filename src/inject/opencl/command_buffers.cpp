// A kernel in a command buffer keeps the arguments that it had when it was added, as a clone does.
// So each counts as a clone, here and for readers, with the address of its Command as the handle.
#include "inject/opencl/hooks.h"
#include "inject/opencl/info.h"
#include "inject/opencl/queues.h"

namespace gputap::inject::opencl {
namespace {

using wire::CommandChange;

struct Command {
  cl_uint dimensions;
  cl_mutable_command_khr handle;
  cl_kernel followed;  // Set if the driver takes this kernel's arguments anew at each launch.

  cl_kernel as_kernel() {
    return followed != nullptr ? followed : reinterpret_cast<cl_kernel>(this);
  }
};

struct CommandBuffer {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;  // For `kernels`.
  Array<Command*> kernels;
  std::atomic<int> references{0};
  cl_command_queue queue = nullptr;
  bool follows_kernels = false;
  std::atomic<bool> has_transfers{false};
  // Not if it runs on several queues, or if we may have missed a change to it.
  std::atomic<bool> can_be_inspected{false};
};

constinit HandleMap<CommandBuffer> command_buffers;
constinit HandleMap<std::atomic<Command*>> mutable_commands;

CommandBuffer* live_buffer(const void* handle) {
  CommandBuffer* buffer = command_buffers.find(handle);
  return buffer != nullptr && buffer->references.load() > 0 ? buffer : nullptr;
}

void record_change(CommandChange change, const void* subject, Word detail, Word more = 0,
                   std::initializer_list<BlobSource> blobs = {}) {
  record(wire::opencl_command, {word(change), word(subject), detail, more}, blobs);
}

// PoCL's first version of the extension does, against the specification.
bool follows_kernels(cl_command_queue queue) {
  auto* const device = info<cl_device_id>(real::clGetCommandQueueInfo(), queue, CL_QUEUE_DEVICE);
  LocalArray<char> name;
  append_text_info(name, real::clGetPlatformInfo(),
                   info<cl_platform_id>(real::clGetDeviceInfo(), device, CL_DEVICE_PLATFORM),
                   CL_PLATFORM_NAME);
  return name.size() != 0 && std::strcmp(name.begin(), "Portable Computing Language") == 0 &&
         extension_version(device, "cl_khr_command_buffer") == CL_MAKE_VERSION(0, 9, 0);
}

void empty(CommandBuffer& buffer, cl_command_buffer_khr handle, cl_command_queue queue) {
  const Lock lock(buffer.mutex);
  for (Command* command : buffer.kernels) {
    if (auto* known = mutable_commands.find(command->handle)) known->store(nullptr);
    std::free(command);
  }
  buffer.kernels.release();
  buffer.queue = queue;
  record_change(CommandChange::emptied, handle, word(queue));
}

Command* add_clone(cl_command_buffer_khr handle, cl_kernel source, Command settings) {
  CommandBuffer* buffer = live_buffer(handle);
  auto* command = buffer != nullptr ? make<Command>(settings) : nullptr;
  if (command != nullptr) {
    const Lock lock(buffer->mutex);
    if (buffer->kernels.append(command)) {
      record_change(buffer->follows_kernels ? CommandChange::linked : CommandChange::added, command,
                    word(handle), word(source));
      if (buffer->follows_kernels) {
        command->followed = source;
      } else {
        kernel_made(command->as_kernel(), 0, source);
      }
      auto* known =
          settings.handle != nullptr ? mutable_commands.find_or_add(settings.handle) : nullptr;
      if (known != nullptr) known->store(command);
      return command;
    }
  }
  std::free(command);
  record_gap("some kernels in command buffers are not recorded");
  changed_unseen(handle);
  return nullptr;
}

void record_shape(const Command& command, const size_t* offset, const size_t* global,
                  const size_t* local) {
  const size_t size = command.dimensions * sizeof(size_t);
  record_change(
      CommandChange::shaped, &command, command.dimensions, 0,
      {checked_bytes(offset, size), checked_bytes(global, size), checked_bytes(local, size)});
}

void update(const DispatchConfig& config) {
  const auto* known = mutable_commands.find(config.command);
  Command* command = known != nullptr ? known->load() : nullptr;
  if (command == nullptr) return;
  const auto set = [&](CommandChange change, cl_uint index, const void* value, size_t size) {
    record_change(change, command, index, size, {checked_bytes(value, size)});
    if (change == CommandChange::address_set) {
      hold_address(command->as_kernel(), index, *static_cast<const void* const*>(value));
    } else {
      hold_argument(command->as_kernel(), index, value, size);
    }
  };
  for (const DispatchArgument& each : std::span(config.arg_list, config.num_args))
    set(CommandChange::value_set, each.arg_index, each.arg_value, each.arg_size);
  for (const DispatchArgument& each : std::span(config.arg_svm_list, config.num_svm_args))
    set(CommandChange::address_set, each.arg_index, &each.arg_value, sizeof each.arg_value);
  record_shape(*command, config.global_work_offset, config.global_work_size,
               config.local_work_size);
}

void copy_kernels(CommandBuffer& buffer, Array<Command*>& kernels) {
  const Lock lock(buffer.mutex);
  kernels.append(buffer.kernels.begin(), buffer.kernels.size());
}

cl_command_queue first_queue(cl_uint count, const cl_command_queue* given,
                             cl_command_buffer_khr handle) {
  if (count != 0) return peek(given);
  const CommandBuffer* buffer = live_buffer(handle);
  return buffer != nullptr ? buffer->queue : nullptr;
}

}  // namespace

void command_buffer_made(cl_command_buffer_khr handle, cl_uint queue_count,
                         const cl_command_queue* queues) {
  CommandBuffer* buffer = command_buffers.find_or_add(handle);
  if (buffer == nullptr) return;
  const KeepErrno keep_errno;
  empty(*buffer, handle, peek(queues));
  buffer->follows_kernels = follows_kernels(buffer->queue);
  buffer->references.store(1);
  buffer->has_transfers.store(false);
  buffer->can_be_inspected.store(queue_count == 1);
}

void command_buffer_remapped(cl_command_buffer_khr handle, cl_command_buffer_khr source,
                             cl_uint queue_count, const cl_command_queue* queues,
                             std::span<const cl_mutable_command_khr> old_handles,
                             const cl_mutable_command_khr* new_handles) {
  CommandBuffer* original = live_buffer(source);
  if (original == nullptr) return;
  command_buffer_made(handle, queue_count, queues);
  if (original->has_transfers.load()) transfer_added(handle);
  if (!original->can_be_inspected.load()) changed_unseen(handle);
  LocalArray<Command*> kernels;
  copy_kernels(*original, kernels);
  for (Command* command : kernels) {
    const size_t index = std::ranges::find(old_handles, command->handle) - old_handles.begin();
    add_clone(
        handle, command->as_kernel(),
        {command->dimensions, index < old_handles.size() ? new_handles[index] : nullptr, nullptr});
  }
}

void command_buffer_retained(cl_command_buffer_khr handle) {
  if (CommandBuffer* buffer = live_buffer(handle)) buffer->references.fetch_add(1);
}

void command_buffer_releasing(cl_command_buffer_khr handle) {
  CommandBuffer* buffer = live_buffer(handle);
  if (buffer != nullptr && buffer->references.fetch_sub(1) == 1) empty(*buffer, handle, nullptr);
}

void kernel_added(cl_command_buffer_khr handle, cl_kernel kernel, cl_uint dimensions,
                  const size_t* offset, const size_t* global, const size_t* local,
                  const cl_mutable_command_khr* mutable_handle) {
  if (const Command* command =
          add_clone(handle, kernel, {dimensions, peek(mutable_handle), nullptr}))
    record_shape(*command, offset, global, local);
}

void transfer_added(cl_command_buffer_khr handle) {
  if (CommandBuffer* buffer = live_buffer(handle)) buffer->has_transfers.store(true);
}

void changed_unseen(const void* handle) {
  if (CommandBuffer* buffer = live_buffer(handle)) buffer->can_be_inspected.store(false);
}

void commands_updated(const void* base_config) {
  const auto& base = *static_cast<const MutableBaseConfig*>(base_config);
  for (const auto& each : std::span(base.mutable_dispatch_list, base.num_mutable_dispatch))
    update(each.config);
}

void commands_updated(cl_command_buffer_khr handle, cl_uint count, const cl_uint* types,
                      const void** configs) {
  constexpr cl_uint dispatch_config = 0;
  for (cl_uint i = 0; i < count; ++i) {
    if (types[i] == dispatch_config) {
      update(*static_cast<const DispatchConfig*>(configs[i]));
    } else {
      record_gap("a command buffer was updated in a way that gputap does not know");
      changed_unseen(handle);
    }
  }
}

CommandBufferLaunch::CommandBufferLaunch(cl_uint queue_count, const cl_command_queue* queues,
                                         cl_command_buffer_khr handle, cl_event* event)
    : queue_(first_queue(queue_count, queues, handle)), command_(queue_, event) {
  CommandBuffer* buffer = live_buffer(handle);
  if (buffer == nullptr) return;
  const Lock lock(buffer->mutex);
  number_ = number_launches(buffer->kernels.size());
}

// Nothing can be put between the commands. So a kernel that is alone is inspected like any launch,
// and others only together, which leaves each of them marked as skipped.
cl_int CommandBufferLaunch::run(decltype(&clEnqueueCommandBufferKHR_since_0_9_0) real,
                                cl_uint queue_count, cl_command_queue* given,
                                cl_command_buffer_khr handle, cl_uint wait_count,
                                const cl_event* waits, cl_event* event) {
  CommandBuffer* buffer = live_buffer(handle);
  if (buffer == nullptr) {
    const cl_int status = real(queue_count, given, handle, wait_count, waits, event);
    if (status == CL_SUCCESS)
      record_gap("a command buffer was enqueued that was not seen being made");
    return status;
  }
  // The driver rejects a queue that does not exist, where our own commands could crash.
  const bool has_queue = queues.find(queue_) != nullptr;

  LocalArray<Command*> kernels;
  LocalArray<Word> seen;
  LocalArray<InspectedLaunch*> launches;
  QueueLock queue_lock;
  if (inspecting()) {
    copy_kernels(*buffer, kernels);
    queue_lock.take(queue_);
  }
  const bool is_alone = kernels.size() == 1 && !buffer->has_transfers.load();
  const bool inspects = has_queue && buffer->can_be_inspected.load() &&
                        (is_alone || (kernels.size() != 0 && is_looking_for_nans()));
  for (size_t i = 0; i < kernels.size(); ++i) {
    cl_kernel kernel = kernels[i]->as_kernel();
    auto* launch = inspects ? make<InspectedLaunch>(queue_, kernel, command_.id(), number_ + i,
                                                    is_alone ? nullptr : &seen)
                            : nullptr;
    if (launch != nullptr && launches.append(launch)) {
      launch->before(wait_count, waits);
    } else {
      std::free(launch);
      skip_command(kernel, number_ + i, command_.id());
    }
  }
  if (has_queue) command_.mark_start(wait_count, waits);
  const cl_int status = real(queue_count, given, handle, wait_count, waits, event);
  for (InspectedLaunch* launch : launches) {
    launch->after(status == CL_SUCCESS ? *event : nullptr);
    std::free(launch);
  }
  queue_lock.give_back();
  return status;
}

}  // namespace gputap::inject::opencl
