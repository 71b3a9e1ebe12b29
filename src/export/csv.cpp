#include <fmt/compile.h>

#include "export/rows.h"
#include "support/json_writer.h"

namespace gputap::exporting {
namespace {

// Spreadsheets run text that starts with one of these, also after white space. An apostrophe in
// front stops that, so text that starts with one gets another, and the first can always come off.
bool needs_apostrophe(std::string_view text) {
  return !text.empty() && (static_cast<unsigned char>(text[0]) <= ' ' ||
                           std::string_view("=+-@'").find(text[0]) != std::string_view::npos);
}

bool needs_quotes(unsigned char c) { return c < ' ' || c == ',' || c == '"' || c == ';'; }

class CsvExporter final : public RowExporter {
 public:
  explicit CsvExporter(OutputStream& stream) : stream_(stream), out_(stream.buffer()) {
    for (const std::string_view name : column_names) out_.append(name) += ',';
    out_.back() = '\n';
  }

  void finish() override { stream_.close(); }

 private:
  [[gnu::flatten]] void add(RowType /*type*/, const Row& row) override {
    for (const Cell& cell : row) {
      std::visit([&](const auto& value) { write(value); }, cell);
      out_ += ',';
    }
    out_.back() = '\n';
    stream_.drain();
  }

  void write(std::monostate /*empty*/) {}

  template <typename Number>
  void write(Number number) {
    std::array<char, 32> text;
    out_.append(text.data(), fmt::format_to(text.data(), FMT_COMPILE("{}"), number) - text.data());
  }

  void write(std::string_view text) {
    text = valid_utf8(text, storage_);
    const bool quoted = std::ranges::any_of(text, needs_quotes);
    if (quoted) out_ += '"';
    if (needs_apostrophe(text)) out_ += '\'';
    for (size_t quote = 0; (quote = text.find('"')) != std::string_view::npos;) {
      out_.append(text.substr(0, quote + 1)) += '"';
      text.remove_prefix(quote + 1);
    }
    out_ += text;
    if (quoted) out_ += '"';
  }

  OutputStream& stream_;
  std::string& out_;
  std::string storage_;
};

}  // namespace

std::unique_ptr<Exporter> csv_exporter(OutputStream& out) {
  return std::make_unique<CsvExporter>(out);
}

}  // namespace gputap::exporting
