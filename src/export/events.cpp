#include "export/events.h"

#include <unistd.h>

#include "export/exporter.h"
#include "support/error.h"
#include "support/progress.h"
#include "support/text.h"

namespace gputap::exporting {
namespace {

namespace fs = std::filesystem;

// Where the usual viewers give up. docs/export.md has the reasons.
constexpr uint64_t chrome_bytes = 256 << 20;
constexpr uint64_t perfetto_bytes = 512 << 20;
constexpr uint64_t spreadsheet_rows = 1'048'575;

int64_t first_ns_of(const analysis::TracePart& part) {
  int64_t first = 0;
  for (const trace::ProcessFiles& files : part.processes)
    first = std::min<int64_t>(first, files.start - part.trace.start_ns());
  return first;
}

Exported export_part(const analysis::TracePart& part, Exporter& exporter) {
  uint64_t calls = 0;  // Only a terminal shows progress.
  if (isatty(STDERR_FILENO) != 0) {
    for (const trace::ProcessFiles& files : part.processes)
      calls += trace::ProcessReader(files).call_count();
  }
  Progress progress("exporting", calls, count_text(calls, "call"));
  Exported totals;
  const auto play = [&](model::Playback& playback) {
    export_process(playback, part.filter, exporter, totals,
                   [&] { progress.update(std::min(totals.calls_read, calls)); });
    return totals.events != 0;
  };
  part.play_each(play, [&](std::string_view text) { progress.notify(text); });
  exporter.finish();
  return totals;
}

void advise(const Exported& totals, const std::string& problem, std::string_view other_way) {
  notify(fmt::format(
      "{}; {}, or export a part with --kernel, --range, --ranks or --time ({:.3f}s-{:.3f}s is all)",
      problem, other_way, totals.first_ns / 1e9, totals.last_ns / 1e9 + 0.0005));
}

}  // namespace

void write_perfetto(const Request& request, const fs::path& file) {
  OutputStream out(file, request.compresses);
  const Exported totals =
      export_part(request.part, *perfetto_exporter(out, first_ns_of(request.part)));
  if (out.size() <= perfetto_bytes) return;
  advise(totals,
         fmt::format("the export is {}, and Perfetto in a browser takes about {}",
                     size_text(out.size()), size_text(perfetto_bytes)),
         "open the trace with 'gputap view'");
}

void write_chrome(const Request& request, const fs::path& file) {
  OutputStream out(file, request.compresses);
  const Exported totals =
      export_part(request.part, *chrome_exporter(out, first_ns_of(request.part)));
  if (out.size() <= chrome_bytes) return;
  // Perfetto's format takes under half the bytes.
  advise(totals,
         fmt::format("the export is {} of JSON, and Chrome's viewers take about {}",
                     size_text(out.size()), size_text(chrome_bytes)),
         out.size() / 2 <= perfetto_bytes ? "use --format perfetto or 'gputap view'"
                                          : "open the trace with 'gputap view'");
}

void write_csv(const Request& request, const fs::path& file) {
  OutputStream out(file, request.compresses);
  const Exported totals = export_part(request.part, *csv_exporter(out));
  if (totals.events <= spreadsheet_rows) return;
  advise(totals,
         fmt::format("the export has {} rows, and spreadsheets take {}", count_text(totals.events),
                     count_text(spreadsheet_rows)),
         "use --format sqlite");
}

void write_sqlite(const Request& request, const fs::path& file) {
  export_part(request.part, *sqlite_exporter(request.part.trace, file, request.types));
}

}  // namespace gputap::exporting
