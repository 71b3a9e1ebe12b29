#pragma once

#include "att/conversion.h"
#include "cli/verb.h"

namespace gputap::cli {

// How raw thread traces are decoded.
struct AttOptions {
  std::vector<std::string> load_bases;
  std::vector<std::string> source_maps;
  std::string decoder;

  Option load_base_option();
  att::LoadBases parse_load_bases() const;

  void add_to(std::vector<Option>& options);
  att::ConversionOptions parse() const;
  // Where AMD's decoder may be. Empty for the built-in one.
  std::vector<std::filesystem::path> plugins() const;
};

}  // namespace gputap::cli
