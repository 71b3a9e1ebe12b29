#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string_view>

#include "model/instruction_profile.h"

// rocprofv3's files for an instruction profile, from whatever source. None replaces a file.
namespace gputap::att {

inline constexpr std::string_view format_version = "3.0.0";

// Sources that the debug information places below `from` now lie below `to`.
struct SourceMapping {
  std::filesystem::path from;
  std::filesystem::path to;
};

// Reads "OLD=NEW". Throws Error.
SourceMapping parse_source_mapping(std::string_view text);

void write_stats_csv(const model::InstructionProfile& profile, const std::filesystem::path& file);

// Rows are numbered in the profile's order, with a label before each function that has a symbol.
// Row 0 is the first label, or unused: wave files give it to instructions that were not found.
void write_code_json(const model::InstructionProfile& profile, const std::filesystem::path& folder);

// Copies the source files into the folder, and writes snapshots.json if there is one.
// Returns the source files that were not found.
std::set<std::string> write_snapshots(const model::InstructionProfile& profile,
                                      std::span<const SourceMapping> mappings,
                                      const std::filesystem::path& folder);
// The same for texts that are at hand, by path.
void write_snapshots(const std::map<std::string, std::string>& sources,
                     const std::filesystem::path& folder);

}  // namespace gputap::att
