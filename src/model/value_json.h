#pragma once

#include "model/values.h"
#include "support/json_writer.h"

namespace gputap::model {

// Scalars are numbers, as named constants are by default; ids, addresses and raw bytes are strings.
class JsonSink final : public ValueSink {
 public:
  enum class Constants { by_number, by_name };
  explicit JsonSink(JsonWriter& json, Constants constants = Constants::by_number)
      : json_(json), constants_(constants) {}

  void integer(int64_t value) override { json_.value(value); }
  void unsigned_integer(uint64_t value) override { json_.value(value); }
  void real(float value) override { json_.value(value); }
  void real(double value) override { json_.value(value); }
  void symbol(std::string_view text) override { json_.value(text); }
  void string(std::string_view text, bool /*cut*/) override { json_.value(text); }
  void null() override { json_.null(); }
  void unknown() override { json_.null(); }
  void field(std::string_view name) override { json_.key(name); }

  void constant(std::string_view name, int64_t value) override {
    if (constants_ == Constants::by_name) return json_.value(name);
    if (depth_ == 0) constant_name_ = name;
    json_.value(value);
  }
  size_t begin_list(size_t count) override {
    ++depth_;
    json_.begin_array();
    return count;
  }
  void end_list(bool /*cut*/) override {
    --depth_;
    json_.end_array();
  }
  void begin_struct() override {
    ++depth_;
    json_.begin_object();
  }
  void end_struct() override {
    --depth_;
    json_.end_object();
  }

  // The name of the last value, if that was a named constant.
  std::string take_constant_name() { return std::exchange(constant_name_, {}); }

 private:
  JsonWriter& json_;
  Constants constants_;
  int depth_ = 0;
  std::string constant_name_;
};

}  // namespace gputap::model
