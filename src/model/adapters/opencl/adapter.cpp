#include "model/adapters/opencl/adapter.h"

#include <csignal>

#include "binary/opencl/source.h"
#include "model/adapters/opencl/order.h"
#include "model/adapters/opencl/programs.h"
#include "model/catalog.h"

namespace gputap::model::opencl {
namespace {

// Positions of parameters, which the OpenCL specification fixes.
namespace set {
enum { kernel, index, size, value };
constexpr int address = 2;
}  // namespace set
namespace constant {
enum { program, id, size, value };
}
namespace enqueue {
enum { queue, kernel, dimensions, offset, global_size, local_size };
}
namespace enqueue_commands {
enum { queue_count, queues, command_buffer };
}

std::array<uint64_t, 3> sizes(const Blob& blob) {
  return {blob.at<uint64_t>(0), blob.at<uint64_t>(1), blob.at<uint64_t>(2)};
}

KernelStep step_of(const apigen::Function& function) {
  const std::string& name = function.name;
  const size_t count = function.parameters.size();
  if (name == "clSetKernelArg" && count > set::value) return KernelStep::set_value;
  if (name.starts_with("clSetKernelArg")) return KernelStep::set_address;
  if (name == "clSetProgramSpecializationConstant" && count > constant::value)
    return KernelStep::set_constant;
  if (name == "clCloneKernel") return KernelStep::clone;
  if (name == "clEnqueueNDRangeKernel" && count > enqueue::local_size)
    return KernelStep::launch_range;
  if (name == "clEnqueueNativeKernel") return KernelStep::launch_native;
  if (name == "clEnqueueCommandBufferKHR" && count > enqueue_commands::command_buffer)
    return KernelStep::launch_commands;
  return name == "clEnqueueTask" ? KernelStep::launch_task : KernelStep::none;
}

// Follows clSetKernelArg, so that each launch has the arguments that were set at the time.
class Kernels final : public Tracker {
 public:
  explicit Kernels(Catalog& catalog)
      : catalog_(catalog), programs_(catalog.notes, catalog.code, catalog.directory) {}

  void add(const Record& fact) override {
    if (fact.type == wire::opencl_program) programs_.add_program(fact);
    if (fact.type == wire::opencl_build) programs_.add_build(fact);
    if (fact.type == wire::opencl_command && catalog_.wants_kernels) change_commands(fact);
    if (fact.type != wire::opencl_kernel || !catalog_.wants_kernels) return;
    trace::BlobReader blobs = fact.blobs_after(2);
    blobs.next();
    std::vector<HeldArgument> arguments(blobs.next().count<wire::OpenClParameter>());
    if (const auto clone = clones_.extract(fact.word(0))) arguments = std::move(clone.mapped());
    kernels_[fact.word(0)] = {&programs_.kernel(fact), std::move(arguments)};
  }

  void write_notes(const Record& fact) override {
    if (fact.type == wire::opencl_build) programs_.note_includes(fact.word(0));
  }

  const Kernel* kernel(Word handle) override {
    if (handle == wire::native_kernel) return &native_kernel_;
    const auto state = kernels_.find(handle);
    return state != kernels_.end() ? state->second.kernel : nullptr;
  }

  void follow(KernelStep step, const Call& call, bool with_arguments,
              std::vector<DeviceWork>& work) override {
    if (step == KernelStep::launch_range || step == KernelStep::launch_task) {
      if (call.entry.word(call.function->launch_word) != 0)
        work.push_back(launch(call, with_arguments && step == KernelStep::launch_range));
    } else if (step == KernelStep::launch_native || step == KernelStep::launch_commands) {
      launch_unusual(step, call, work);
    } else if (!call.returned || call.failed) {
      return;
    } else if (step == KernelStep::set_constant) {
      programs_.set_constant(call.word(constant::program), call.word(constant::id),
                             call.blob(constant::value).bytes);
    } else if (step == KernelStep::clone) {
      clones_[call.word(apigen::the_result)] = kernels_[call.word(0)].arguments;
    } else {
      set_argument(step, call);
    }
  }

  void forget_arguments() override {
    for (auto state = kernels_.begin(); state != kernels_.end(); ++state) {
      for (HeldArgument& argument : state.value().arguments)
        argument.form = Argument::Form::unknown;
    }
  }

