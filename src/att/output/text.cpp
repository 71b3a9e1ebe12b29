#include "att/output/text.h"

#include "support/csv.h"
#include "support/json.h"
#include "support/json_writer.h"

namespace gputap::att {

std::string valid_utf8(std::string_view text) {
  std::string storage;
  return std::string(gputap::valid_utf8(text, storage));
}

std::string json_string(std::string_view text) { return to_text(nlohmann::json(text)); }

std::string csv_string(std::string_view text) {
  std::string cell;
  append_csv_text(cell, text, Quotes::always);
  return cell;
}

}  // namespace gputap::att
