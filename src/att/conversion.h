#pragma once

#include <filesystem>
#include <vector>

#include "att/decode/decoder.h"
#include "att/inputs.h"
#include "att/output/profile_files.h"
#include "att/summary.h"

namespace gputap::att {

struct ConversionOptions {
  std::filesystem::path output;
  bool writes_csv = true;
  bool writes_json = true;
  bool prints_problems = true;
  LoadBases load_bases;
  std::vector<SourceMapping> source_mappings;
  Decoder decoder = decode_stream;
};

struct ConversionResult {
  std::vector<ProcessProfile> processes;
  std::vector<std::string> problems;  // What was lost on the way, as it is printed.
  size_t written_dispatches = 0;
  size_t failed_streams = 0;
};

inline constexpr std::string_view line_advice = "build with hipcc -gline-tables-only";

// Decodes each dispatch into rocprofv3's files, and tells the user what was lost on the way.
// Throws Error, before it writes anything, if the output already holds one of the results.
ConversionResult convert(const Inputs& inputs, const ConversionOptions& options);

}  // namespace gputap::att