  const binary::Parameter* parameter_set_by(const Call& call) override {
    const Kernel* known =
        call.function->name == "clSetKernelArg" ? kernel(call.word(set::kernel)) : nullptr;
    return known != nullptr && call.word(set::index) < known->parameters().size()
               ? &known->parameters()[call.word(set::index)]
               : nullptr;
  }

  Word build_digest(const Call& build) override {
    return programs_.build_digest(build.word(build.function->builds));
  }

 private:
  struct State {
    const Kernel* kernel = nullptr;
    std::vector<HeldArgument> arguments;
  };
  struct CommandBuffer {
    Word queue = 0;
    struct Command {
      Word handle;  // In `shapes_`.
      Word kernel;  // In `kernels_`: the same handle, unless it shares a kernel's arguments.
      wire::LaunchOrigin origin;
    };
    std::vector<Command> commands;
  };

  void change_commands(const Record& fact) {
    using enum wire::CommandChange;
    const auto change = static_cast<wire::CommandChange>(fact.word(0));
    const Word subject = fact.word(1);
    trace::BlobReader blobs = fact.blobs_after(4);
    if (change == emptied) {
      for (const CommandBuffer::Command& command : command_buffers_[subject].commands) {
        kernels_.erase(command.handle);
        shapes_.erase(command.handle);
      }
      command_buffers_.erase(subject);
      if (fact.word(2) != 0) command_buffers_[subject].queue = fact.word(2);
    } else if (change == added || change == linked) {
      command_buffers_[fact.word(2)].commands.push_back({subject,
                                                         change == linked ? fact.word(3) : subject,
                                                         blobs.next().at<wire::LaunchOrigin>(0)});
      State copy = kernels_[fact.word(3)];
      kernels_[subject] = std::move(copy);
      const auto shape = shapes_.find(fact.word(3));
      shapes_[subject] = shape != shapes_.end() ? shape->second : Shape{};
    } else if (change == shaped) {
      Shape& shape = shapes_[subject];
      shape.dimensions = std::min<Word>(fact.word(2), 3);
      if (const Blob offset = blobs.next(); offset.present) shape.offset = sizes(offset);
      if (const Blob global = blobs.next(); global.present) shape.outer = sizes(global);
      if (const Blob local = blobs.next(); local.present) shape.inner = sizes(local);
    } else if ((change == value_set || change == address_set) &&
               fact.word(2) < kernels_[subject].arguments.size()) {
      const Blob value = blobs.next();
      kernels_[subject].arguments[fact.word(2)] = {change == address_set ? Argument::Form::address
                                                   : value.present ? Argument::Form::handle_or_value
                                                                   : Argument::Form::local,
                                                   std::string(value.bytes), fact.word(3)};
    }
  }

  [[gnu::noinline]] void launch_unusual(KernelStep step, const Call& call,
                                        std::vector<DeviceWork>& work) {
    Word number = call.entry.word(call.function->launch_word);
    if (number == 0) return;
    if (step == KernelStep::launch_native) {
      work.push_back({.kind = Work::kernel,
                      .queue = call.word(enqueue::queue),
                      .launch = number,
                      .kernel = &native_kernel_,
                      .shape = {1, {1}, {{1}}}});
      return;
    }
    const auto buffer = command_buffers_.find(call.word(enqueue_commands::command_buffer));
    if (buffer == command_buffers_.end()) return;
    const Word queue = call.blob(enqueue_commands::queues).at<Word>(0);
    for (const auto& [command, kernel, origin] : buffer->second.commands) {
      const auto state = kernels_.find(kernel);
      const bool is_known = state != kernels_.end() && state->second.kernel != nullptr;
      work.push_back({.kind = Work::kernel,
                      .queue = queue != 0 ? queue : buffer->second.queue,
                      .site = origin.site,
                      .origin_label = origin.op,
                      .launch = number++,
                      .kernel = is_known ? state->second.kernel : &unknown_kernel(),
                      .shape = shapes_[command],
                      .held_arguments = is_known ? &state->second.arguments : nullptr});
    }
  }

