#include "export/report_json.h"

#include "analysis/time/ranks.h"
#include "present/sentences.h"
#include "support/json.h"

namespace gputap::exporting {
namespace {

using namespace analysis;
using Json = nlohmann::ordered_json;

template <typename Rows, typename Convert>
Json list(const Rows& rows, Convert convert) {
  Json items = Json::array();
  for (const auto& [key, totals] : rows) items.push_back(convert(key, totals));
  return items;
}

Json moment_json(const Moment& moment) {
  if (!moment.is_known()) return {};
  return {{"process", moment.process}, {"start_ns", moment.start}, {"end_ns", moment.end}};
}

Json process_json(const ProcessReport& process) {
  const trace::Integrity& integrity = process.integrity;
  Json in_flight = Json::array();
  for (const InFlight& item : process.in_flight) in_flight.push_back(item.name);
  Json usage = Json::array();
  for (const trace::Usage& point : process.usage)
    usage.push_back(
        {{"time_ns", point.ns}, {"cpu_ns", point.cpu_ns}, {"memory_bytes", point.memory_bytes}});
  return {{"pid", process.info.pid},
          {"rank", process.info.rank ? Json(*process.info.rank) : Json()},
          {"complete", integrity.is_complete()},
          {"in_flight", in_flight},
          {"host", process.info.host},
          {"parent", process.info.parent},
          {"command", process.info.command},
          {"calls", process.calls},
          {"peak_device_bytes", process.peak_device_bytes},
          {"running", integrity.running},
          {"died", integrity.died()},
          {"signal", integrity.signal != 0 ? Json(integrity.signal) : Json()},
          {"lost_calls", integrity.lost_calls},
          {"damaged_chunks", integrity.damaged_chunks},
          {"cut", integrity.cut},
          {"notices", process.notices},
          {"usage", usage}};
}

Json kernel_json(const std::string& name, const KernelTotals& totals) {
  const Distribution& times = totals.device_ns;
  return {{"name", name},
          {"launches", totals.launches},
          {"device_ns", times.total()},
          {"median_ns", times.quantile(0.5)},
          {"p99_ns", times.quantile(0.99)},
          {"timed", times.count()},
          {"failed", totals.failed}};
}

Json range_json(const std::string& path, const RangeTotals& totals) {
  return {{"name", path},
          {"count", totals.count},
          {"unfinished", totals.unfinished},
          {"host_ns", totals.host_ns},
          {"launches", totals.load.launches},
          {"device_ns", totals.load.device_ns}};
}

Json range_kernels_json(const std::string& path, const TotalsBy<std::string, DeviceLoad>& kernels) {
  const auto kernel = [](const std::string& name, const DeviceLoad& load) {
    return Json{{"name", name}, {"launches", load.launches}, {"device_ns", load.device_ns}};
  };
  return {{"range", path.empty() ? Json() : Json(path)}, {"kernels", list(kernels, kernel)}};
}

Json causes_json(const DeviceTime& time) {
  std::multimap<int64_t, Cause, std::greater<>> order;
  for (size_t i = 0; i < idle_cause_count; ++i)
    order.emplace(time.idle_by_cause[i], static_cast<Cause>(i));
  return list(order, [&](int64_t ns, Cause cause) {
    return Json{{"cause", cause_name(cause)},
                {"ns", ns},
                {"at", moment_json(time.worst_by_cause[static_cast<size_t>(cause)])}};
  });
}

Json idle_json(const Report& report) {
  DeviceTime all;
  for (const auto& [name, time] : report.devices) all.merge(time);
  return {{"total_ns", all.idle_ns()}, {"causes", causes_json(all)}};
}

Json finding_json(const Finding& finding) {
  const auto function = [](const std::string& name, int64_t ns) {
    return Json{{"name", name}, {"ns", ns}};
  };
  return {{"cause", cause_name(finding.cause)},
          {"ns", finding.cost.ns},
          {"count", finding.cost.count},
          {"summary", finding.summary},
          {"function", finding.function},
          {"site", finding.site},
          {"before_site", finding.is_before_site},
          {"at", moment_json(finding.cost.worst)},
          {"advice", finding.advice},
          {"host_functions", list(finding.host_functions, function)}};
}

void add_ranks_json(const Report& report, Json& out) {
  const Ranks ranks = compare_ranks(report);
  out["ranks"] = Json::array();
  for (const RankTotals& rank : ranks.ranks) {
    out["ranks"].push_back({{"rank", rank.rank},
                            {"host", rank.host},
                            {"calls", rank.calls},
                            {"launches", rank.launches},
                            {"device_ns", rank.device_ns},
                            {"end_ns", rank.end_ns},
                            {"died", rank.died}});
  }
  out["straggler"] = ranks.straggler
                         ? Json{{"rank", ranks.straggler->rank},
                                {"by", ranks.straggler->on_device ? "device_ns" : "end_ns"},
                                {"excess_ns", ranks.straggler->excess_ns}}
                         : Json();
  out["clock_uncertainty_ns"] =
      ranks.clock_uncertainty_ns ? Json(*ranks.clock_uncertainty_ns) : Json();
  const std::string scope = report.manifest ? present::scope_text(report.manifest->scope) : "";
  out["scope"] = scope.empty() ? Json() : Json(scope);
}

}  // namespace

Json report_json(const Report& report) {
  Json out{{"lost_events", report.lost_events()}, {"processes", Json::array()}};
  for (const ProcessReport& process : report.processes)
    out["processes"].push_back(process_json(process));
  out["calls"] = list(report.calls, [](const std::string& name, const CallTotals& totals) {
    return Json{{"name", name},
                {"count", totals.count},
                {"errors", totals.errors},
                {"total_ns", totals.total_ns}};
  });
  out["kernels"] = list(report.kernels, kernel_json);
  out["idle"] = idle_json(report);
  out["findings"] = Json::array();
  for (const Finding& finding : report.findings) out["findings"].push_back(finding_json(finding));
  out["tracing_ns"] = report.own_ns;
  out["transfers"] = list(report.transfers, [](model::Work kind, const TransferTotals& totals) {
    return Json{{"kind", apigen::work_name(kind)},
                {"count", totals.count},
                {"bytes", totals.bytes},
                {"device_ns", totals.device_ns}};
  });
  out["devices"] = list(report.devices, [](const std::string& name, const DeviceTime& time) {
    return Json{{"name", name},
                {"busy_ns", time.busy_ns},
                {"idle_ns", time.idle_ns()},
                {"causes", causes_json(time)}};
  });
  out["ranges"] = list(report.ranges, range_json);
  out["graphs"] = {{"launches", report.graphs.launches}, {"device_ns", report.graphs.device_ns}};
  out["marks"] = report.marks;
  if (!report.kernels_by_range.empty())
    out["kernels_by_range"] = list(report.kernels_by_range, range_kernels_json);
  out["builds"] = list(report.builds, [](const Place& place, const PlaceTotals& totals) {
    return Json{{"function", place.function},
                {"site", place.site},
                {"count", totals.count},
                {"total_ns", totals.total_ns},
                {"at", moment_json(totals.worst)}};
  });
  out["failures"] = list(report.failures, [](const Place& place, const PlaceTotals& totals) {
    return Json{{"function", place.function},
                {"error", place.detail},
                {"site", place.site},
                {"count", totals.count},
                {"at", moment_json(totals.worst)}};
  });
  out["unreleased"] = list(report.unreleased, [](const Place& place, const PlaceTotals& totals) {
    return Json{{"kind", place.detail},  {"function", place.function}, {"site", place.site},
                {"count", totals.count}, {"bytes", totals.bytes},      {"first", totals.first}};
  });
  add_ranks_json(report, out);
  out["command"] = report.manifest ? Json(report.manifest->command) : Json();
  out["disturbed"] = report.is_disturbed();
  out["span_ns"] = report.span_ns;
  return out;
}

}  // namespace gputap::exporting
