// Values for formats that have numbers and text, and no structure.
#pragma once

#include <variant>

#include "model/value_text.h"

namespace gputap::exporting {

// A double is finite; NaN and infinities are text.
using Cell = std::variant<std::monostate, int64_t, uint64_t, double, std::string_view>;

// Numbers and strings as they are, and the rest as `show` prints it. A cell holds until the next.
class CellReader : private model::TextSink {
 public:
  explicit CellReader(const model::Playback& playback)
      : TextSink(text_), playback_(playback), values_(playback, *this) {}

  const Cell& call_argument(const model::Call& call, int index) {
    return read([&] { values_.call_argument(call, index); });
  }
  const Cell& kernel_argument(const model::DeviceWork& launch, size_t index) {
    const binary::Type& type = launch.kernel->parameters()[index].type;
    return read([&] { values_.kernel_argument(type, launch.argument(index)); });
  }
  // These two are empty for a call that has none.
  const Cell& result(const model::Call& call);
  const Cell& error(const model::Call& call);

 private:
  template <typename Write>
  const Cell& read(Write write) {
    text_.clear();
    cell_ = {};
    write();
    if (!text_.empty()) cell_ = text_;
    return cell_;
  }

  void integer(int64_t value) override;
  void unsigned_integer(uint64_t value) override;
  void real(float value) override;
  void real(double value) override;
  void string(std::string_view text, bool cut) override;

  const model::Playback& playback_;
  model::Values values_;
  std::string text_;
  Cell cell_;
};

// The kernel's, or the kind of transfer.
std::string_view name_of(const model::DeviceWork& work);

}  // namespace gputap::exporting
