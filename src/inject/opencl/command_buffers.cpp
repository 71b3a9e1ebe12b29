// A kernel in a command buffer keeps the arguments that it had when it was added, as a clone does.
// So each counts as a clone, here and for readers, with the address of its Command as the handle.
#include <utility>

#include "inject/graphs/origins.h"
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
  wire::LaunchOrigin origin;
  Piece piece;
  const PieceMaker* maker = nullptr;

  cl_kernel as_kernel() {
    return followed != nullptr ? followed : reinterpret_cast<cl_kernel>(this);
  }
};

struct Entry {
  Piece piece;
  Command* kernel;  // Null for a copy or a fill, which is listed only while values are inspected.
};

struct CommandBuffer {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;  // For `entries`.
  Array<Entry> entries;  // A command can wait only for those before it.
  std::atomic<int> references{0};
  cl_command_queue queue = nullptr;
  bool follows_kernels = false;
  PieceMaker maker;
  std::atomic<bool> is_finalized{false};
  // Not if it runs on several queues, or if we may have missed a change to it.
  std::atomic<bool> can_be_inspected{false};
  std::atomic<cl_command_buffer_khr> last_enqueued{nullptr};  // Itself, or its last piece.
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
  for (const auto& [piece, command] : buffer.entries) {
    buffer.maker.release(piece.buffer);
    if (command == nullptr) continue;
    if (auto* known = mutable_commands.find(command->handle)) known->store(nullptr);
    std::free(command);
  }
  buffer.entries.release();
  buffer.last_enqueued.store(handle);
  buffer.queue = queue;
  record_change(CommandChange::emptied, handle, word(queue));
}

