// Drivers name a kernel's parameters only if it was built with -cl-kernel-arg-info, so we add that
// option and keep both it and its effect from the program.
#include "inject/opencl/hooks.h"
#include "inject/opencl/info.h"

namespace gputap::inject::opencl {
namespace {

constexpr const char* argument_option = "-cl-kernel-arg-info";

enum class Options { unchanged, were_null, were_given };
struct Program {
  Options options = Options::unchanged;
  Word version = 0;  // Changes with each build, and when the driver reuses the handle.
};
constinit HandleMap<Program> programs;
constinit std::atomic<Word> program_versions{0};

// The number of each program's last build, and of the build that gave a binary, by its digest.
constinit HandleMap<std::atomic<Word>> last_builds;
constinit HandleMap<std::atomic<Word>> binary_builds;

Word new_build(cl_program program) {
  const Word number = ++program_versions;
  if (auto* last = last_builds.find_or_add(program)) last->store(number);
  return number;
}

const void* digest_key(Word digest) { return reinterpret_cast<const void*>(digest); }

Options options_of(cl_program program) {
  const Program* known = programs.find(program);
  return known != nullptr ? known->options : Options::unchanged;
}

void set_options(cl_program program, Options value) {
  if (Program* known = programs.find_or_add(program)) *known = {value, ++program_versions};
}

template <typename Build>
cl_int build_with_argument_names(cl_program program, const char* options, Build build) {
  const BlobSource text = checked_text(options);
  const bool readable = options == nullptr || text.length == text.size();
  const Options before = options_of(program);
  LocalArray<char> extended;
  // Ours goes first, where a trailing -D or -I cannot take it for its value.
  const bool extend = readable &&
                      (options == nullptr || std::strstr(options, argument_option) == nullptr) &&
                      extended.append(argument_option, std::strlen(argument_option)) &&
                      (text.size() == 0 || extended.append(' ')) &&
                      extended.append(options, text.size()) && extended.append('\0');
  cl_int status = CL_INVALID_BUILD_OPTIONS;
  if (extend) {
    // Set beforehand, as the program's callback may ask for the options.
    set_options(program, options == nullptr ? Options::were_null : Options::were_given);
    status = build(extended.begin(), false);
  }
  if (status == CL_INVALID_BUILD_OPTIONS || status == CL_INVALID_COMPILER_OPTIONS) {
    set_options(program, Options::unchanged);
    status = build(options, extend);
  }
  // These errors come before anything is built, so the previous build stays valid.
  if (status == CL_INVALID_OPERATION || status == CL_INVALID_VALUE || status == CL_INVALID_DEVICE) {
    set_options(program, before);
  }
  return status;
}

// Whether the driver names parameters without -cl-kernel-arg-info. A tiny kernel is built to find
// out.
bool names_unasked(cl_program program, Options options) {
  enum Answer { unknown, no, yes };
  static constinit HandleMap<std::array<std::atomic<Answer>, 2>> devices;
  std::array<cl_device_id, 64> list{};
  real::clGetProgramInfo()(program, CL_PROGRAM_DEVICES, sizeof list, list.data(), nullptr);
  auto* answers = devices.find_or_add(list[0]);
  if (answers == nullptr) return true;
  std::atomic<Answer>& known = (*answers)[options == Options::were_null ? 0 : 1];
  if (known.load() != unknown) return known.load() == yes;

  const char* source = "kernel void probe(global int* a) {}";
  auto* const context = info<cl_context>(real::clGetProgramInfo(), program, CL_PROGRAM_CONTEXT);
  cl_program probe = real::clCreateProgramWithSource()(context, 1, &source, nullptr, nullptr);
  real::clBuildProgram()(probe, 1, list.data(), options == Options::were_null ? nullptr : "-w",
                         nullptr, nullptr);
  cl_kernel kernel = real::clCreateKernel()(probe, "probe", nullptr);
  size_t size = 0;
  const cl_int status =
      real::clGetKernelArgInfo()(kernel, 0, CL_KERNEL_ARG_NAME, 0, nullptr, &size);
  known.store(status == CL_KERNEL_ARG_INFO_NOT_AVAILABLE ? no : yes);
  real::clReleaseKernel()(kernel);
  real::clReleaseProgram()(probe);
  return known.load() == yes;
}

cl_program program_of(cl_kernel kernel) {
  return info<cl_program>(real::clGetKernelInfo(), kernel, CL_KERNEL_PROGRAM);
}

void record_kernel(cl_kernel kernel, cl_kernel copied_from = nullptr) {
  LocalArray<char> name;
  append_text_info(name, real::clGetKernelInfo(), kernel, CL_KERNEL_FUNCTION_NAME);
  LocalArray<wire::OpenClParameter> parameters;
  LocalArray<char> texts;
  const auto count = info<cl_uint>(real::clGetKernelInfo(), kernel, CL_KERNEL_NUM_ARGS);
  const auto query = real::clGetKernelArgInfo();
  for (cl_uint i = 0; i < count; ++i) {
    parameters.append(
        {info<cl_uint>(query, kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
         static_cast<uint32_t>(info<cl_bitfield>(query, kernel, i, CL_KERNEL_ARG_TYPE_QUALIFIER))});
    append_text_info(texts, query, kernel, i, CL_KERNEL_ARG_NAME);
    append_text_info(texts, query, kernel, i, CL_KERNEL_ARG_TYPE_NAME);
  }
  cl_program program = program_of(kernel);
  record(wire::opencl_kernel, {word(kernel), word(program)},
         {own_text(name.begin()), parameters.blob(), texts.blob()});
  const Program* known = programs.find(program);
  const Word version = known != nullptr ? known->version : ++program_versions;
  kernel_made(kernel, digest(name.begin(), name.size(), version), copied_from);
}

// The options that a driver may add to each build.
void append_added_options(Array<char>& out) {
  for (const char* name : {"POCL_EXTRA_BUILD_FLAGS", "OCLGRIND_BUILD_OPTIONS",
                           "AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND"}) {
    const char* value = std::getenv(name);
    if (value != nullptr && out.append(' ')) out.append(value, std::strlen(value));
  }
}

void record_build(cl_program program, cl_uint device_count, const cl_device_id* devices,
                  const char* options, BlobSource headers = {}, BlobSource header_names = {}) {
  LocalArray<char> macros;
  LocalArray<char> added;
  // A handle that is no program's is for the driver to reject.
  if (programs.find(program) != nullptr) append_macros(macros, program, device_count, devices);
  append_added_options(added);
  const Word build = new_build(program);
  record(wire::opencl_build, {word(program)},
         {checked_text(options), headers, header_names, BlobSource{},
          own_bytes(macros.size() != 0 ? macros.begin() : "", macros.size()), added.blob(),
          own_bytes(&build, sizeof build)});
  wake_recorder();
}

}  // namespace

void record_program(cl_program program, wire::ProgramForm form, const void* code, size_t size) {
  set_options(program, Options::unchanged);
  if (auto* last = last_builds.find(program)) last->store(0);
  const Word key = record_code(code, size);
  const auto* origin = binary_builds.find(digest_key(key));
  record(wire::opencl_program,
         {word(program), word(form), key, origin != nullptr ? origin->load() : Word{0}});
}

void note_binaries(cl_program program, const void* binaries, size_t size) {
  const auto* last = last_builds.find(program);
  if (binaries == nullptr || last == nullptr || last->load() == 0) return;
  LocalArray<size_t> sizes;
  list_info(sizes, real::clGetProgramInfo(), program, CL_PROGRAM_BINARY_SIZES);
  for (size_t i = 0; i < sizes.size() && i < size / sizeof(void*); ++i) {
    const void* binary = static_cast<const void* const*>(binaries)[i];
    if (binary == nullptr || sizes.begin()[i] == 0) continue;
    if (auto* origin = binary_builds.find_or_add(digest_key(digest(binary, sizes.begin()[i]))))
      origin->store(last->load());
  }
}

void record_source(cl_program program, cl_uint count, const char** strings, const size_t* lengths) {
  LocalArray<char> source;
  for (cl_uint i = 0; i < count; ++i) {
    const bool counted = lengths != nullptr && lengths[i] != 0;
    source.append(strings[i], counted ? lengths[i] : std::strlen(strings[i]));
  }
  record_program(program, wire::ProgramForm::source, source.begin(), source.size());
}

void record_link(cl_program program, const char* options, cl_uint count, const cl_program* inputs) {
  set_options(program, Options::unchanged);
  const Word build = new_build(program);
  record(
      wire::opencl_build, {word(program)},
      {checked_text(options), BlobSource{}, BlobSource{}, own_bytes(inputs, count * sizeof *inputs),
       BlobSource{}, BlobSource{}, own_bytes(&build, sizeof build)});
}

void record_clone(cl_kernel clone, cl_kernel source) { record_kernel(clone, source); }

void record_kernels(const cl_kernel* kernels, cl_uint count) {
  for (cl_uint i = 0; kernels != nullptr && i < count; ++i) record_kernel(kernels[i]);
}

// With a callback there is no second attempt, since the driver may have called it for the first.
cl_int build_program(decltype(&clBuildProgram) real, cl_program program, cl_uint device_count,
                     const cl_device_id* devices, const char* options, BuildCallback callback,
                     void* user_data) {
  record_build(program, device_count, devices, options);
  return build_with_argument_names(program, options, [&](const char* used, bool again) {
    if (again && callback != nullptr) return CL_INVALID_BUILD_OPTIONS;
    return real(program, device_count, devices, used, callback, user_data);
  });
}

cl_int compile_program(decltype(&clCompileProgram) real, cl_program program, cl_uint device_count,
                       const cl_device_id* devices, const char* options, cl_uint header_count,
                       const cl_program* headers, const char** header_names, BuildCallback callback,
                       void* user_data) {
  const BlobSource header_list = checked_bytes(headers, header_count * sizeof *headers);
  LocalArray<char> names;
  for (size_t i = 0; header_names != nullptr && i < header_list.size() / sizeof *headers; ++i) {
    const BlobSource name = checked_text(peek(header_names + i));
    names.append(static_cast<const char*>(name.data), name.size());
    names.append('\0');
  }
  record_build(program, device_count, devices, options, header_list, names.blob());
  return build_with_argument_names(program, options, [&](const char* used, bool again) {
    if (again && callback != nullptr) return CL_INVALID_COMPILER_OPTIONS;
    return real(program, device_count, devices, used, header_count, headers, header_names, callback,
                user_data);
  });
}

cl_int get_build_info(decltype(&clGetProgramBuildInfo) real, cl_program program,
                      cl_device_id device, cl_program_build_info name, size_t size, void* value,
                      size_t* size_out) {
  size_t ignored = 0;
  if (name != CL_PROGRAM_BUILD_OPTIONS || options_of(program) == Options::unchanged ||
      real(program, device, name, 0, nullptr, &ignored) != CL_SUCCESS) {
    return real(program, device, name, size, value, size_out);
  }
  LocalArray<char> options;
  append_text_info(options, real, program, device, name);
  if (options.size() == 0) return CL_OUT_OF_HOST_MEMORY;
  if (char* start = std::strstr(options.begin(), argument_option)) {
    const char* rest = start + std::strlen(argument_option);
    if (*rest == ' ') {
      ++rest;
    } else if (start != options.begin()) {
      --start;
    }
    std::memmove(start, rest, std::strlen(rest) + 1);
  }
  return answer(own_bytes(options.begin(), std::strlen(options.begin()) + 1), size, value,
                size_out);
}

cl_int get_argument_info(decltype(&clGetKernelArgInfo) real, cl_kernel kernel, cl_uint index,
                         cl_kernel_arg_info name, size_t size, void* value, size_t* size_out) {
  cl_program program = program_of(kernel);
  const Options options = options_of(program);
  size_t ignored = 0;
  if (options != Options::unchanged &&
      real(kernel, index, CL_KERNEL_ARG_NAME, 0, nullptr, &ignored) == CL_SUCCESS &&
      !names_unasked(program, options)) {
    return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
  }
  return real(kernel, index, name, size, value, size_out);
}

}  // namespace gputap::inject::opencl
