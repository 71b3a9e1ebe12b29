#include "apigen/generator/dialect.h"

#include <fmt/format.h>

namespace gputap::apigen {
namespace {

using Expressions = std::vector<std::string>;

std::string cpp_record(uint32_t type, const Expressions& words, const Expressions& blobs) {
  return fmt::format("  record({:#x}, {{{}}}, {{{}}});\n", type, fmt::join(words, ", "),
                     fmt::join(blobs, ", "));
}

std::string c_record(uint32_t type, const Expressions& words, const Expressions& blobs) {
  std::string code = "  {\n";
  const auto array = [&](const char* element, const std::string& name, const Expressions& values) {
    if (values.empty()) return std::string("0, 0");
    code += fmt::format("    const {} {}[] = {{{}}};\n", element, name, fmt::join(values, ", "));
    return fmt::format("{}, {}", name, values.size());
  };
  const std::string word_list = array("uint64_t", "gputap_words", words);
  const std::string blob_list = array("struct GputapBlob", "gputap_blobs", blobs);
  return code +
         fmt::format("    gputap_record({:#x}, {}, {});\n  }}\n", type, word_list, blob_list);
}

}  // namespace

const Dialect cpp_dialect{.word = "word",
                          .own_bytes = "own_bytes",
                          .bytes = "checked_bytes",
                          .text = "checked_text",
                          .pairs = "checked_pairs",
                          .no_blob = "BlobSource{}",
                          .site = "call_site(site_depth)",
                          .failure_site = "record_failure_site(site_depth)",
                          .record = cpp_record};

const Dialect c_dialect{.word = "GPUTAP_WORD",
                        .own_bytes = "GPUTAP_OWN_BYTES",
                        .bytes = "GPUTAP_BYTES",
                        .text = "GPUTAP_TEXT",
                        .pairs = "GPUTAP_PAIRS",
                        .no_blob = "gputap_bytes(0, 0)",
                        .site = "gputap_site(__builtin_dwarf_cfa())",
                        .failure_site = "gputap_failure_site(__builtin_dwarf_cfa())",
                        .record = c_record};

}  // namespace gputap::apigen
