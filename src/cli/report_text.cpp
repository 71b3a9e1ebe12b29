#include "cli/report_text.h"

#include <fmt/format.h>

#include "cli/report_ranks.h"
#include "cli/report_time.h"
#include "cli/trace_argument.h"
#include "present/sentences.h"
#include "present/table.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

using namespace analysis;
using Row = std::vector<std::string>;

std::string percent(double part, double whole) {
  return whole > 0 ? fmt::format("{:.1f}%", 100 * part / whole) : "-";
}

std::string unless_zero(uint64_t count) { return count != 0 ? count_text(count) : ""; }

std::string device_time(const DeviceLoad& load) {
  return load.device_ns != 0 ? duration_text(load.device_ns) : "-";
}

class Printer {
 public:
  Printer(const Report& report, bool all) : report_(report), all_(all) {}

  void print() {
    if (report_.manifest)
      fmt::print("{}\n", present::bold(name(shell_text(report_.manifest->command), 200)));
    fmt::print("{}\n", present::report_headline(report_));
    const std::vector<std::string> problems = present::report_problems(report_);
    if (!problems.empty()) fmt::print("\n");
    for (const std::string& line : problems) fmt::print("{}\n", present::alarming(line));
    print_findings(report_);
    report_.kernels_by_range.empty() ? kernels() : kernels_by_range();
    if (report_.graphs.launches != 0) {
      fmt::print("\n{} took {}; a graph's kernels have no times of their own.\n",
                 count_text(report_.graphs.launches, "graph launch", "graph launches"),
                 device_time(report_.graphs));
    }
    ranges();
    transfers();
    devices();
    print_idle_causes(report_);
    section(report_.builds, {"Builds", ">Count", ">Total", "First", "Site"},
            [](const Place& place, const PlaceTotals& totals) {
              return Row{printable(place.function), count_text(totals.count),
                         duration_text(totals.total_ns), totals.first, place.site};
            });
    section(report_.calls, {"Calls", ">Count", ">Total", ">Mean", ">Errors"},
            [](const std::string& function, const CallTotals& totals) {
              return Row{printable(function), count_text(totals.count),
                         duration_text(totals.total_ns),
                         duration_text(totals.total_ns / totals.count), unless_zero(totals.errors)};
            });
    section(report_.failures, {"Failed calls", ">Count", "Error", "Site"},
            [](const Place& place, const PlaceTotals& totals) {
              return Row{printable(place.function), count_text(totals.count), place.detail,
                         place.site};
            });
    section(report_.unreleased, {"Never released", ">Count", ">Size", "Made by", "Site"},
            [](const Place& place, const PlaceTotals& totals) {
              return Row{printable(totals.first) + (totals.count > 1 ? ", ..." : ""),
                         count_text(totals.count), totals.bytes != 0 ? size_text(totals.bytes) : "",
                         printable(place.function), place.site};
            });
    print_ranks(report_);
    processes();
    print_host_use(report_, all_);
  }

 private:
  std::string name(const std::string& text, size_t width = 60) const {
    return all_ ? printable(text) : shortened(printable(text), width);
  }

  template <typename Rows, typename MakeRow>
  void section(const Rows& rows, Row headings, MakeRow make_row) const {
    constexpr size_t usual_rows = 12;
    if (rows.empty()) return;
    const size_t shown = all_ || rows.size() <= usual_rows + 1 ? rows.size() : usual_rows;
    present::Table table(std::move(headings));
    for (size_t i = 0; i < shown; ++i) table.add(make_row(rows[i].first, rows[i].second));
    fmt::print("\n");
    fmt::print("{}", table.text());
    if (shown < rows.size())
      fmt::print("... and {} more (--all)\n", count_text(rows.size() - shown));
  }

