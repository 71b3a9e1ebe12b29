// What a dispatch's results lack, in the words that the terminal and the web view both use.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace gputap::att {

// A list of sentences in a ui_output_* folder, for what its other files cannot show.
inline constexpr std::string_view problems_file = "problems.json";

// Writes nothing if there are none.
void write_problems(const std::vector<std::string>& problems, const std::filesystem::path& folder);

// `executed` includes `unmatched`.
std::optional<std::string> instruction_problem(std::string_view dispatch, uint64_t executed,
                                               uint64_t unmatched);
std::optional<std::string> source_problem(const std::set<std::string>& missing);

}  // namespace gputap::att
