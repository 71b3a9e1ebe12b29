#pragma once

#include <string>
#include <string_view>

namespace gputap {

enum class Quotes { where_needed, always };

// A cell in UTF-8 of which no spreadsheet takes any part for a formula, even one that splits the
// line at semicolons.
void append_csv_text(std::string& out, std::string_view text, Quotes quotes = Quotes::where_needed);

}  // namespace gputap
