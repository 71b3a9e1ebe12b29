#include "cli/report_time.h"

#include <fmt/core.h>

#include "cli/trace_argument.h"
#include "present/sentences.h"
#include "present/table.h"
#include "support/text.h"

namespace gputap::cli {

using namespace analysis;

void print_findings(const Report& report) {
  if (!report.findings.empty()) fmt::print("\n{}\n", present::bold("Findings"));
  for (const Finding& finding : report.findings) {
    fmt::print("{:>8}  {}\n", duration_text(finding.cost.ns), present::finding_text(finding));
    for (const auto& [function, ns] : finding.host_functions)
      fmt::print("{:10}{:>8}  {}\n", "", duration_text(ns), shortened(printable(function), 80));
    fmt::print("{:10}{}\n", "", finding.advice);
  }
}

void print_idle_causes(const Report& report) {
  for (const auto& [device, time] : report.devices) {
    if (time.idle_ns() == 0) continue;
    std::multimap<int64_t, Cause, std::greater<>> order;
    for (size_t i = 0; i < idle_cause_count; ++i)
      order.emplace(time.idle_by_cause[i], static_cast<Cause>(i));
    present::Table table({report.devices.size() == 1
                              ? "Idle because of"
                              : shortened(printable(device), 40) + " idle because of",
                          ">Time", ">Share"});
    for (const auto& [ns, cause] : order) {
      if (ns != 0)
        table.add({std::string(cause_name(cause)), duration_text(ns),
                   fmt::format("{:.1f}%", 100.0 * ns / time.idle_ns())});
    }
    fmt::print("\n");
    fmt::print("{}", table.text());
  }
  if (report.own_share != 0 && !report.is_disturbed())
    fmt::print("\nTracing itself took an estimated {}, {:.1f}% of the run.\n",
               duration_text(report.own_ns), 100 * report.own_share);
}

void print_host_use(const Report& report, bool all) {
  constexpr size_t usual_rows = 12;
  std::multimap<int64_t, const ProcessReport*, std::greater<>> order;
  for (const ProcessReport& process : report.processes) {
    if (!process.usage.empty()) order.emplace(process.usage.back().cpu_ns, &process);
  }
  if (order.empty()) return;
  present::Table table({"Host use", ">CPU time", ">Cores", ">Peak memory"});
  size_t shown = 0;
  for (const auto& [cpu_ns, process] : order) {
    if (!all && shown++ == usual_rows) break;
    const trace::Usage& first = process->usage.front();
    const int64_t elapsed = process->usage.back().ns - first.ns;
    table.add(
        {process_name(process->info), duration_text(cpu_ns),
         elapsed > 0 ? fmt::format("{:.1f}", 1.0 * (cpu_ns - first.cpu_ns) / elapsed) : "-",
         size_text(
             std::ranges::max(process->usage, {}, &trace::Usage::memory_bytes).memory_bytes)});
  }
  fmt::print("\n");
  fmt::print("{}", table.text());
  if (shown > usual_rows)
    fmt::print("... and {} more (--all)\n", count_text(order.size() - usual_rows));
}

}  // namespace gputap::cli
