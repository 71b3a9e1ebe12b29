#include "analysis/time/run_comparison.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

namespace gputap::analysis {
namespace {

// Runs of one program differ by more than the launches within a run would suggest. One run cannot
// show by how much, so this much is assumed, and gives way to what several runs show.
constexpr double device_noise = 0.04;
constexpr double host_noise = 0.15;
constexpr double assumed_freedom = 2;

// A kernel with less of the time than this is mostly noise, and matters to no one.
constexpr double least_share = 0.01;
constexpr size_t least_runs_for_host_time = 3;

using Lookup = std::function<Figure(const RunFigures&)>;

// Times vary by factors, so it is their logarithms that are averaged.
struct Sample {
  double count = 0;
  double total_ns = 0;
  double runs = 0;  // Those that have a time.
  double mean_log = 0;
  double squares = 0;
  double variance_within = 0;

  Sample(std::span<const Figure> figures, bool times_count) {
    for (const Figure& figure : figures) {
      count += 1.0 * figure.count / figures.size();
      total_ns += figure.total_ns / figures.size();
      if (figure.typical_ns <= 0) continue;
      const double value = std::log(figure.typical_ns * (times_count ? figure.count : 1));
      const double step = value - mean_log;
      mean_log += step / ++runs;
      squares += step * (value - mean_log);
      variance_within += (figure.error * figure.error - variance_within) / runs;
    }
  }
  double typical_ns() const { return runs > 0 ? std::exp(mean_log) : 0; }
};

// Student's t at 97.5%, by Fisher's expansion; within 1% from four degrees of freedom on.
double t_quantile(double freedom) {
  return 1.96 + 2.372 / freedom + 2.823 / (freedom * freedom) + 2.556 / std::pow(freedom, 3);
}

std::optional<Change> change_between(const Sample& before, const Sample& after, double noise) {
  if (before.runs == 0 || after.runs == 0) return std::nullopt;
  const double assumed = noise * noise + (before.variance_within + after.variance_within) / 2;
  const double freedom = before.runs + after.runs - 2;
  const double variance =
      (assumed_freedom * assumed + before.squares + after.squares) / (assumed_freedom + freedom);
  const double factor = freedom == 0 ? 1.96 : t_quantile(assumed_freedom + freedom);
  const double margin = factor * std::sqrt(variance / before.runs + variance / after.runs);
  const double shift = after.mean_log - before.mean_log;
  return Change{std::expm1(shift), std::expm1(shift - margin), std::expm1(shift + margin)};
}

struct Comparer {
  std::span<const RunFigures> before;
  std::span<const RunFigures> after;

  ComparedTime compare(const std::string& name, double noise, const Lookup& lookup) const {
    const auto look_up = [&](std::span<const RunFigures> runs) {
      std::vector<Figure> figures(runs.size());
      std::ranges::transform(runs, figures.begin(), lookup);
      return figures;
    };
    const std::vector<Figure> first = look_up(before), second = look_up(after);
    const Sample a(first, false), b(second, false);
    return {name,
            {a.count, b.count},
            {a.total_ns, b.total_ns},
            {a.typical_ns(), b.typical_ns()},
            change_between(a, b, noise),
            change_between({first, true}, {second, true}, noise)};
  }

  std::vector<ComparedTime> compare_all(std::map<std::string, Figure> RunFigures::* table,
                                        double noise) const {
    std::set<std::string> names;
    for (const std::span<const RunFigures> side : {before, after}) {
      for (const RunFigures& run : side) {
        for (const auto& [name, figure] : run.*table) names.insert(name);
      }
    }
    std::vector<ComparedTime> rows;
    rows.reserve(names.size());
    for (const std::string& name : names) {
      rows.push_back(compare(name, noise, [&](const RunFigures& run) {
        const auto found = (run.*table).find(name);
        return found != (run.*table).end() ? found->second : Figure{};
      }));
    }
    std::ranges::stable_sort(rows, std::greater(), [](const ComparedTime& row) {
      return std::max(row.total_ns.before, row.total_ns.after);
    });
    return rows;
  }
};

}  // namespace

std::vector<const ComparedTime*> RunComparison::failures() const {
  std::vector<const ComparedTime*> failed;
  for (const ComparedTime& kernel : kernels) {
    if (kernel.has_regressed) failed.push_back(&kernel);
  }
  for (const ComparedTime* whole : {&kernel_time, &working_time}) {
    if (whole->has_regressed) failed.push_back(whole);
  }
  return failed;
}

RunComparison compare_runs(std::span<const RunFigures> before, std::span<const RunFigures> after,
                           std::optional<double> limit) {
  const Comparer comparer{before, after};
  const auto once = [](double ns, double error = 0) { return Figure{1, ns, ns, error}; };
  const auto all_kernels = [&](const RunFigures& run) {
    double total = 0, error = 0;
    for (const auto& [name, kernel] : run.kernels) {
      total += kernel.count * kernel.typical_ns;
      error += kernel.count * kernel.typical_ns * kernel.error;
    }
    return once(total, total > 0 ? error / total : 0);
  };
  RunComparison result{
      comparer.compare_all(&RunFigures::kernels, device_noise),
      comparer.compare_all(&RunFigures::calls, host_noise),
      comparer.compare("all kernels", device_noise, all_kernels),
      comparer.compare("first work to last", host_noise,
                       [&](const RunFigures& run) { return once(run.busy_ns + run.idle_ns); }),
      comparer.compare("idle", 2 * host_noise,
                       [&](const RunFigures& run) { return once(run.idle_ns); })};
  result.runs = {1.0 * before.size(), 1.0 * after.size()};
  for (const RunFigures& run : before) {
    for (const auto& [kind, bytes] : run.bytes)
      result.bytes[kind].before += 1.0 * bytes / before.size();
  }
  for (const RunFigures& run : after) {
    for (const auto& [kind, bytes] : run.bytes)
      result.bytes[kind].after += 1.0 * bytes / after.size();
  }
  if (!limit) return result;
  const auto is_over = [&](const ComparedTime& row) {
    return row.total_change && row.total_change->low > *limit;
  };
  for (ComparedTime& kernel : result.kernels) {
    kernel.has_regressed = is_over(kernel) && kernel.count.after * kernel.typical_ns.after >=
                                                  least_share * result.kernel_time.typical_ns.after;
  }
  result.kernel_time.has_regressed = is_over(result.kernel_time);
  result.working_time.has_regressed =
      std::min(before.size(), after.size()) >= least_runs_for_host_time &&
      is_over(result.working_time);
  return result;
}

}  // namespace gputap::analysis
