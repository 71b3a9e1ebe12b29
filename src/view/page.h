// The one page, with its style and script from web/ inside it.
#pragma once

#include <string>

namespace gputap::view {

// 128 random bits, in hex.
std::string random_token();

// `answers` is a JSON object of what the page would ask, for one that has no server.
std::string page_html(std::string_view answers = "null");

}  // namespace gputap::view
