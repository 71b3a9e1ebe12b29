// The formats that hold calls, device work and markers.
#pragma once

#include "analysis/processes.h"

namespace gputap::exporting {

struct Request {
  analysis::TracePart part;
  std::vector<std::string> types;
  bool compresses = false;
};

// An empty path stands for standard output, where SQLite cannot go. They warn of an export that is
// too large for its usual viewer.
void write_perfetto(const Request& request, const std::filesystem::path& file);
void write_chrome(const Request& request, const std::filesystem::path& file);
void write_csv(const Request& request, const std::filesystem::path& file);
void write_sqlite(const Request& request, const std::filesystem::path& file);

}  // namespace gputap::exporting
