#include <fmt/compile.h>

#include "export/rows.h"
#include "support/csv.h"

namespace gputap::exporting {
namespace {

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

  void write(std::string_view text) { append_csv_text(out_, text); }

  OutputStream& stream_;
  std::string& out_;
};

}  // namespace

std::unique_ptr<Exporter> csv_exporter(OutputStream& out) {
  return std::make_unique<CsvExporter>(out);
}

}  // namespace gputap::exporting
