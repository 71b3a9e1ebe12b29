#include "binary/opencl/source.h"
#include "replay/opencl/api.h"
#include "replay/opencl/headers.h"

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

cl_program from_source(const Device& device, const Source& source, bool links_later,
                       std::string_view what) {
  const RestoredHeaders restored(source);
  const std::string& options = restored.options();
  const char* text = restored.text().data();
  const size_t size = restored.text().size();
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

cl_program from_sources(const Device& device, const std::vector<Source>& sources,
                        const std::string& link_options, std::string_view what) {
  if (sources.size() == 1 && link_options.empty())
    return from_source(device, sources[0], false, what);
  std::vector<cl_program> parts;
  parts.reserve(sources.size());
  for (const Source& source : sources) parts.push_back(from_source(device, source, true, what));
  cl_int status = CL_SUCCESS;
  const auto link = [&](const char* options) {
    return CL(clLinkProgram)(device.context, 1, &device.id, options, parts.size(), parts.data(),
                             nullptr, nullptr, &status);
  };
  cl_program linked = link(link_options.c_str());
  // PoCL takes none. If they matter, the outputs will differ.
  if (status == CL_INVALID_LINKER_OPTIONS) linked = link("");
  check_build(device, linked, status, what);
  return linked;
}

cl_program from_binary(const Device& device, const model::KernelCode& code) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(code.binary.data());
  const size_t size = code.binary.size();
  if (size == 0) throw NotCaptured("the trace lacks its kernel's code");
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
  for (const auto& [id, value] : code.constants) {
    check(CL(clSetProgramSpecializationConstant)(program, id, value.size(), value.data()),
          fmt::format("set specialization constant {}", id));
  }
  check_build(device, program,
              CL(clBuildProgram)(program, 1, &device.id, code.options.c_str(), nullptr, nullptr),
              "the recorded binary");
  return program;
}

}  // namespace

cl_program build(const Device& device, const model::KernelCode& code, const fs::path& edited) {
  if (edited.empty()) {
    return code.sources.empty()
               ? from_binary(device, code)
               : from_sources(device, code.sources, code.options, "the recorded source");
  }
  const std::string text = read_file(edited);
  Source source{text, code.sources.empty() ? code.options : code.sources[0].options};
  if (text.starts_with("\xef\xbb\xbf")) source.text.remove_prefix(3);
  // An export holds all the parts of a linked program, so it needs the options of each.
  for (const Source& part : code.sources) {
    if (part.options != code.sources[0].options) source.options += ' ' + part.options;
  }
  source.includes =
      binary::collect_includes(source.text, source.options, fs::absolute(edited).parent_path());
  for (const Source& part : code.sources)
    source.includes.insert(part.includes.begin(), part.includes.end());
  return from_sources(device, {source}, code.sources.empty() ? "" : code.options, edited.native());
}

}  // namespace gputap::replay::opencl
