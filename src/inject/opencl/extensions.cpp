// What the program gets when it looks up an extension function.
#include <fnmatch.h>

#include <cstdio>

#include "inject/opencl/hooks.h"
#include "inject/opencl/info.h"

namespace gputap::inject::opencl {

// Stands for a function whose signature we do not know. It keeps every register that can hold an
// argument, and jumps to the function with the stack as the program left it. The thunk that leads
// here leaves its Redirect in r11.
extern "C" void gputap_opencl_unknown();
asm(R"(
  .pushsection .text
  .globl gputap_opencl_unknown
  .hidden gputap_opencl_unknown
gputap_opencl_unknown:
  .cfi_startproc
  .irp name, rdi, rsi, rdx, rcx, r8, r9, rax
  push %\name
  .cfi_adjust_cfa_offset 8
  .endr
  sub $128, %rsp
  .cfi_adjust_cfa_offset 128
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movups %xmm\n, 16 * \n(%rsp)
  .endr
  mov %r11, %rsi
  call gputap_opencl_unknown_called
  mov %rax, %r11
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movups 16 * \n(%rsp), %xmm\n
  .endr
  add $128, %rsp
  .cfi_adjust_cfa_offset -128
  .irp name, rax, r9, r8, rcx, rdx, rsi, rdi
  pop %\name
  .cfi_adjust_cfa_offset -8
  .endr
  jmp *%r11
  .cfi_endproc
  .popsection
)");

namespace {

// The versions of an extension, 0.9.FIRST to 0.9.LAST, in which some functions keep the signatures
// that api.h has for FIRST.
struct Signatures {
  const char* functions;
  const char* extension;
  unsigned first;
  unsigned last;
};

constexpr const char* command_buffer = "cl_khr_command_buffer";
constexpr const char* mutable_dispatch = "cl_khr_command_buffer_mutable_dispatch";
constexpr std::array<Signatures, 8> known_signatures{{
    {"clRemapCommandBufferKHR", "cl_khr_command_buffer_multi_device", 0, 2},
    {"clUpdateMutableCommandsKHR", mutable_dispatch, 0, 1},
    {"clUpdateMutableCommandsKHR", mutable_dispatch, 2, 5},
    {"clGetMutableCommandInfoKHR", mutable_dispatch, 0, 5},
    {"clCommandNDRangeKernelKHR", command_buffer, 0, 8},
    {"clCommand*KHR", command_buffer, 0, 4},
    {"clCommand*KHR", command_buffer, 5, 8},
    {"cl*CommandBuffer*KHR", command_buffer, 0, 8},
}};

using Notice = std::array<char, 256>;
constinit HandleMap<Notice> notices;  // By function.

template <typename Value, typename Query, typename... Keys>
void list_objects(Array<Value>& list, Query query, Keys... keys) {
  cl_uint count = 0;
  if (query(keys..., 0, nullptr, &count) != CL_SUCCESS || !list.resize(count) ||
      query(keys..., count, list.begin(), nullptr) != CL_SUCCESS)
    list.resize(0);
}

// One for each device that has the extension. With no platform, any may have been asked.
void list_versions(Array<cl_version>& versions, cl_platform_id asked, const char* extension) {
  LocalArray<cl_platform_id> platforms;
  list_objects(platforms, real::clGetPlatformIDs());
  for (cl_platform_id platform : platforms) {
    if (asked != nullptr && platform != asked) continue;
    LocalArray<cl_device_id> devices;
    list_objects(devices, real::clGetDeviceIDs(), platform, cl_device_type{CL_DEVICE_TYPE_ALL});
    for (cl_device_id device : devices) {
      if (const auto version = extension_version(device, extension)) versions.append(*version);
    }
  }
}

// These change no memory and start no work.
bool is_passive(const char* name) {
  return std::ranges::any_of(std::array{"clGet*", "clIcd*", "clRetain*", "clRelease*"},
                             [&](const char* pattern) { return fnmatch(pattern, name, 0) == 0; });
}

// Loaders look up every function that they know of, so the notice waits for a call.
void* pass_through(const char* name, void* function, const char* extension) {
  Notice* notice = is_passive(name) ? nullptr : notices.find_or_add(function);
  if (notice == nullptr) return function;
  std::snprintf(notice->data(), notice->size(),
                "calls of %.64s are not recorded, as gputap does not know %s%s", name,
                extension != nullptr ? "this driver's version of " : "that function",
                extension != nullptr ? extension : "");
  return redirect_to(reinterpret_cast<void*>(gputap_opencl_unknown), function);
}

}  // namespace

extern "C" __attribute__((used)) void* gputap_opencl_unknown_called(const void* first_argument,
                                                                    const Redirect* redirect) {
  void* function = redirect->real;
  gputap_redirect = nullptr;
  const KeepErrno keep_errno;
  record_gap(notices.find(function)->data());
  changed_unseen(first_argument);
  buffers_may_change_unseen();
  return function;
}

std::optional<cl_version> extension_version(cl_device_id device, const char* extension) {
  LocalArray<cl_name_version> extensions;
  list_info(extensions, real::clGetDeviceInfo(), device, CL_DEVICE_EXTENSIONS_WITH_VERSION);
  for (const cl_name_version& each : extensions) {
    if (std::strncmp(each.name, extension, sizeof each.name) == 0) return each.version;
  }
  return std::nullopt;
}

void* wrap_extension(cl_platform_id platform, const char* name, void* function) {
  if (function == nullptr || binding.wraps(name)) return binding.wrap_resolved(name, function);
  const KeepErrno keep_errno;
  const char* extension = nullptr;
  for (const Signatures& known : known_signatures) {
    std::array<char, 128> wrapper{};
    std::snprintf(wrapper.data(), wrapper.size(), "%s_since_0_9_%u", name, known.first);
    if (fnmatch(known.functions, name, 0) != 0 || !binding.wraps(wrapper.data()) ||
        (extension != nullptr && extension != known.extension))
      continue;
    extension = known.extension;
    LocalArray<cl_version> versions;
    list_versions(versions, platform, extension);
    const auto is_known = [&](cl_version version) {
      return version >= CL_MAKE_VERSION(0U, 9U, known.first) &&
             version <= CL_MAKE_VERSION(0U, 9U, known.last);
    };
    if (versions.size() != 0 && std::ranges::all_of(versions, is_known))
      return binding.wrap_resolved(wrapper.data(), function);
  }
  return pass_through(name, function, extension);
}

}  // namespace gputap::inject::opencl
