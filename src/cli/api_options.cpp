#include "cli/api_options.h"

#include <algorithm>

#include "apigen/cache.h"
#include "apigen/shared_object.h"
#include "binary/elf_image.h"
#include "support/error.h"
#include "support/file.h"
#include "support/text.h"
#include "trace/directory.h"
#include "wire/tracer.h"

namespace gputap::cli {
namespace {

namespace fs = std::filesystem;

// The ids below it are those of the built-in APIs.
constexpr size_t first_user_id = 16;

// A bare word, such as "mpi", is an overlay's name whatever files there are.
void anchor(std::string& path) {
  std::error_code ignored;
  if (path.find_first_of("./") != std::string::npos && fs::exists(path, ignored)) {
    path = fs::absolute(path);
  }
}

bool is_elf_file(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && binary::ElfImage::matches(MappedFile(path).bytes());
}

}  // namespace

void add_header_options(std::vector<Option>& options, apigen::Request& request) {
  options.insert(
      options.end(),
      {{"-I,--header-dir", "DIR", "Look for headers here", &request.include_directories},
       {"-D,--define", "NAME[=VALUE]", "Define a macro for the headers", &request.defines},
       {"--pkg-config", "NAME", "Take flags and the library from this package", &request.packages},
       {"--functions", "PATTERN", "Wrap only the functions that match", &request.functions},
       {"--skip", "PATTERN", "Leave out the functions that match", &request.skip},
       {"--overlay", "FILE", "Lengths, outputs and error results that the header does not give",
        &request.overlay}});
}

apigen::Request anchored(apigen::Request request) {
  std::ranges::for_each(request.headers, anchor);
  for (std::string& directory : request.include_directories) {
    if (!directory.empty()) directory = fs::absolute(directory);
  }
  anchor(request.overlay);
  if (request.style != "forward") anchor(request.library);
  return request;
}

void ApiOptions::add_to(std::vector<Option>& options) {
  options.push_back(
      {"--api", "HEADER:LIBRARY",
       "Trace this C library too; also mpi, cublas, nccl, an overlay or a built tracer", &apis});
  add_header_options(options, common);
}

Tracers::Tracers(const ApiOptions& options, const fs::path& executable, bool quiet) {
  if (options.apis.empty() && !to_words(options.common).empty()) {
    throw Error(
        "-I, -D, --pkg-config, --functions, --skip and --overlay need --api HEADER:LIBRARY");
  }
  for (const std::string& given : options.apis) {
    if (std::ranges::count(apis_, given, &Api::given) != 0) continue;
    if (given.find(".so") != std::string::npos && is_elf_file(given)) {
      add(given, fs::absolute(given));
      continue;
    }
    apigen::Request request = options.common;
    const size_t colon = given.rfind(':');
    request.headers = {given.substr(0, colon)};
    if (colon != std::string::npos) request.library = given.substr(colon + 1);
    request.library_directories = apigen::run_paths(executable);
    request.id = std::to_string(first_user_id + apis_.size());
    std::vector<std::string> notes;
    add(given, apigen::cached_tracer(anchored(request), notes));
    if (!quiet) std::ranges::for_each(notes, notify);
  }
  if (apis_.size() > 1) reject_overlaps();
}

void Tracers::add(const std::string& given, const fs::path& library) {
  const MappedFile file(library);
  const std::string_view section =
      binary::ElfImage(file.bytes()).section_bytes(GPUTAP_DESCRIPTION_SECTION);
  if (section.empty()) {
    throw Error("{0} is no tracer; to trace that library, give --api HEADER:{0}", given);
  }
  const std::string_view heading = section.substr(0, section.find('\n'));
  const std::vector<std::string_view> fields = split(heading, ' ');
  if (fields.size() != 3 || heading == section ||
      parse_number<int>(fields[0]) != GPUTAP_TRACER_INTERFACE) {
    throw Error("{} is another gputap version's; generate it again with 'gputap shim'", given);
  }
  apis_.push_back({given, std::string(fields[1]), fs::path(fields[2]).filename(),
                   std::string(section.substr(heading.size() + 1))});
  libraries_.push_back(library);
}

// Each of two wrappers of one function would take the other for the real one.
void Tracers::reject_overlaps() const {
  std::map<std::string, const Api*> owners;
  for (size_t i = 0; i < apis_.size(); ++i) {
    const Api& api = apis_[i];
    if (const Api& first = *std::ranges::find(apis_, api.id, &Api::id); &first != &api) {
      throw Error("{} and {} have the same id; set another in an overlay, and build one again",
                  first.given, api.given);
    }
    for (const auto& [name, function] : apigen::read_linkage(libraries_[i]).functions) {
      const auto [owner, added] = owners.emplace(name, &api);
      if (added || name.starts_with('_') || name.starts_with("gputap_")) continue;
      throw Error("{} and {} both wrap {}; list both headers in one overlay", owner->second->given,
                  api.given, name);
    }
  }
}

void Tracers::describe_in(const fs::path& trace) const try {
  for (const Api& api : apis_) {
    write_file(trace / trace::description_name(api.name, api.description), api.description);
  }
} catch (const SystemError& error) {
  notify(fmt::format("{}; the trace will not name those calls", error.what()));
}

}  // namespace gputap::cli
