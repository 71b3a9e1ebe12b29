#pragma once

#include <rapidjson/document.h>

#include <filesystem>
#include <span>

namespace gputap::view {

using JsonValue = rapidjson::Value;

// These give nothing, or 0, for what is missing or of another type: rocprofv3 writes null for an
// empty list.
const JsonValue& member(const JsonValue& object, std::string_view key);
std::span<const JsonValue> items(const JsonValue& list);
const JsonValue& item(const JsonValue& list, size_t index);
std::string_view text(const JsonValue& value);
int64_t number(const JsonValue& value);

// A ui_output_* folder. Only plain files directly in it are read, whatever their names in it say.
class WaveFolder {
 public:
  static constexpr std::string_view index_name = "filenames.json";

  explicit WaveFolder(std::filesystem::path path) : path_(std::move(path)) {}

  // Empty if there is no such file.
  std::string read(std::string_view name) const;
  // Null if there is no such file. Throws Error if it is not JSON.
  rapidjson::Document parse(std::string_view name) const;

 private:
  std::filesystem::path path_;
};

}  // namespace gputap::view
