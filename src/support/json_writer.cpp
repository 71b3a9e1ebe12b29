#include "support/json_writer.h"

#include <fmt/compile.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <cmath>

#include "support/json.h"

namespace gputap {

struct JsonWriter::State {
  std::string& out;
  rapidjson::StringBuffer buffer{};
  rapidjson::Writer<rapidjson::StringBuffer> writer{buffer};

  // fmt gives a float the few digits that it needs; RapidJSON would widen it first.
  template <typename Real>
  void real(Real number) {
    std::array<char, 32> text{};
    const Real shown = std::isnan(number) ? std::fabs(number) : number;
    const size_t size = fmt::format_to(text.data(), FMT_COMPILE("{}"), shown) - text.data();
    std::isfinite(number) ? writer.RawValue(text.data(), size, rapidjson::kNumberType)
                          : writer.String(text.data(), size);
  }
};

JsonWriter::JsonWriter(std::string& out) : state_(new State{out}) {}
JsonWriter::~JsonWriter() = default;

void JsonWriter::begin_object() { state_->writer.StartObject(); }
void JsonWriter::end_object() { state_->writer.EndObject(); }
void JsonWriter::begin_array() { state_->writer.StartArray(); }
void JsonWriter::end_array() { state_->writer.EndArray(); }
void JsonWriter::null() { state_->writer.Null(); }
void JsonWriter::boolean(bool flag) { state_->writer.Bool(flag); }
void JsonWriter::value(int64_t number) { state_->writer.Int64(number); }
void JsonWriter::value(uint64_t number) { state_->writer.Uint64(number); }
void JsonWriter::value(float number) { state_->real(number); }
void JsonWriter::value(double number) { state_->real(number); }

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  return *this;
}

// RapidJSON passes bytes that are not UTF-8 through, so all but ASCII goes by way of to_text.
void JsonWriter::value(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) {
    state_->writer.String(text.empty() ? "" : text.data(), text.size());
    return;
  }
  const std::string quoted = to_text(nlohmann::json(text));
  state_->writer.RawValue(quoted.data(), quoted.size(), rapidjson::kStringType);
}

void JsonWriter::end_line() {
  state_->out.append(state_->buffer.GetString(), state_->buffer.GetSize()) += '\n';
  state_->buffer.Clear();
  state_->writer.Reset(state_->buffer);
}

}  // namespace gputap