  void set_argument(KernelStep step, const Call& call) {
    const auto state = kernels_.find(call.word(set::kernel));
    if (state == kernels_.end() || call.word(set::index) >= state->second.arguments.size()) return;
    HeldArgument& argument = state.value().arguments[call.word(set::index)];
    if (step == KernelStep::set_address) {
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

  DeviceWork launch(const Call& call, bool reads_shape) {
    const State& state = kernels_[call.word(enqueue::kernel)];
    DeviceWork work{.kind = Work::kernel,
                    .queue = call.word(enqueue::queue),
                    .launch = call.entry.word(call.function->launch_word),
                    .kernel = state.kernel != nullptr ? state.kernel : &unknown_kernel(),
                    .shape = {1, {1}, {{1}}},
                    .held_arguments = &state.arguments};
    if (reads_shape) {
      const Blob local = call.blob(enqueue::local_size);
      work.shape = {static_cast<uint32_t>(std::min<Word>(call.word(enqueue::dimensions), 3)),
                    sizes(call.blob(enqueue::global_size)),
                    local.present ? std::optional(sizes(local)) : std::nullopt,
                    sizes(call.blob(enqueue::offset))};
    }
    return work;
  }

  const Catalog& catalog_;
  Programs programs_;
  trace::WordMap<State> kernels_;
  std::unordered_map<Word, CommandBuffer> command_buffers_;
  std::unordered_map<Word, Shape> shapes_;
  Kernel native_kernel_{"(native kernel)", 0, [] { return Kernel::Parameters(); }};
  // From a clone's call until its description, which follows at once.
  std::unordered_map<Word, std::vector<HeldArgument>> clones_;
};

// PoCL runs a kernel as `_pocl_kernel_NAME_workgroup`, in a library that is named after it.
std::string_view kernel_of_function(std::string_view function) {
  constexpr std::string_view prefix = "_pocl_kernel_";
  if (!function.starts_with(prefix)) return function;
  function.remove_prefix(prefix.size());
  return function.substr(0, function.rfind("_workgroup"));
}

// Drivers may allocate a buffer at its first use, and so fail in any command.
bool lacks_memory(const Call& call, uint64_t bytes) {
  enum : int32_t {
    allocation_failure = -4,
    no_resources = -5,
    no_host_memory = -6,
    bad_size = -61
  };
  const apigen::Function& function = *call.function;
  const auto status = static_cast<int32_t>(call.status());
  const bool makes_memory = function.work == Work::none && function.bytes_word != apigen::none;
  const bool is_too_large = bytes != 0 && (function.fails_with_null || status == bad_size);
  return status == allocation_failure ||
         (makes_memory && (status == no_resources || status == no_host_memory || is_too_large));
}

// The standard has no error for a fault. These are what drivers give.
bool waited_in_vain(const Call& call) {
  enum : int32_t { no_resources = -5, invalid_queue = -36, illegal_access = -9999 };
  const auto status = static_cast<int32_t>(call.status());
  return (call.function->role == apigen::Role::wait || call.is_blocking_transfer()) &&
         (status == no_resources || status == invalid_queue || status == illegal_access);
}

const char* line_advice(const std::string& module, const std::string& function) {
  return module.ends_with('/' + function + ".so")
             ? "build the OpenCL program with -g, though PoCL 3.1 ignores it"
             : nullptr;
}

}  // namespace

Adapter adapter() {
  return {.api = "opencl",
          .glue_modules{"libOpenCL*"},
          .glue_functions{"cl::*"},
          .glue_files{"*/include/CL/*"},
          .settings{"OCL_ICD_VENDORS", "OPENCL_LAYERS", "POCL_DEVICES", "OPENCV_OPENCL_DEVICE",
                    "PYOPENCL_CTX"},
          .has_device_clock = true,
          // Kernels on a CPU run inside the process, and AMD's runtime aborts.
          .fault_signals{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV},
          .launch_checker = "run 'oclgrind --data-races gputap replay'",
          .track = [](Catalog& catalog) -> std::unique_ptr<Tracker> {
            return std::make_unique<Kernels>(catalog);
          },
          .step_of = step_of,
          .order_rule = order_rule,
          .is_out_of_memory = lacks_memory,
          .reports_fault = waited_in_vain,
          .kernel_of_function = kernel_of_function,
          .line_advice = line_advice,
          .type_named = binary::opencl_builtin_type};
}

}  // namespace gputap::model::opencl
