#include "cli/compare_output.h"

#include <fmt/core.h>

#include <cmath>

#include "cli/table.h"
#include "support/json_writer.h"
#include "support/text.h"

namespace gputap::cli {
namespace {

using namespace analysis;

template <typename Text>
std::string both(const BeforeAfter& values, Text text) {
  const auto before = static_cast<uint64_t>(std::llround(values.before));
  const auto after = static_cast<uint64_t>(std::llround(values.after));
  return before == after ? text(before) : text(before) + " -> " + text(after);
}

std::string interval_text(const Change& change) {
  return fmt::format("{:+.0f}% to {:+.0f}%", 100 * change.low, 100 * change.high);
}

std::string verdict(const ComparedTime& row) {
  if (row.count.before == 0) return "new";
  if (row.count.after == 0) return "gone";
  if (!row.change) return "";
  return row.change->low > 0 ? "slower" : row.change->high < 0 ? "faster" : "";
}

// Past the first rows, only those that have changed.
void print_times(const std::string& title, const std::vector<ComparedTime>& rows, bool counts,
                 bool all) {
  constexpr size_t usual_rows = 8;
  if (rows.empty()) return;
  Table table({title, counts ? ">Count" : "", ">Before", ">After", ">Change", ">95% interval", ""});
  const auto time = [](double ns) { return ns > 0 ? duration_text(std::llround(ns)) : "-"; };
  size_t hidden = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const ComparedTime& row = rows[i];
    const auto size = [](const ComparedTime& of) { return of.total_ns.before + of.total_ns.after; };
    const bool has_changed = (!verdict(row).empty() && size(row) >= size(rows[0]) / 100) ||
                             std::abs(row.count.after - row.count.before) >= 0.5;
    if (!all && i >= usual_rows && !row.has_regressed &&
        (!has_changed || i - hidden >= 3 * usual_rows)) {
      ++hidden;
      continue;
    }
    table.add({all ? printable(row.name) : shortened(printable(row.name), 50),
               counts ? both(row.count, [](uint64_t count) { return count_text(count); }) : "",
               time(row.typical_ns.before), time(row.typical_ns.after),
               row.change ? fmt::format("{:+.1f}%", 100 * row.change->estimate) : "",
               row.change ? interval_text(*row.change) : "", verdict(row)});
  }
  table.print(stdout);
  if (hidden != 0) fmt::print("... and {} more (--all)\n", count_text(hidden));
  fmt::print("\n");
}

void write_both(JsonWriter& json, std::string_view name, const BeforeAfter& values) {
  json.key(name).begin_object();
  json.member("before", int64_t{std::llround(values.before)});
  json.member("after", int64_t{std::llround(values.after)});
  json.end_object();
}

void write_change(JsonWriter& json, std::string_view name, const std::optional<Change>& change) {
  if (!change) return json.key(name).null();
  json.key(name).begin_object();
  json.member("estimate", change->estimate);
  json.member("low", change->low);
  json.member("high", change->high);
  json.end_object();
}

void write_time(JsonWriter& json, const ComparedTime& row) {
  json.begin_object();
  json.member("name", row.name);
  write_both(json, "count", row.count);
  write_both(json, "total_ns", row.total_ns);
  write_both(json, "typical_ns", row.typical_ns);
  write_change(json, "change", row.change);
  write_change(json, "total_change", row.total_change);
  json.end_object();
}

}  // namespace

void print_regressions(const Regressions& result, bool all) {
  print_times("Kernels", result.kernels, true, all);
  print_times("Calls", result.calls, true, all);
  if (!result.bytes.empty()) {
    Table table({"Transfers", ">Size"});
    for (const auto& [kind, bytes] : result.bytes) table.add({kind, both(bytes, size_text)});
    table.print(stdout);
    fmt::print("\n");
  }
  print_times("Devices", {result.kernel_time, result.idle_time, result.working_time}, false, all);
  for (const ComparedTime* row : result.failures()) {
    const Change change = row->total_change.value_or(Change{});
    fmt::print("{}\n", alarming(fmt::format("Over the limit: {}, {:+.1f}% in all ({})",
                                            shortened(printable(row->name), 100),
                                            100 * change.estimate, interval_text(change)),
                                stdout));
  }
}

void print_regressions_json(const Regressions& result, size_t runs_before, size_t runs_after) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  write_both(json, "runs", {static_cast<double>(runs_before), static_cast<double>(runs_after)});
  json.key("failures").begin_array();
  for (const ComparedTime* row : result.failures()) json.value(row->name);
  json.end_array();
  for (const auto& [name, rows] :
       {std::pair("kernels", &result.kernels), std::pair("calls", &result.calls)}) {
    json.key(name).begin_array();
    for (const ComparedTime& row : *rows) write_time(json, row);
    json.end_array();
  }
  write_time(json.key("kernel_time"), result.kernel_time);
  write_time(json.key("idle_time"), result.idle_time);
  write_time(json.key("working_time"), result.working_time);
  json.key("bytes").begin_object();
  for (const auto& [kind, bytes] : result.bytes) write_both(json, kind, bytes);
  json.end_object();
  json.end_object();
  json.end_line();
  fmt::print("{}", text);
}

}  // namespace gputap::cli
