// Options from a TOML file and from GPUTAP_* variables, by the same table that parses the flags.
#pragma once

#include "cli/verb.h"

namespace gputap::cli {

inline constexpr const char* from_command_line = "the command line";

// "capture-limit" for --capture-limit.
std::string key_of(const Option& option);

// Sets the options that the command line left out: from the file that the option "config" names,
// and over that from variables. Throws Error, with a suggestion, for a misspelt key or variable.
void apply_settings(std::vector<Option>& options);

// Flags that give the option its present value.
std::vector<std::string> flags_for(const Option& option);

// As a file that loads back the same, with each option's help and origin in comments.
void print_settings(const std::vector<Option>& options);
void print_settings_json(const std::vector<Option>& options);

}  // namespace gputap::cli
