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

std::string_view CellReader::queue(const model::DeviceWork& work) {
  if (work.queue == 0) return "default stream";
  read([&] { values_.handle(work.queue); });
  return text_;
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

std::string_view site_of(model::Playback& playback, const model::Call& call) {
  if (call.site == 0) return {};
  return playback.catalog().sites.find(call.site).text;
}

std::string device_of(model::Playback& playback, const model::DeviceWork& work) {
  const auto& devices = playback.catalog().devices;
  const auto found = devices.find(work.device);
  if (!work.ended || found == devices.end()) return {};
  // A node's devices often have the same name.
  const auto is_alike = [&](const auto& device) { return device.second == found->second; };
  if (std::ranges::count_if(devices, is_alike) == 1) return found->second;
  return fmt::format("{} #{}", found->second, 1 + std::count_if(devices.begin(), found, is_alike));
}

std::string_view name_of(const model::DeviceWork& work) {
  return work.kind == model::Work::kernel ? work.kernel->name() : apigen::work_name(work.kind);
}

}  // namespace gputap::exporting
