#include <fmt/format.h>

#include "cli/launch_argument.h"
#include "cli/output_path.h"
#include "cli/recording.h"
#include "cli/trace_argument.h"
#include "export/npy.h"
#include "export/stacks.h"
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

int export_launch(const Settings& settings) {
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

int export_stacks(const Settings& settings) {
  const model::Trace trace(choose_trace(settings.trace));
  const auto make =
      settings.format == "folded" ? exporting::folded_stacks : exporting::pprof_profile;
  publish(settings.output, [&](const fs::path& file) { write_file(file, make(trace)); });
  return 0;
}

int export_trace(const Settings& settings) {
  if (settings.format == "npy" || settings.format == "source") return export_launch(settings);
  if (settings.format == "folded" || settings.format == "pprof") return export_stacks(settings);
  throw Error("there is no format '{}'; choose npy, source, folded or pprof", settings.format);
}

}  // namespace

Verb export_verb() {
  const auto settings = std::make_shared<Settings>();
  Verb verb{"export",
            "Hand a launch's data or source, or CPU samples, to another tool",
            "gputap export solver.gputap --format npy --launch 37 -o launch37",
            {trace_option(settings->trace),
             {"--format", "FORMAT",
              "npy: a directory of NumPy arrays; source: the kernel's OpenCL source; folded or "
              "pprof: stacks for a flame graph",
              &settings->format, true},
             {"-o,--output", "PATH", "What to make", &settings->output, true},
             type_option(settings->types)},
            [settings] { return export_trace(*settings); }};
  settings->launch.add_to(verb.options);
  return verb;
}

}  // namespace gputap::cli
