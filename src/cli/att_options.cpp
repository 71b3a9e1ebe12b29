#include "cli/att_options.h"

#include <cstdlib>

#include "att/decode/plugin.h"
#include "support/error.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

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

}  // namespace

Option AttOptions::load_base_option() {
  return {"--load-base", "ID=ADDRESS",
          "Where a code object was loaded, if a thread trace does not say", &load_bases};
}

att::LoadBases AttOptions::parse_load_bases() const {
  att::LoadBases bases;
  for (const std::string& text : load_bases) add_load_base(bases, text);
  return bases;
}

void AttOptions::add_to(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {load_base_option(),
       {"--source-map", "OLD=NEW", "Look for the sources of folder OLD in folder NEW",
        &source_maps},
       {"--decoder", "FILE", "Use AMD's decoder library, not the built-in decoder", &decoder}});
}

std::vector<std::filesystem::path> AttOptions::plugins() const {
  if (!decoder.empty()) return {decoder};
  const char* directories = std::getenv("ROCPROF_ATT_LIBRARY_PATH");
  return att::plugin_candidates(directories != nullptr ? directories : "");
}

att::ConversionOptions AttOptions::parse() const {
  att::ConversionOptions options;
  options.load_bases = parse_load_bases();
  for (const std::string& text : source_maps) {
    options.source_mappings.push_back(att::parse_source_mapping(text));
  }
  if (!plugins().empty()) options.decoder = att::load_plugin(plugins());
  return options;
}

}  // namespace gputap::cli
