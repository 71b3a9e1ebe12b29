#include "analysis/values/divergence.h"

#include "binary/listing.h"
#include "support/error.h"
#include "support/parallel.h"
#include "support/text.h"

namespace gputap::analysis {
namespace {

using model::Buffer;
using model::BufferState;
using model::Launch;

class PairComparer {
 public:
  PairComparer(Alignment& alignment, const Launch& a, const Launch& b, const Tolerance& tolerance,
               DivergenceSearch& search)
      : alignment_(alignment), a_(a), b_(b), tolerance_(tolerance), search_(search) {}

  std::vector<ArgumentDifference> outputs() {
    std::vector<ArgumentDifference> found;
    // Writable ones first: a const argument changes only by sharing memory with one.
    for (const bool is_const : {false, true}) {
      for (const Buffer& x : a_.data.buffers) {
        if (!x.region.is_argument() || !x.after || x.pointer->is_const != is_const) continue;
        const Buffer* y = counterpart(a_, x, b_);
        if (y == nullptr || !y->after) {
          if (x.changed()) remark(x, "has no counterpart in the second trace");
          continue;
        }
        ++search_.buffers;
        if (!x.changed() && !y->changed()) continue;
        if (x.region.kind != wire::Region::Kind::address &&
            x.region.size * y->pointer->element.size() !=
                y->region.size * x.pointer->element.size()) {
          remark(x, "has different lengths, and was compared as far as the shorter");
        }
        if (auto difference = compare_states(x, *y, true)) found.push_back(std::move(*difference));
      }
    }
    return found;
  }

  std::vector<std::string> uninitialized() const {
    std::vector<std::string> names;
    for (const Buffer& x : a_.data.buffers) {
      const Buffer* y = counterpart(a_, x, b_);
      if (y != nullptr && differ_uninitialized(x, *y)) names.push_back(x.pointer->name);
    }
    return names;
  }

  std::vector<ArgumentDifference> inputs() {
    std::vector<ArgumentDifference> found;
    for (size_t i = 0; i < a_.arguments.size(); ++i) {
      const std::optional<size_t> other = counterpart(a_, i, b_);
      const binary::Parameter& parameter = a_.kernel->parameters()[i];
      const model::Element element(&parameter.type);
      if (!other)
        remark(binary::name_label(parameter, i), "has no counterpart in the second trace");
      if (!other || !element.is_known()) continue;
      trace::Contents x(a_.arguments[i].bytes);
      trace::Contents y(b_.arguments[*other].bytes);
      const Differences differences = compare(
          {element, x}, {model::Element(&b_.kernel->parameters()[*other].type), y}, tolerance_);
      if (differences.count != 0)
        found.push_back({binary::name_label(parameter, i), true, differences, true});
    }
    for (const Buffer& x : a_.data.buffers) {
      const Buffer* y = counterpart(a_, x, b_);
      if (y == nullptr || differ_uninitialized(x, *y)) continue;
      if (auto difference = compare_states(x, *y, false)) found.push_back(std::move(*difference));
    }
    return found;
  }

 private:
  static bool differ_uninitialized(const Buffer& x, const Buffer& y) {
    return !x.was_set && !y.was_set && x.before.digest != y.before.digest;
  }

  void remark(const Buffer& buffer, std::string_view text) { remark(buffer.pointer->name, text); }
  void remark(std::string_view argument, std::string_view text) {
    search_.remarks.insert(
        fmt::format("{} of {} {}", argument, model::short_name(a_.kernel->name()), text));
  }

  std::optional<ArgumentDifference> compare_states(const Buffer& x, const Buffer& y,
                                                   bool is_after) {
    const BufferState& first = is_after ? *x.after : x.before;
    const BufferState& second = is_after ? *y.after : y.before;
    if (first.digest == second.digest) return std::nullopt;
    const bool is_typed = x.pointer->element.is_known() || y.pointer->element.is_known();
    if (!is_typed) remark(x, "has an unknown type, and was compared as bytes; name it with --type");
    const bool stored = first.is_stored != 0 && second.is_stored != 0;
    const auto open = [&](size_t side, const BufferState& state) {
      return stored ? alignment_.side(side).reader().contents(state) : trace::Contents(state.head);
    };
    std::array contents{open(0, first), open(1, second), open(0, x.before), open(1, y.before)};
    const Differences differences =
        compare({x.pointer->element, contents[0], is_after ? &contents[2] : nullptr},
                {y.pointer->element, contents[1], is_after ? &contents[3] : nullptr}, tolerance_);
    const bool saw_all = stored || first.head.size() == first.region.size ||
                         second.head.size() == second.region.size;
    if (differences.count != 0) return ArgumentDifference{x.pointer->name, saw_all, differences};
    if (saw_all) return std::nullopt;
    const bool digests_tell = tolerance_.is_exact() && first.region.size == second.region.size &&
                              first.layout_id == second.layout_id;
    if (digests_tell || summaries_differ(first.summary, second.summary))
      return ArgumentDifference{.name = x.pointer->name,
                                .may_be_uninitialized = differ_uninitialized(x, y)};
    if (!is_after) {
      remark(x, "may have differed beforehand; summaries cannot say by how much");
      return std::nullopt;
    }
    throw Error(
        "{} of launch #{} is not the same in both traces, and summaries cannot say by how much; "
        "record both with 'gputap run --capture'",
        x.pointer->name, a_.number);
  }

