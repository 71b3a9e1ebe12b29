#include <fmt/format.h>

#include <set>

#include "cli/report_output.h"
#include "cli/report_ranks.h"
#include "cli/report_time.h"
#include "cli/table.h"
#include "cli/trace_argument.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

using namespace analysis;
using Row = std::vector<std::string>;

std::string percent(double part, double whole) {
  return whole > 0 ? fmt::format("{:.1f}%", 100 * part / whole) : "-";
}

std::string unless_zero(uint64_t count) { return count != 0 ? count_text(count) : ""; }

uint64_t kernel_time(const Report& report) {
  return sum(report.kernels, [](const KernelTotals& kernel) { return kernel.device_ns.total(); });
}

std::string device_time(const DeviceLoad& load) {
  return load.device_ns != 0 ? duration_text(load.device_ns) : "-";
}

std::string transfer_name(model::Work kind) {
  switch (kind) {
    case model::Work::to_device: return "host to device";
    case model::Work::to_host: return "device to host";
    case model::Work::on_device: return "device to device";
    default: return std::string(apigen::work_name(kind));
  }
}

class Printer {
 public:
  Printer(const Report& report, bool all) : report_(report), all_(all) {}

  void print() {
    if (report_.manifest)
      fmt::print("{}\n", bold(name(shell_text(report_.manifest->command), 200), stdout));
    fmt::print("{}\n", report_headline(report_));
    const std::vector<std::string> problems = report_problems(report_);
    if (!problems.empty()) fmt::print("\n");
    for (const std::string& line : problems) fmt::print("{}\n", alarming(line, stdout));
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
    cli::Table table(std::move(headings));
    for (size_t i = 0; i < shown; ++i) table.add(make_row(rows[i].first, rows[i].second));
    fmt::print("\n");
    table.print(stdout);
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
                  transfer_name(kind), count_text(totals.count),
                  totals.bytes != 0 ? size_text(totals.bytes) : "-",
                  duration_text(totals.device_ns),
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
    analysis::Table<std::string, const ProcessReport*> rows;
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

std::string in_flight_line(const InFlight& item) {
  const std::string site = item.site.empty() ? "" : ", from " + item.site;
  if (item.launches == 0)
    return fmt::format("  in flight: {} on thread {}{}", printable(item.name), item.thread, site);
  const std::string more =
      item.launches > 1 ? fmt::format(" and {} more", count_text(item.launches - 1)) : "";
  return fmt::format("  in flight: kernel {}, launch #{}{}{}", shortened(printable(item.name), 100),
                     item.launch, more, site);
}

}  // namespace

std::string report_headline(const Report& report) {
  if (report.processes.empty())
    return "No calls were recorded: no process that could be traced called a GPU API.";
  std::string line = count_text(sum(report.calls, &CallTotals::count), "call");
  if (const uint64_t errors = sum(report.calls, &CallTotals::errors)) {
    line += fmt::format(" ({} failed)", count_text(errors));
  }
  line += ", " + count_text(sum(report.kernels, &KernelTotals::launches), "launch", "launches");
  if (const uint64_t time = kernel_time(report) + report.graphs.device_ns)
    line += fmt::format(" ({} on the device)", duration_text(time));
  line += ", " + count_text(sum(report.transfers, &TransferTotals::count), "transfer");
  if (const uint64_t ranges = sum(report.ranges, &RangeTotals::count))
    line += ", " + count_text(ranges, "range");
  if (report.marks != 0) line += ", " + count_text(report.marks, "mark");
  if (report.processes.size() > 1)
    line += ", " + count_text(report.processes.size(), "process", "processes");
  return line + ", in " + duration_text(report.span_ns);
}

std::vector<std::string> report_problems(const Report& report) {
  std::vector<std::string> lines;
  if (!report.manifest)
    lines.push_back(
        fmt::format("{} is damaged, so the command is not known", trace::manifest_name));
  if (report.is_disturbed())
    lines.emplace_back("times are disturbed: launches were held up to look at their data");
  if (const std::string scope = report.manifest ? scope_text(report.manifest->scope) : "";
      !scope.empty())
    lines.push_back(scope);
  std::set<std::string> said;
  for (const ProcessReport& process : report.processes) {
    std::ranges::move(problems(process.info, process.integrity), std::back_inserter(lines));
    std::ranges::transform(process.in_flight, std::back_inserter(lines), in_flight_line);
    for (const std::string& notice : process.notices) {
      if (said.insert(notice).second) lines.push_back(printable(notice));
    }
  }
  return lines;
}

void print_report(const Report& report, bool all) { Printer(report, all).print(); }

}  // namespace gputap::cli
