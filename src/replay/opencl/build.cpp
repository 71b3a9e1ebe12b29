#include "binary/opencl/source.h"
#include "replay/opencl/api.h"

namespace gputap::replay::opencl {
namespace {

namespace fs = std::filesystem;
using Source = model::KernelCode::Source;

void check_build(const Device& device, cl_program program, cl_int status, std::string_view what) {
  if (status == CL_SUCCESS) return;
  const std::string log = program != nullptr ? text_info(CL(clGetProgramBuildInfo), program,
                                                         device.id, CL_PROGRAM_BUILD_LOG)
                                             : "";
  std::fputs(log.c_str(), stderr);
  throw Error("{} does not build for this device (OpenCL error {})", what, status);
}

// The recorded headers go first. Their names come from the trace, so none may lead out of `folder`.
std::string options_with_headers(const Source& source, const fs::path& folder) {
  constexpr std::string_view depth = "a/a/a/a";  // Room for names that start with "../".
  if (source.includes.empty()) return source.options;
  fs::create_directories(folder / depth);
  for (const auto& [name, text] : source.includes) {
    const fs::path inside = (fs::path(depth) / name).lexically_normal();
    if (inside.is_absolute() || *inside.begin() == ".." || !inside.has_filename()) continue;
    fs::create_directories((folder / inside).parent_path());
    write_file(folder / inside, text);
  }
  return fmt::format("-I {} {}", (folder / depth).string(), source.options);
}

cl_program from_source(const Device& device, const Source& source, bool links_later,
                       std::string_view what) {
  const TemporaryDirectory headers;
  const std::string options = options_with_headers(source, headers.path());
  const char* text = source.text.data();
  const size_t size = source.text.size();
  if (size == 0) throw Error("{} is empty", what);
  cl_int status = CL_SUCCESS;
  cl_program program = CL(clCreateProgramWithSource)(device.context, 1, &text, &size, &status);
  check(status, "take the source");
  status = links_later
               ? CL(clCompileProgram)(program, 1, &device.id, options.c_str(), 0, nullptr, nullptr,
                                      nullptr, nullptr)
               : CL(clBuildProgram)(program, 1, &device.id, options.c_str(), nullptr, nullptr);
  check_build(device, program, status, what);
  return program;
}

cl_program from_binary(const Device& device, const model::KernelCode& code) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(code.binary.data());
  const size_t size = code.binary.size();
  if (size == 0) throw Error("the trace lacks its kernel's code");
  cl_int status = CL_SUCCESS;
  cl_program program = code.is_intermediate
                           ? CL(clCreateProgramWithIL)(device.context, bytes, size, &status)
                           : CL(clCreateProgramWithBinary)(device.context, 1, &device.id, &size,
                                                           &bytes, nullptr, &status);
  if (status != CL_SUCCESS) {
    throw Error(
        "its kernel was recorded as a binary, which this device rejects; record with the program's "
        "kernel cache turned off");
  }
  check_build(device, program,
              CL(clBuildProgram)(program, 1, &device.id, code.options.c_str(), nullptr, nullptr),
              "the recorded binary");
  return program;
}

}  // namespace

cl_program build(const Device& device, const model::KernelCode& code, const fs::path& edited) {
  if (!edited.empty()) {
    const std::string text = read_file(edited);
    Source source{text, code.sources.empty() ? code.options : code.sources[0].options};
    if (text.starts_with("\xef\xbb\xbf")) source.text.remove_prefix(3);
    source.includes =
        binary::collect_includes(source.text, source.options, fs::absolute(edited).parent_path());
    for (const Source& recorded : code.sources)
      source.includes.insert(recorded.includes.begin(), recorded.includes.end());
    return from_source(device, source, false, edited.native());
  }
  if (code.sources.empty()) return from_binary(device, code);
  if (code.sources.size() == 1)
    return from_source(device, code.sources[0], false, "the recorded source");
  std::vector<cl_program> parts;
  parts.reserve(code.sources.size());
  for (const Source& source : code.sources)
    parts.push_back(from_source(device, source, true, "the recorded source"));
  cl_int status = CL_SUCCESS;
  cl_program linked = CL(clLinkProgram)(device.context, 1, &device.id, "", parts.size(),
                                        parts.data(), nullptr, nullptr, &status);
  check_build(device, linked, status, "the recorded source");
  return linked;
}

}  // namespace gputap::replay::opencl