  // If all elements match, so do the min and the max.
  bool summaries_differ(const wire::Summary& x, const wire::Summary& y) const {
    const double bound = tolerance_.absolute +
                         tolerance_.relative * std::max(std::fabs(y.least), std::fabs(y.greatest));
    return x.non_finite.nans != y.non_finite.nans || std::fabs(x.least - y.least) > bound ||
           std::fabs(x.greatest - y.greatest) > bound;
  }

  Alignment& alignment_;
  const Launch& a_;
  const Launch& b_;
  const Tolerance& tolerance_;
  DivergenceSearch& search_;
};

// By rank, or else in the order in which they began.
std::vector<InspectedProcess> inspected_processes(model::Trace& trace) {
  const std::string path = trace.directory().path();
  const wire::Inspection mode = trace.inspection().mode;
  if (mode != wire::Inspection::values && mode != wire::Inspection::capture) {
    throw Error("{} has no values to compare; record it with 'gputap run --capture'", path);
  }
  const std::vector<trace::ProcessFiles> files = trace.directory().processes();
  std::vector<InspectedProcess> processes;
  for_each_in_parallel(files.size(), [&](size_t index, const std::function<void()>& wait_for_turn) {
    InspectedProcess process(trace, files[index]);
    wait_for_turn();
    if (!process.counts.empty()) processes.push_back(std::move(process));
  });
  if (processes.empty())
    throw Error("{} has no launch with values; check its --kernel and --launches", path);
  std::ranges::stable_sort(
      processes, {}, [](const InspectedProcess& process) { return process.rank.value_or(0); });
  return processes;
}

}  // namespace

DivergenceSearch find_divergence(model::Trace& first, model::Trace& second,
                                 const Tolerance& tolerance,
                                 const std::vector<std::string>& types) {
  std::array<std::vector<InspectedProcess>, 2> processes;
  for_each_in_parallel(2, [&](size_t side, const std::function<void()>& /*wait_for_turn*/) {
    processes[side] = inspected_processes(side == 0 ? first : second);
  });
  const Tolerance exact;
  DivergenceSearch search{{first.directory().path(), second.directory().path()}, tolerance};
  if (processes[0].size() != processes[1].size()) {
    search.remarks.insert(fmt::format(
        "the traces have {} and {} processes with values, and the extra ones were left out",
        processes[0].size(), processes[1].size()));
  }
  for (size_t i = 0; i < std::min(processes[0].size(), processes[1].size()); ++i) {
    Alignment alignment(first, processes[0][i], second, processes[1][i], types);
    // An earlier launch of a later process still comes first.
    for (auto pair = alignment.next();
         pair && !(search.first && search.first->launches[0] <= pair->first.number);
         pair = alignment.next()) {
      const auto& [a, b] = *pair;
      ++search.pairs;
      PairComparer comparer(alignment, a, b, tolerance, search);
      std::vector<ArgumentDifference> outputs = comparer.outputs();
      if (outputs.empty()) continue;
      search.first = {{alignment.side(0).reader().playback().info(),
                       alignment.side(1).reader().playback().info()},
                      {a.number, b.number},
                      {a.site, b.site},
                      a.kernel->name(),
                      std::move(outputs),
                      comparer.inputs(),
                      PairComparer(alignment, a, b, exact, search).inputs().empty(),
                      comparer.uninitialized()};
      break;
    }
    for (const size_t side : {0, 1}) {
      for (const auto& [kernel, count] : alignment.unpaired(side))
        search.unpaired[side][kernel] += count;
      if (alignment.side(side).skipped() != 0) {
        search.remarks.insert(
            fmt::format("{} lacks the data of {}; 'gputap show' says why", search.traces[side],
                        count_text(alignment.side(side).skipped(), "launch", "launches")));
      }
      if (!alignment.side(side).reader().playback().integrity().is_whole()) {
        search.remarks.insert(fmt::format("{} is not whole; 'gputap report' says what it lacks",
                                          search.traces[side]));
      }
    }
  }
  if (search.buffers == 0) {
    throw Error(
        "{} and {} have no kernel and argument in common, so nothing was compared; launches are "
        "paired by kernel name",
        search.traces[0], search.traces[1]);
  }
  return search;
}

}  // namespace gputap::analysis
