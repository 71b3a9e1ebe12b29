#include "cli/export_events.h"

#include <unistd.h>

#include "export/exporter.h"
#include "support/error.h"
#include "support/progress.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

namespace fs = std::filesystem;
using exporting::OutputStream;
using exporting::Totals;

// Where the usual viewers give up. docs/export.md has the reasons.
constexpr uint64_t chrome_bytes = 256 << 20;
constexpr uint64_t perfetto_bytes = 512 << 20;
constexpr uint64_t spreadsheet_rows = 1'048'575;

// The part of a trace that a request chooses.
class Part {
 public:
  Part(model::Trace& trace, const ExportRequest& request)
      : trace_(trace),
        filter_(request.selection.filter()),
        processes_(request.selection.processes(trace)) {}

  int64_t first_ns() const {
    int64_t first = 0;
    for (const trace::ProcessFiles& files : processes_)
      first = std::min<int64_t>(first, files.start - trace_.start_ns());
    return first;
  }

  Totals export_to(exporting::Exporter& exporter) {
    Totals totals;
    const uint64_t calls = isatty(STDERR_FILENO) != 0 ? count_calls() : 0;
    Progress progress("exporting", calls, count_text(calls, "call"));
    const auto play = [&](model::Playback& playback) {
      exporting::export_process(playback, filter_, exporter, totals,
                                [&] { progress.update(std::min(totals.calls_read, calls)); });
    };
    play_each(trace_, processes_, play, [&](std::string_view text) { progress.notify(text); });
    exporter.finish();
    if (totals.events == 0)
      progress.notify(processes_.empty() ? "the trace holds no calls"
                                         : "no call or launch matches");
    return totals;
  }

 private:
  uint64_t count_calls() const {
    uint64_t calls = 0;
    for (const trace::ProcessFiles& files : processes_)
      calls += trace::ProcessReader(files).call_count();
    return calls;
  }

  model::Trace& trace_;
  analysis::Filter filter_;
  std::vector<trace::ProcessFiles> processes_;
};

bool wants_gzip(const ExportRequest& request) { return request.output.ends_with(".gz"); }

void advise(const Totals& totals, const std::string& problem, std::string_view other_way) {
  notify(fmt::format(
      "{}; {}, or export a part with --kernel, --range, --ranks or --time ({:.3f}s-{:.3f}s is all)",
      problem, other_way, totals.first_ns / 1e9, totals.last_ns / 1e9 + 0.0005));
}

}  // namespace

void write_perfetto(model::Trace& trace, const ExportRequest& request, const fs::path& file) {
  Part part(trace, request);
  OutputStream out(file, wants_gzip(request));
  const Totals totals = part.export_to(*exporting::perfetto_exporter(out, part.first_ns()));
  if (out.size() <= perfetto_bytes) return;
  advise(totals,
         fmt::format("the export is {}, and Perfetto in a browser takes about {}",
                     size_text(out.size()), size_text(perfetto_bytes)),
         "open the trace with 'gputap view'");
}

void write_chrome(model::Trace& trace, const ExportRequest& request, const fs::path& file) {
  Part part(trace, request);
  OutputStream out(file, wants_gzip(request));
  const Totals totals = part.export_to(*exporting::chrome_exporter(out, part.first_ns()));
  if (out.size() <= chrome_bytes) return;
  // Perfetto's format takes under half the bytes.
  advise(totals,
         fmt::format("the export is {} of JSON, and Chrome's viewers take about {}",
                     size_text(out.size()), size_text(chrome_bytes)),
         out.size() / 2 <= perfetto_bytes ? "use --format perfetto or 'gputap view'"
                                          : "open the trace with 'gputap view'");
}

void write_csv(model::Trace& trace, const ExportRequest& request, const fs::path& file) {
  Part part(trace, request);
  OutputStream out(file, wants_gzip(request));
  const Totals totals = part.export_to(*exporting::csv_exporter(out));
  if (totals.events <= spreadsheet_rows) return;
  advise(totals,
         fmt::format("the export has {} rows, and spreadsheets take {}", count_text(totals.events),
                     count_text(spreadsheet_rows)),
         "use --format sqlite");
}

void write_sqlite(model::Trace& trace, const ExportRequest& request, const fs::path& file) {
  Part part(trace, request);
  part.export_to(*exporting::sqlite_exporter(trace, file, request.types));
}

}  // namespace gputap::cli
