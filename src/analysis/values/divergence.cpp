#include "analysis/values/divergence.h"

#include <fmt/format.h>

#include "analysis/values/initialized.h"
#include "analysis/values/process_pairs.h"
#include "analysis/values/unread_memory.h"
#include "binary/listing.h"
#include "support/error.h"
#include "support/parallel.h"
#include "support/text.h"
#include "trace/process_text.h"

namespace gputap::analysis {
namespace {

using model::Buffer;
using model::BufferState;
using model::Initialized;
using model::Launch;

// A variable goes by its name, and other memory by the order in which it was reached.
const Buffer* partner_of(const Launch& a, const Buffer& x, const Launch& b) {
  if (x.region.is_argument()) return counterpart(a, x, b);
  const auto is_alike = [&](const Buffer& other) {
    return other.region.kind == x.region.kind &&
           other.region.is_neighbour() == x.region.is_neighbour() &&
           other.pointer->name == x.pointer->name;
  };
  ptrdiff_t earlier = std::count_if(a.data.buffers.data(), &x, is_alike);
  for (const Buffer& y : b.data.buffers) {
    if (is_alike(y) && earlier-- == 0)
      return x.region.is_neighbour() && y.region.size != x.region.size ? nullptr : &y;
  }
  return nullptr;
}

// As for a union.
bool has_unknown_part(const binary::Type& type) {
  using Kind = binary::Type::Kind;
  return type.kind == Kind::opaque ||
         (type.kind == Kind::array && std::ranges::any_of(type.element, has_unknown_part)) ||
         std::ranges::any_of(type.fields, has_unknown_part, &binary::Field::type);
}

// Digests of two states that may differ only in elements that nothing wrote.
using Leftovers = std::set<std::pair<uint64_t, uint64_t>>;

class PairComparer {
 public:
  PairComparer(Alignment& alignment, const Launch& a, const Launch& b, const Tolerance& tolerance,
               DivergenceSearch& search, Leftovers& leftovers)
      : alignment_(alignment),
        a_(a),
        b_(b),
        tolerance_(tolerance),
        search_(search),
        leftovers_(leftovers) {}

