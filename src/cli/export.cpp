#include <fmt/format.h>

#include "cli/launch_argument.h"
#include "cli/recording.h"
#include "cli/trace_argument.h"
#include "export/npy.h"
#include "support/error.h"

namespace gputap::cli {
namespace {

namespace fs = std::filesystem;

struct Settings {
  std::string trace;
  std::string format;
  std::string output;
  LaunchOptions launch;
  std::vector<std::string> types;
};

// The output is made under another name, so a failure leaves nothing half written.
void publish(fs::path path, const std::function<void(const fs::path&)>& write) {
  if (!path.has_filename()) path = path.parent_path();
  if (fs::exists(path) && !(fs::is_directory(path) && fs::is_empty(path))) {
    throw Error("{} exists; choose another name with -o", path.string());
  }
  const fs::path draft = fmt::format("{}.{}.partial", path.string(), getpid());
  try {
    write(draft);
    if (rename(draft.c_str(), path.c_str()) != 0) throw SystemError("create", path);
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove_all(draft, ignored);
    throw;
  }
}

int export_trace(const Settings& settings) {
  if (settings.format != "npy" && settings.format != "source") {
    throw Error("there is no format '{}'; choose npy or source", settings.format);
  }
  model::Trace trace(choose_trace(settings.trace));
  model::LaunchReader reader(trace, settings.launch.find_process(trace), settings.types);
  const model::Launch launch = *reader.find(settings.launch.number());
  if (settings.format == "source") {
    const model::KernelCode code = launch.kernel->code();
    if (code.sources.empty())
      throw Error("the trace has {} as a binary only, without its source", launch.kernel->name());
    publish(settings.output, [&](const fs::path& file) {
      std::string text;
      for (const model::KernelCode::Source& source : code.sources) text += source.text;
      write_file(file, text);
    });
    return 0;
  }
  model::require_data(launch);
  publish(settings.output, [&](const fs::path& directory) {
    std::error_code error;
    if (!fs::create_directories(directory, error))
      throw SystemError("create", settings.output, error.value());
    exporting::write_npy(reader, launch, directory);
  });
  return 0;
}

}  // namespace

Verb export_verb() {
  const auto settings = std::make_shared<Settings>();
  Verb verb{"export",
            "Hand a launch's data or source to another tool",
            "gputap export solver.gputap --format npy --launch 37 -o launch37",
            {trace_option(settings->trace),
             {"--format", "FORMAT",
              "npy: a directory of NumPy arrays; source: the kernel's OpenCL source",
              &settings->format, true},
             {"-o,--output", "PATH", "What to make", &settings->output, true},
             type_option(settings->types)},
            [settings] { return export_trace(*settings); }};
  settings->launch.add_to(verb.options);
  return verb;
}

}  // namespace gputap::cli