  void kernels() const {
    const uint64_t total = kernel_time(report_);
    const bool remarks = std::ranges::any_of(report_.kernels, [](const auto& row) {
      return row.second.launches != row.second.device_ns.count();
    });
    section(report_.kernels,
            {"Kernels", ">Launches", ">Total", ">Median", ">p99", ">Share",
             remarks ? "Without times" : ""},
            [&](const std::string& kernel, const KernelTotals& totals) {
              const Distribution& times = totals.device_ns;
              const auto time = [&](uint64_t ns) {
                return times.count() != 0 ? duration_text(ns) : "-";
              };
              std::string untimed = unless_zero(totals.launches - times.count());
              if (totals.failed != 0)
                untimed += fmt::format(" ({} failed)", count_text(totals.failed));
              return Row{name(kernel),
                         count_text(totals.launches),
                         time(times.total()),
                         time(times.quantile(0.5)),
                         time(times.quantile(0.99)),
                         percent(times.total(), total),
                         untimed};
            });
  }

  void kernels_by_range() const {
    constexpr size_t usual_groups = 8;
    const auto& groups = report_.kernels_by_range;
    const size_t shown = all_ ? groups.size() : std::min(groups.size(), usual_groups);
    const uint64_t total = kernel_time(report_);
    for (const auto& [path, kernels] : std::span(groups).first(shown)) {
      section(kernels,
              {path.empty() ? "Kernels outside any range" : "Kernels in " + name(path), ">Launches",
               ">Total", ">Share"},
              [&](const std::string& kernel, const DeviceLoad& load) {
                return Row{name(kernel), count_text(load.launches), device_time(load),
                           percent(load.device_ns, total)};
              });
    }
    if (shown < groups.size())
      fmt::print("\n... and {} (--all)\n", count_text(groups.size() - shown, "more range"));
  }

  void ranges() const {
    const bool remarks = sum(report_.ranges, &RangeTotals::unfinished) != 0;
    section(report_.ranges,
            {"Ranges", ">Count", ">Host time", ">Launches", ">Device time",
             remarks ? ">Never closed" : ""},
            [&](const std::string& path, const RangeTotals& totals) {
              return Row{name(path),
                         count_text(totals.count),
                         duration_text(totals.host_ns),
                         count_text(totals.load.launches),
                         device_time(totals.load),
                         unless_zero(totals.unfinished)};
            });
  }

  void transfers() const {
    section(report_.transfers, {"Transfers", ">Count", ">Size", ">Total", ">Bandwidth"},
            [](model::Work kind, const TransferTotals& totals) {
              // A map need not copy anything, so its bytes say nothing of a link's speed.
              const bool has_rate =
                  totals.device_ns > 0 && totals.timed_bytes > 0 && kind != model::Work::map;
              return Row{
                  present::transfer_name(kind), count_text(totals.count),
                  totals.bytes != 0 ? size_text(totals.bytes) : "-",
                  device_time({0, totals.device_ns}),
                  has_rate ? fmt::format("{:.2f} GB/s", 1.0 * totals.timed_bytes / totals.device_ns)
                           : "-"};
            });
  }

  void devices() const {
    section(report_.devices, {"Devices", ">Busy", ">Idle", ">Use"},
            [&](const std::string& device, const DeviceTime& time) {
              return Row{name(device), duration_text(time.busy_ns), duration_text(time.idle_ns()),
                         percent(time.busy_ns, time.busy_ns + time.idle_ns())};
            });
  }

  void processes() const {
    analysis::TotalsBy<std::string, const ProcessReport*> rows;
    for (const ProcessReport& process : report_.processes)
      rows.emplace_back(process_name(process.info), &process);
    section(rows, {"Processes", ">Calls", ">Peak device memory"},
            [](const std::string& process, const ProcessReport* totals) {
              return Row{process, count_text(totals->calls), size_text(totals->peak_device_bytes)};
            });
  }

  const Report& report_;
  bool all_;
};

}  // namespace

void print_report(const Report& report, bool all) { Printer(report, all).print(); }

}  // namespace gputap::cli