Command* add_clone(cl_command_buffer_khr handle, cl_kernel source, Command settings) {
  CommandBuffer* buffer = live_buffer(handle);
  auto* command = buffer != nullptr ? make<Command>(settings) : nullptr;
  if (command != nullptr) {
    const Lock lock(buffer->mutex);
    command->maker = &buffer->maker;
    if (buffer->entries.append({settings.piece, command})) {
      record_change(buffer->follows_kernels ? CommandChange::linked : CommandChange::added, command,
                    word(handle), word(source),
                    {own_bytes(&settings.origin, sizeof settings.origin)});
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

// `apply(command, config)` makes the same change to the command's piece.
template <typename Apply>
void update(const DispatchConfig& config, Apply apply) {
  const auto* known = mutable_commands.find(config.command);
  Command* command = known != nullptr ? known->load() : nullptr;
  if (command == nullptr) return;
  DispatchConfig own = config;
  own.command = command->piece.command;
  if (command->piece.buffer != nullptr && apply(*command, own) != CL_SUCCESS)
    command->piece.buffer = nullptr;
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

void copy_entries(CommandBuffer& buffer, Array<Entry>& entries) {
  const Lock lock(buffer.mutex);
  if (!entries.append(buffer.entries.begin(), buffer.entries.size()))
    buffer.can_be_inspected.store(false);
}

bool is_ready(const Entry& entry) {
  return (entry.kernel != nullptr ? entry.kernel->piece : entry.piece).buffer != nullptr;
}

Piece remapped(const PieceMaker& maker, const Piece& piece, const cl_command_queue* queue) {
  Piece made;
  cl_int status = CL_SUCCESS;
  const bool is_mutable = piece.command != nullptr;
  made.buffer = maker.call<decltype(clRemapCommandBufferKHR_since_0_9_0)>(
      "clRemapCommandBufferKHR", piece.buffer, CL_TRUE, 1, queue, is_mutable ? 1 : 0,
      is_mutable ? &piece.command : nullptr, is_mutable ? &made.command : nullptr, &status);
  return made;
}

cl_command_queue first_queue(cl_uint count, const cl_command_queue* given,
                             cl_command_buffer_khr handle) {
  if (count != 0) return peek(given);
  const CommandBuffer* buffer = live_buffer(handle);
  return buffer != nullptr ? buffer->queue : nullptr;
}

}  // namespace

const PieceMaker* piece_maker_for(cl_command_buffer_khr handle) {
  const CommandBuffer* buffer = live_buffer(handle);
  return buffer != nullptr && buffer->can_be_inspected.load() ? &buffer->maker : nullptr;
}

void command_buffer_made(cl_command_buffer_khr handle, cl_uint queue_count,
                         const cl_command_queue* queues, const cl_properties* properties) {
  CommandBuffer* buffer = command_buffers.find_or_add(handle);
  if (buffer == nullptr) return;
  const KeepErrno keep_errno;
  empty(*buffer, handle, peek(queues));
  buffer->follows_kernels = follows_kernels(buffer->queue);
  buffer->references.store(1);
  buffer->is_finalized.store(false);
  buffer->can_be_inspected.store(inspecting() && queue_count == 1);
  if (inspecting()) buffer->maker.set_up(buffer->queue, properties);
}

void command_buffer_finalized(cl_command_buffer_khr handle) {
  if (CommandBuffer* buffer = live_buffer(handle)) buffer->is_finalized.store(true);
}

void command_buffer_remapped(cl_command_buffer_khr handle, cl_command_buffer_khr source,
                             cl_uint queue_count, const cl_command_queue* queues,
                             std::span<const cl_mutable_command_khr> old_handles,
                             const cl_mutable_command_khr* new_handles) {
  CommandBuffer* original = live_buffer(source);
  if (original == nullptr) return;
  command_buffer_made(handle, queue_count, queues, original->maker.properties());
  if (original->is_finalized.load()) command_buffer_finalized(handle);
  if (!original->can_be_inspected.load()) changed_unseen(handle);
  LocalArray<Entry> entries;
  copy_entries(*original, entries);
  for (const Entry& entry : entries) {
    const PieceMaker* maker = is_ready(entry) ? piece_maker_for(handle) : nullptr;
    const Piece piece = maker != nullptr ? remapped(*maker, entry.piece, queues) : Piece{};
    Command* command = entry.kernel;
    if (command == nullptr) {
      transfer_added(handle, piece);
      continue;
    }
    const size_t index = std::ranges::find(old_handles, command->handle) - old_handles.begin();
    add_clone(handle, command->as_kernel(),
              {command->dimensions, index < old_handles.size() ? new_handles[index] : nullptr,
               nullptr, command->origin, piece});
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
                  const cl_mutable_command_khr* mutable_handle, const Piece& piece, Word site) {
  if (const Command* command = add_clone(
          handle, kernel, {dimensions, peek(mutable_handle), nullptr, origin_at(site), piece}))
    record_shape(*command, offset, global, local);
}

void transfer_added(cl_command_buffer_khr handle, const Piece& piece) {
  CommandBuffer* buffer = inspecting() ? live_buffer(handle) : nullptr;
  if (buffer == nullptr) return;
  const Lock lock(buffer->mutex);
  if (!buffer->entries.append({piece, nullptr})) changed_unseen(handle);
}

cl_command_buffer_khr buffer_to_ask(cl_command_buffer_khr handle, cl_command_buffer_info_khr name) {
  constexpr cl_command_buffer_info_khr state = 0x1297;
  const CommandBuffer* buffer = name == state ? live_buffer(handle) : nullptr;
  return buffer != nullptr ? buffer->last_enqueued.load() : handle;
}

void changed_unseen(const void* handle) {
  if (CommandBuffer* buffer = live_buffer(handle)) buffer->can_be_inspected.store(false);
}

void commands_updated(const void* base_config) {
  const auto& base = *static_cast<const MutableBaseConfig*>(base_config);
  for (const auto& each : std::span(base.mutable_dispatch_list, base.num_mutable_dispatch)) {
    update(each.config, [&](const Command& command, const DispatchConfig& config) {
      const ChainedDispatchConfig chained{each.type, each.next, config};
      const MutableBaseConfig own{base.type, base.next, 1, &chained};
      return command.maker->call<decltype(clUpdateMutableCommandsKHR_since_0_9_0)>(
          "clUpdateMutableCommandsKHR", command.piece.buffer, &own);
    });
  }
}

void commands_updated(cl_command_buffer_khr handle, cl_uint count, const cl_uint* types,
                      const void** configs) {
  constexpr cl_uint dispatch_config = 0;
  for (cl_uint i = 0; i < count; ++i) {
    if (types[i] == dispatch_config) {
      update(*static_cast<const DispatchConfig*>(configs[i]),
             [&](const Command& command, const DispatchConfig& config) {
               const void* own = &config;
               return command.maker->call<decltype(clUpdateMutableCommandsKHR_since_0_9_2)>(
                   "clUpdateMutableCommandsKHR", command.piece.buffer, 1, &types[i], &own);
             });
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
  number_ = number_launches(std::ranges::count_if(
      buffer->entries, [](const Entry& entry) { return entry.kernel != nullptr; }));
}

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

  if (has_queue) command_.mark_start(wait_count, waits);

  LocalArray<Entry> entries;
  if (inspecting()) copy_entries(*buffer, entries);
  bool is_wanted = false;
  Word number = number_;
  for (const Entry& entry : entries)
    is_wanted =
        is_wanted || (entry.kernel != nullptr && may_inspect(entry.kernel->as_kernel(), number++));
  number = number_;
  if (!is_wanted || !has_queue || !buffer->is_finalized.load() ||
      !buffer->can_be_inspected.load() || !std::ranges::all_of(entries, is_ready)) {
    for (const Entry& entry : entries) {
      if (entry.kernel != nullptr) skip_command(entry.kernel->as_kernel(), number++, command_.id());
    }
    buffer->last_enqueued.store(handle);
    return real(queue_count, given, handle, wait_count, waits, event);
  }

  // Each piece waits for the one before it, which also suits an out-of-order queue.
  cl_event last = nullptr;
  for (const auto& [piece, kernel] : entries) {
    const Waits behind(last != nullptr ? 1 : 0, &last);
    const cl_uint count = last != nullptr ? 1 : wait_count;
    const cl_event* list = last != nullptr ? behind.get() : waits;
    cl_event done = nullptr;
    const cl_int status =
        kernel != nullptr ? InspectedLaunch(queue_, kernel->as_kernel(), command_.id(), number++)
                                .run(real, queue_count, given, piece.buffer, count, list, &done)
                          : real(queue_count, given, piece.buffer, count, list, &done);
    if (last != nullptr) real::clReleaseEvent()(last);
    if (status != CL_SUCCESS) return status;
    last = done;
    buffer->last_enqueued.store(piece.buffer);
  }
  *event = last;
  return CL_SUCCESS;
}

}  // namespace gputap::inject::opencl
