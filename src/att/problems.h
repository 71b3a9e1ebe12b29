// What a dispatch's results lack, in the words that the terminal and the web view both use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace gputap::att {

// A list of sentences in a ui_output_* folder, for what its other files cannot show.
inline constexpr std::string_view problems_file = "problems.json";

// `executed` includes `unmatched`.
std::optional<std::string> instruction_problem(std::string_view dispatch, uint64_t executed,
                                               uint64_t unmatched);

}  // namespace gputap::att
