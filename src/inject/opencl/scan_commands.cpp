#include "inject/opencl/scan_commands.h"

#include "inject/opencl/hooks.h"

namespace gputap::inject::opencl {
namespace {

struct ScanProgram {
  cl_context context = nullptr;
  std::atomic<ScanKernelState> state{};
  std::atomic<cl_program> program{nullptr};
};
// By context and device. The lock keeps a program alive until a kernel has been made of it.
constinit HandleMap<ScanProgram> scan_programs;
constinit pthread_mutex_t scan_programs_mutex = PTHREAD_MUTEX_INITIALIZER;
constinit HandleMap<std::atomic<int>> context_references;  // The program's.

ScanProgram* scan_program_for(cl_context context, cl_device_id device) {
  const std::array key{word(context), word(device)};
  return scan_programs.find_or_add(reinterpret_cast<void*>(digest(key.data(), sizeof key)));
}

}  // namespace

void context_made(cl_context context) {
  if (std::atomic<int>* count = inspecting() ? context_references.find_or_add(context) : nullptr)
    count->store(1);
}

void context_retained(cl_context context) {
  if (std::atomic<int>* count = context_references.find(context)) count->fetch_add(1);
}

void context_releasing(cl_context context) {
  std::atomic<int>* count = context_references.find(context);
  if (count != nullptr && count->fetch_sub(1) == 1) drop_scan_programs(context);
}

void drop_scan_programs(cl_context context) {
  scan_programs.for_each([context](ScanProgram& each) {
    cl_program program = nullptr;
    if (const Lock lock(scan_programs_mutex); each.context == context) {
      program = each.program.exchange(nullptr);
      if (each.state.load() == ScanKernelState::proved) each.state.store(ScanKernelState::untried);
    }
    if (program != nullptr) real::clReleaseProgram()(program);
  });
}

ScanCommands::~ScanCommands() {
  if (kernel_ != nullptr) real::clReleaseKernel()(kernel_);
}

cl_context ScanCommands::context() const {
  return info<cl_context>(real::clGetCommandQueueInfo(), queue_, CL_QUEUE_CONTEXT);
}

cl_device_id ScanCommands::device() const {
  return info<cl_device_id>(real::clGetCommandQueueInfo(), queue_, CL_QUEUE_DEVICE);
}

// Once the program has let go of a context, nothing would tell us when to.
std::atomic<ScanKernelState>* ScanCommands::kernel_state() {
  const std::atomic<int>* count = context_references.find(context());
  ScanProgram* known =
      count != nullptr && count->load() > 0 ? scan_program_for(context(), device()) : nullptr;
  if (known == nullptr) return nullptr;
  if (known->state.load() == ScanKernelState::proved && !make_kernel()) return nullptr;
  return &known->state;
}

bool ScanCommands::shares_host_memory() {
  const auto query = real::clGetDeviceInfo();
  return (info<cl_device_type>(query, device(), CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0 ||
         info<cl_bool>(query, device(), CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE;
}

bool ScanCommands::load() {
  const char* source = scan_code_for("opencl");
  cl_device_id target = device();
  cl_program program = real::clCreateProgramWithSource()(context(), 1, &source, nullptr, nullptr);
  if (program == nullptr) return false;
  // Some drivers print their warnings.
  const bool is_built =
      real::clBuildProgram()(program, 1, &target, "-w", nullptr, nullptr) == CL_SUCCESS;
  ScanProgram* known = scan_program_for(context(), target);
  cl_context owner = context();
  if (const Lock lock(scan_programs_mutex); is_built) {
    known->context = owner;
    program = known->program.exchange(program);
  }
  if (program != nullptr) real::clReleaseProgram()(program);
  return is_built && make_kernel();
}

bool ScanCommands::make_kernel() {
  if (kernel_ != nullptr) return true;
  const ScanProgram* known = scan_program_for(context(), device());
  if (const Lock lock(scan_programs_mutex); known != nullptr && known->program.load() != nullptr)
    kernel_ = real::clCreateKernel()(known->program.load(), scan_kernel_name, nullptr);
  if (kernel_ == nullptr) return false;
  group_size_ =
      std::clamp<size_t>(info<size_t>(real::clGetKernelWorkGroupInfo(), kernel_, device(),
                                      cl_kernel_work_group_info{CL_KERNEL_WORK_GROUP_SIZE}),
                         1, scan_group_size);
  return true;
}

bool ScanCommands::reaches(const Source& source) {
  if (source.region.kind == wire::Region::Kind::image) return false;
  if (source.region.kind != wire::Region::Kind::buffer)
    return !allocation_at(source.region.memory).is_unified;
  auto* const buffer = static_cast<cl_mem>(source.handle);
  const auto flags = info<cl_mem_flags>(real::clGetMemObjectInfo(), buffer, CL_MEM_FLAGS);
  return (flags & CL_MEM_WRITE_ONLY) == 0 && is_held_by_driver(buffer);
}

Scratch ScanCommands::allocate(size_t size) {
  // A refusal would reach the callback that the program gave its context.
  if (size > info<cl_ulong>(real::clGetDeviceInfo(), device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE))
    return {};
  return {real::clCreateBuffer()(context(), CL_MEM_READ_WRITE, size, nullptr, nullptr),
          wire::Region::Kind::buffer, size, queue_, [](const Scratch& scratch) {
            real::clReleaseMemObject()(static_cast<cl_mem>(scratch.handle));
          }};
}

bool ScanCommands::launch(const Source& data, const ScanJob& job, Word pieces, const Scratch& copy,
                          const Scratch& results) {
  const auto set = [this](cl_uint index, const auto& value) {
    return real::clSetKernelArg()(kernel_, index, sizeof value, &value) == CL_SUCCESS;
  };
  if (!make_kernel()) return false;
  const size_t threads = pieces * group_size_;
  return (data.region.kind == wire::Region::Kind::buffer
              ? set(0, data.handle)
              : real::clSetKernelArgSVMPointer()(kernel_, 0, data.handle) == CL_SUCCESS) &&
         set(1, copy.handle) && set(2, results.handle) && set(3, job) &&
         chain(real::clEnqueueNDRangeKernel(), kernel_, cl_uint{1}, nullptr, &threads,
               &group_size_);
}

bool ScanCommands::upload(const Scratch& to, const void* bytes, size_t size) {
  return chain(real::clEnqueueWriteBuffer(), static_cast<cl_mem>(to.handle), cl_bool{CL_TRUE},
               size_t{0}, size, bytes);
}

bool ScanCommands::download(const Scratch& from, Word offset, void* bytes, size_t size) {
  return chain(real::clEnqueueReadBuffer(), static_cast<cl_mem>(from.handle), cl_bool{CL_TRUE},
               offset, size, bytes) &&
         wait();
}

}  // namespace gputap::inject::opencl