  std::vector<ArgumentDifference> outputs() {
    std::vector<ArgumentDifference> found;
    std::set<const Buffer*> partners;
    std::vector<std::pair<const Buffer*, const Buffer*>> unchanged;
    // Writable ones first: a const argument changes only by sharing memory with one.
    for (const bool is_const : {false, true}) {
      for (const Buffer& x : a_.data.buffers) {
        if (!x.after || x.pointer->is_const != is_const) continue;
        const Buffer* y = partner_of(a_, x, b_);
        if (y == nullptr || !y->after) {
          if (x.changed()) pass_over(x, "has no counterpart in " + search_.traces[1]);
          continue;
        }
        partners.insert(y);
        ++search_.buffers;
        if (!x.changed() && !y->changed()) {
          if (may_be_output(x) && may_be_output(*y)) unchanged.emplace_back(&x, y);
          continue;
        }
        check_lengths(x, *y);
        if (auto difference = compare_states(x, *y, true)) found.push_back(std::move(*difference));
      }
    }
    // A launch may have written the bits that were there, as in 2 * 0 and 2 * NaN.
    for (const auto& [x, y] : unchanged) {
      if (!found.empty() ||
          (is_all(x->initialized, Initialized::no) && is_all(y->initialized, Initialized::no)))
        continue;
      if (auto difference = compare_states(*x, *y, true)) found.push_back(std::move(*difference));
    }
    for (const Buffer& y : b_.data.buffers) {
      if (y.changed() && !partners.contains(&y))
        pass_over(y, "has no counterpart in " + search_.traces[0]);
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

  static bool may_be_output(const Buffer& buffer) {
    const wire::Region& region = buffer.region;
    return !buffer.pointer->is_const &&
           (region.is_argument() ||
            (region.kind == wire::Region::Kind::surround && !region.is_neighbour()));
  }

  // Whether the summaries cover leftovers or addresses, in a buffer that neither launch changed.
  bool may_differ_by_chance(const Buffer& x, const Buffer& y) const {
    const auto is_pointed_to = [](const Buffer& buffer) {
      return buffer.region.kind == wire::Region::Kind::surround && !buffer.region.is_neighbour();
    };
    return !x.changed() && !y.changed() &&
           (!is_all(x.initialized, Initialized::yes) || !is_all(y.initialized, Initialized::yes) ||
            (x.region.may_hold_pointers != 0 &&
             std::ranges::any_of(a_.data.buffers, is_pointed_to)));
  }

  void pass_over(const Buffer& buffer, std::string_view why) {
    search_.coverage.add_launches(fmt::format("{} of {} {}", buffer.pointer->name,
                                              model::short_name(a_.kernel->label()), why));
  }

  bool may_have_changed_from(size_t side, const Buffer& buffer, uint64_t start) {
    if (!buffer.changed()) return false;
    if (buffer.before.is_stored == 0 || buffer.after->is_stored == 0) return true;
    model::LaunchReader& reader = alignment_.side(side).reader();
    trace::Contents before = reader.contents(buffer.before), after = reader.contents(*buffer.after);
    for (uint64_t at = start; at < buffer.region.size; at += wire::piece_bytes) {
      const uint64_t size = std::min<uint64_t>(wire::piece_bytes, buffer.region.size - at);
      if (before.read(at, size) != after.read(at, size)) return true;
    }
    return false;
  }

  // An address reaches to the end of its allocation, so there a longer end that stays is no output.
  void check_lengths(const Buffer& x, const Buffer& y) {
    const model::Element &first = x.pointer->element, &second = y.pointer->element;
    const std::array strides{(first.is_known() ? first : second).size(),
                             (second.is_known() ? second : first).size()};
    const std::array counts{x.region.size / strides[0], y.region.size / strides[1]};
    if (counts[0] == counts[1]) return;
    const size_t side = counts[0] > counts[1] ? 0 : 1;
    const Buffer& longer = side == 0 ? x : y;
    if (longer.region.kind != wire::Region::Kind::address ||
        may_have_changed_from(side, longer, counts[1 - side] * strides[side]))
      pass_over(x, "has different lengths, and was compared as far as the shorter");
  }

  std::optional<ArgumentDifference> compare_states(const Buffer& x, const Buffer& y,
                                                   bool is_after) {
    const BufferState& first = is_after ? *x.after : x.before;
    const BufferState& second = is_after ? *y.after : y.before;
    if (first.digest == second.digest) return std::nullopt;
    const bool is_typed = x.pointer->element.is_known() || y.pointer->element.is_known();
    const bool stored = first.is_stored != 0 && second.is_stored != 0;
    const auto open = [&](size_t side, const BufferState& state) {
      return stored ? alignment_.side(side).reader().contents(state) : trace::Contents(state.head);
    };
    std::array contents{open(0, first), open(1, second), open(0, x.before), open(1, y.before)};
    bool has_doubt = false;
    const std::array before{Before{contents[2], x, a_.data}, Before{contents[3], y, b_.data}};
    const Differences differences =
        compare({x.pointer->element, contents[0], is_after ? &before.front() : nullptr},
                {y.pointer->element, contents[1], is_after ? &before.back() : nullptr}, tolerance_,
                {.on_doubt = [&] { has_doubt = true; }});
    const bool is_output_without_type = is_after && !is_typed && !tolerance_.is_exact();
    const bool saw_all = stored || first.head.size() == first.region.size ||
                         second.head.size() == second.region.size;
    if (is_output_without_type && (differences.count != 0 || !saw_all)) {
      pass_over(x, x.region.is_argument()
                       ? "differs, and needs a type for the tolerance; name it with --type"
                       : "differs, and has no type for the tolerance");
      return std::nullopt;
    }
    if (differences.count != 0) return ArgumentDifference{x.pointer->name, saw_all, differences};
    if (saw_all ? has_doubt : is_after && may_differ_by_chance(x, y)) {
      pass_over(
          x,
          "differs where the launch changed nothing, in what may be uninitialized or an address");
      return std::nullopt;
    }
    if (saw_all) {
      if (is_after && is_typed && has_unknown_part(x.pointer->element.type) &&
          compare({model::Element(), contents[0], &before.front()},
                  {model::Element(), contents[1], &before.back()}, {})
                  .count != 0)
        pass_over(x, "may differ in a part whose type is not known");
      return std::nullopt;
    }
    const bool digests_tell = tolerance_.is_exact() && first.region.size == second.region.size &&
                              first.layout_id == second.layout_id;
    const bool summaries_tell = x.is_summarized() && y.is_summarized() && x.count() == y.count();
    if (is_after && !(summaries_tell && (wrote_unmatched(x, y) || wrote_unmatched(y, x))) &&
        (differ_uninitialized(x, y) ||
         leftovers_.contains({x.before.digest.low, y.before.digest.low}))) {
      leftovers_.emplace(first.digest.low, second.digest.low);
      pass_over(x,
                "differs, but perhaps only in uninitialized elements; record both with --capture");
      return std::nullopt;
    }
    if (digests_tell ||
        (summaries_tell && summaries_differ(first.summary, second.summary, tolerance_)))
      return ArgumentDifference{.name = x.pointer->name};
    if (is_after)
      pass_over(x, "differs, and summaries cannot say by how much; record both with --capture");
    return std::nullopt;
  }

  // Whether the launch wrote a value to `own` that no element of `other` can match.
  bool wrote_unmatched(const Buffer& own, const Buffer& other) const {
    const wire::Summary &before = own.before.summary, &after = own.after->summary;
    const wire::Summary& others = other.after->summary;
    const auto is_beyond = [&](double value, double old_limit, double limit) {
      return value > old_limit &&
             value - limit > tolerance_.absolute +
                                 tolerance_.relative * std::max(std::fabs(value), std::fabs(limit));
    };
    return (own.after->fresh.nans != 0 && others.non_finite.nans == 0) ||
           (own.after->fresh.infinities != 0 && others.non_finite.infinities == 0) ||
           is_beyond(after.max, before.max, others.max) ||
           is_beyond(-after.min, -before.min, -others.min);
  }

  Alignment& alignment_;
  const Launch& a_;
  const Launch& b_;
  const Tolerance& tolerance_;
  DivergenceSearch& search_;
  Leftovers& leftovers_;
};

void add_unread_outputs(const Launch& a, const Launch& b, Coverage& coverage) {
  std::set<std::string> names;
  for (const Launch* launch : {&a, &b}) {
    for (const auto& [name, may_be_output, is_variables] : unread_memory(launch->data)) {
      if (may_be_output) names.insert(name);
    }
  }
  for (const std::string& name : names) {
    coverage.add_launches(
        fmt::format("of {}, a trace lacks {}", model::short_name(a.kernel->label()), name));
  }
}

void compare_processes(Alignment& alignment, DivergenceSearch& search) {
  const Tolerance exact;
  Leftovers leftovers;
  // An earlier launch of a later process still comes first.
  for (auto pair = alignment.next();
       pair && !(search.first && search.first->launches[0] <= pair->first.number);
       pair = alignment.next()) {
    const auto& [a, b] = *pair;
    ++search.pairs;
    PairComparer comparer(alignment, a, b, search.tolerance, search, leftovers);
    add_unread_outputs(a, b, search.coverage);
    std::vector<ArgumentDifference> outputs = comparer.outputs();
    if (outputs.empty()) continue;
    search.first = {{alignment.side(0).reader().playback().info(),
                     alignment.side(1).reader().playback().info()},
                    {a.number, b.number},
                    {a.site, b.site},
                    a.kernel->identity(),
                    std::move(outputs),
                    comparer.inputs(),
                    PairComparer(alignment, a, b, exact, search, leftovers).inputs().empty(),
                    comparer.uninitialized(),
                    a.time};
    break;
  }
  for (const size_t side : {0, 1}) {
    for (const auto& [kernel, count] : alignment.unpaired(side)) {
      search.coverage.add_launches(
          fmt::format("kernel '{}' ran in {} with no partner in {}", kernel, search.traces[side],
                      search.traces[1 - side]),
          count);
    }
  }
}

bool share_a_kernel(const InspectedRun& first, const InspectedRun& second) {
  std::set<std::string_view> names;
  for (const InspectedProcess& process : first.processes) {
    for (const auto& [name, counts] : process.counts) names.insert(name);
  }
  return std::ranges::any_of(second.processes, [&](const InspectedProcess& process) {
    return std::ranges::any_of(process.counts,
                               [&](const auto& row) { return names.contains(row.first); });
  });
}

// With nothing amiss in either recording, it is the user's choice that leaves nothing to compare.
void require_common_launches(const InspectedRun& first, const InspectedRun& second) {
  if (!first.coverage.is_complete() || !second.coverage.is_complete()) return;
  const std::string paths[] = {first.trace.directory().path(), second.trace.directory().path()};
  for (const InspectedRun* run : {&first, &second}) {
    if (!run->idle_filters.empty() && !run->has_launches()) {
      throw Error("{} has no launch with values: {}", run->trace.directory().path().string(),
                  fmt::join(run->idle_filters, "; "));
    }
  }
  if (!first.has_launches() || !second.has_launches()) {
    throw Error(
        "{} has no launch with values; check both recordings' --kernel, --launches and --ranks",
        paths[first.has_launches() ? 1 : 0]);
  }
  if (!share_a_kernel(first, second)) {
    throw Error(
        "{} and {} have no kernel in common, so nothing was compared; launches are paired by "
        "kernel name",
        paths[0], paths[1]);
  }
}

}  // namespace

DivergenceSearch find_divergence(model::Trace& first, model::Trace& second,
                                 const Tolerance& tolerance,
                                 const std::vector<std::string>& types) {
  std::array<std::unique_ptr<InspectedRun>, 2> runs;
  for_each_in_parallel(2, [&](size_t side, const std::function<void()>& /*wait_for_turn*/) {
    runs[side] = side == 0 ? std::make_unique<InspectedRun>(first, second, types)
                           : std::make_unique<InspectedRun>(second, first, types);
  });
  const bool by_operator = runs[0]->has_operators() && runs[1]->has_operators();
  if (!by_operator) require_common_launches(*runs[0], *runs[1]);
  DivergenceSearch search{{first.directory().path(), second.directory().path()}, tolerance};
  for (const size_t side : {0, 1}) {
    by_operator ? runs[side]->leave_launches_to_operators() : runs[side]->leave_operators_out();
    search.coverage.merge(runs[side]->coverage, search.traces[side] + ": ");
    for (const std::string& sentence : runs[side]->idle_filters)
      search.idle_filters.push_back(search.traces[side] + ": " + sentence);
  }

  std::array<std::set<size_t>, 2> paired;
  const std::vector<std::optional<size_t>> partners = pair_processes(*runs[0], *runs[1]);
  for (size_t i = 0; i < partners.size(); ++i) {
    const std::optional<size_t>& partner = partners[i];
    if (!partner) continue;
    paired[0].insert(i);
    paired[1].insert(*partner);
    const InspectedProcess &a = runs[0]->processes[i], &b = runs[1]->processes[*partner];
    if (a.launch_count() + b.launch_count() != 0) {
      Alignment alignment(*runs[0], a, *runs[1], b, tolerance);
      compare_processes(alignment, search);
    }
    if (by_operator) compare_operators(first, a, second, b, search);
  }
  for (const size_t side : {0, 1}) {
    for (size_t i = 0; i < runs[side]->processes.size(); ++i) {
      const InspectedProcess& process = runs[side]->processes[i];
      if (paired[side].contains(i)) continue;
      const std::string reason =
          fmt::format("{}: {} has no partner in {}", search.traces[side],
                      trace::process_name(process.info), search.traces[1 - side]);
      search.coverage.add_launches(reason, process.launch_count());
      if (process.launch_count() == 0) search.coverage.add(reason);
    }
  }
  if (search.buffers == 0 && search.coverage.is_complete())
    search.coverage.add_launches("it has no buffer that both runs recorded", search.pairs);
  if (search.pairs + search.operator_pairs == 0 && search.coverage.is_complete())
    search.coverage.add("the runs have no operator in common");
  if (search.first && search.first_operator)
    search.first->time < search.first_operator->time ? search.first_operator.reset()
                                                     : search.first.reset();
  return search;
}

}  // namespace gputap::analysis
