#include "export/cell.h"

#include <fmt/format.h>

#include <cmath>

#include "support/text.h"

namespace gputap::exporting {

const Cell& CellReader::result(const model::Call& call) {
  return read([&] {
    if (call.returned && call.function->result_type != apigen::none) values_.result(call);
  });
}

const Cell& CellReader::error(const model::Call& call) {
  return read([&] {
    if (call.failed) text_ = model::error_text(playback_, call);
  });
}

void CellReader::integer(int64_t value) {
  is_nested() ? TextSink::integer(value) : void(cell_ = value);
}

void CellReader::unsigned_integer(uint64_t value) {
  is_nested() ? TextSink::unsigned_integer(value) : void(cell_ = value);
}

// By way of its digits, so that 0.1f does not become 0.10000000149.
void CellReader::real(float value) {
  if (is_nested() || !std::isfinite(value)) return TextSink::real(value);
  cell_ = *parse_number<double>(fmt::to_string(value));
}

void CellReader::real(double value) {
  is_nested() || !std::isfinite(value) ? TextSink::real(value) : void(cell_ = value);
}

void CellReader::string(std::string_view text, bool cut) {
  if (is_nested()) return TextSink::string(text, cut);
  cell_ = text_.append(text).append(cut ? "..." : "");
}

std::string_view name_of(const model::DeviceWork& work) {
  return work.kind == model::Work::kernel ? work.kernel->name() : apigen::work_name(work.kind);
}

}  // namespace gputap::exporting
