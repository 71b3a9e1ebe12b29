// The formats that hold calls, device work and markers.
#pragma once

#include "cli/export_request.h"

namespace gputap::cli {

// An empty path stands for standard output, where SQLite cannot go.
void write_perfetto(model::Trace& trace, const ExportRequest& request,
                    const std::filesystem::path& file);
void write_chrome(model::Trace& trace, const ExportRequest& request,
                  const std::filesystem::path& file);
void write_csv(model::Trace& trace, const ExportRequest& request,
               const std::filesystem::path& file);
void write_sqlite(model::Trace& trace, const ExportRequest& request,
                  const std::filesystem::path& file);

}  // namespace gputap::cli
