#include <memory>
#include <optional>

#include "cli/att_options.h"
#include "cli/print.h"
#include "cli/verb.h"
#include "present/att.h"
#include "support/error.h"
#include "support/output_path.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

namespace fs = std::filesystem;

struct Arguments {
  std::string directory;
  std::string output;
  std::string format = "csv,json";
  std::string top = "10";
  AttOptions decoding;
  bool json = false;
};

void choose_formats(att::ConversionOptions& options, std::string_view formats) {
  options.writes_csv = options.writes_json = false;
  bool has_other = formats.empty();
  for (const std::string_view format : split(formats, ',')) {
    (format == "csv"    ? options.writes_csv
     : format == "json" ? options.writes_json
                        : has_other) = true;
  }
  if (has_other) throw Error("--format {} is not csv, json or csv,json", formats);
}

int run(const Arguments& arguments) {
  att::ConversionOptions options = arguments.decoding.parse();
  options.output =
      arguments.output.empty() ? unused_name("att-results") : fs::path(arguments.output);
  choose_formats(options, arguments.format);
  const std::optional<uint64_t> top = parse_number<uint64_t>(arguments.top);
  if (!top) throw Error("--top {} is not a number of rows", arguments.top);

  const att::ConversionResult result = att::convert(att::find_inputs(arguments.directory), options);
  const att::Summary summary = att::summarize(result.processes);
  print(arguments.json ? to_text(present::att_json(summary, options.output)) + '\n'
                       : present::att_text(summary, *top));
  if (result.written_dispatches > 0) {
    notify(fmt::format("wrote {} to {}{}",
                       count_text(result.written_dispatches, "dispatch", "dispatches"),
                       options.output.string(),
                       arguments.decoding.plugins().empty() ? "" : ", with AMD's decoder"));
  }
  return result.failed_streams > 0 ? exit_error : 0;
}

}  // namespace

Verb att_verb() {
  const auto arguments = std::make_shared<Arguments>();
  Verb verb{
      "att",
      "Decode an AMD thread trace",
      "gputap att rocprof-output -o results",
      {{"DIR", "", "A folder with the .att streams and code objects of 'rocprofv3 --att'",
        &arguments->directory, true},
       {"-o,--output", "OUT", "The folder for the results (default: a new att-results)",
        &arguments->output},
       {"--format", "csv|json|csv,json", "The files to write; by default both", &arguments->format},
       {"--top", "N", "Rows in each table (default: 10)", &arguments->top},
       {"--json", "", "Print every executed instruction as JSON", &arguments->json}},
      [arguments] { return run(*arguments); }};
  arguments->decoding.add_to(verb.options);
  return verb;
}

}  // namespace gputap::cli
