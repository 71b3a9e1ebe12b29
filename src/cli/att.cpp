#include <charconv>
#include <cstdlib>
#include <memory>
#include <optional>

#include "att/conversion.h"
#include "att/decode/plugin.h"
#include "cli/output_path.h"
#include "cli/verb.h"
#include "support/error.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

namespace fs = std::filesystem;

struct Arguments {
  std::string directory;
  std::string output;
  std::string format = "csv,json";
  std::string decoder;
  std::string top = "10";
  std::vector<std::string> load_bases;
  std::vector<std::string> source_maps;
  bool json = false;
};

std::optional<uint64_t> parse_address(std::string_view text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  const char* end = text.data() + text.size();
  uint64_t value = 0;
  const auto result = std::from_chars(text.data() + (is_hex ? 2 : 0), end, value, is_hex ? 16 : 10);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

void add_load_base(att::LoadBases& bases, std::string_view text) {
  const size_t cut = text.find('=');
  const std::optional<uint64_t> id = parse_number<uint64_t>(text.substr(0, cut));
  const std::optional<uint64_t> address = parse_address(text.substr(cut + 1));
  if (cut == std::string_view::npos || !id || *id == 0 || !address) {
    throw Error("--load-base {} is not ID=ADDRESS, as in 1=0x7f0000200000", text);
  }
  if (!bases.emplace(*id, *address).second) throw Error("--load-base names {} twice", *id);
}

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

std::vector<fs::path> plugin_files(const std::string& named) {
  if (!named.empty()) return {named};
  const char* directories = std::getenv("ROCPROF_ATT_LIBRARY_PATH");
  return att::plugin_candidates(directories != nullptr ? directories : "");
}

int run(const Arguments& arguments) {
  att::ConversionOptions options;
  options.output =
      arguments.output.empty() ? unused_name("att-results") : fs::path(arguments.output);
  choose_formats(options, arguments.format);
  for (const std::string& text : arguments.load_bases) add_load_base(options.load_bases, text);
  for (const std::string& text : arguments.source_maps) {
    options.source_mappings.push_back(att::parse_source_mapping(text));
  }
  const std::optional<uint64_t> top = parse_number<uint64_t>(arguments.top);
  if (!top) throw Error("--top {} is not a number of rows", arguments.top);
  const std::vector<fs::path> plugins = plugin_files(arguments.decoder);
  if (!plugins.empty()) options.decoder = att::load_plugin(plugins);

  const att::ConversionResult result = att::convert(att::find_inputs(arguments.directory), options);
  fmt::print("{}", arguments.json ? att::summary_json(result.processes, options.output)
                                  : att::summary_text(result.processes, *top));
  std::fflush(stdout);
  if (result.written_dispatches > 0) {
    notify(fmt::format("wrote {} to {}{}",
                       count_text(result.written_dispatches, "dispatch", "dispatches"),
                       options.output.string(), plugins.empty() ? "" : ", with AMD's decoder"));
  }
  return result.failed_streams > 0 ? exit_error : 0;
}

}  // namespace

Verb att_verb() {
  const auto arguments = std::make_shared<Arguments>();
  return {
      "att",
      "Decode an AMD thread trace",
      "gputap att rocprof-output -o results",
      {{"DIR", "", "A folder with the .att streams and code objects of 'rocprofv3 --att'",
        &arguments->directory, true},
       {"-o,--output", "OUT", "The folder for the results (default: a new att-results)",
        &arguments->output},
       {"--format", "csv|json|csv,json", "The files to write; by default both", &arguments->format},
       {"--load-base", "ID=ADDRESS", "Where a code object was loaded, if the streams do not say",
        &arguments->load_bases},
       {"--source-map", "OLD=NEW", "Look for the sources of folder OLD in folder NEW",
        &arguments->source_maps},
       {"--decoder", "FILE", "Use AMD's decoder library, not the built-in decoder",
        &arguments->decoder},
       {"--top", "N", "Rows in each table (default: 10)", &arguments->top},
       {"--json", "", "Print every executed instruction as JSON", &arguments->json}},
      [arguments] { return run(*arguments); }};
}

}  // namespace gputap::cli
