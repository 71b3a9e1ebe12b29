#include "analysis/values/first_nan.h"

#include "analysis/filter.h"
#include "binary/listing.h"
#include "model/forgotten_launches.h"
#include "support/error.h"

namespace gputap::analysis {
namespace {

using model::Buffer;
using wire::NonFinite;

struct Scanned {
  NonFinite before;
  NonFinite fresh;
};

class ProcessSearch {
 public:
  ProcessSearch(model::Trace& trace, const trace::ProcessFiles& files,
                const std::vector<std::string>& types, bool allows_infinity, NanSearch& search)
      : request_(trace.inspection()),
        reader_(trace, files, types),
        allows_infinity_(allows_infinity),
        search_(search),
        pointers_(trace.types_with(types)) {
    filter_.launches = request_.launches;
    filter_.kernels = request_.kernels;
    reader_.on_each_call = [this](const model::Call& call) {
      origins_.add(call);
      time_ = call.start;
    };
    reader_.wants = [this](const model::Call& call, const model::DeviceWork& work) {
      if (model::has_data(call)) return true;
      // `check` records nothing of a launch that it found clean.
      if (request_.mode != wire::Inspection::check || !selection_.wants(work) || call.failed)
        return false;
      if (call.returned && work.ended) {
        count_clean(*work.kernel);
      } else {
        ++search_.unfinished;
      }
      return false;
    };
  }

  std::optional<NanFinding> run() {
    const auto forgotten = model::ForgottenLaunches::of(reader_.playback());
    search_.launches += forgotten.clean;
    for (size_t i = 0; i < forgotten.skipped.size(); ++i) {
      if (forgotten.skipped[i] != 0)
        search_.skipped[static_cast<wire::Skip>(i)] += forgotten.skipped[i];
    }
    std::optional<NanFinding> finding;
    while (!finding) {
      const std::optional<model::Launch> launch = reader_.next();
      if (!launch) break;
      if (launch->data.is_whole) {
        finding = examine(*launch);
      } else if (launch->data.skipped) {
        ++search_.skipped[*launch->data.skipped];
      } else if (!launch->failed) {
        ++search_.unfinished;
      }
    }
    search_.processes.emplace_back(reader_.playback().info(), reader_.playback().integrity());
    return finding;
  }

 private:
  void count_clean(const model::Kernel& kernel) {
    ++search_.launches;
    if (!seen_.insert(&kernel).second) return;
    bool has_typed = false;
    for (const auto& pointer : pointers_.pointers(kernel)) {
      if (pointer->type_name.starts_with("__local")) continue;
      has_typed = true;
      if (!pointer->element.is_known() && !pointer->is_const)
        search_.untyped.insert(model::short_name(kernel.name()) + ':' + pointer->name);
    }
    const auto is_opaque = [](const binary::Parameter& parameter) {
      return parameter.type.kind == binary::Type::Kind::opaque &&
             parameter.size >= sizeof(model::Word) &&
             parameter.type.name.find("image") == std::string::npos;
    };
    const bool has_fallback = std::ranges::any_of(request_.types, [](const std::string& type) {
      return type.find('=') == std::string::npos;
    });
    if (!has_typed && !has_fallback && std::ranges::any_of(kernel.parameters(), is_opaque)) {
      search_.untyped.insert(model::short_name(kernel.name()));
    }
  }

  // From the summaries or, for a type that was named later, from the contents.
  std::optional<Scanned> scan(const Buffer& buffer) {
    if (buffer.is_summarized())
      return Scanned{buffer.before.summary.non_finite, buffer.after->fresh};
    if (!buffer.pointer->element.is_known() || buffer.before.is_stored == 0) return std::nullopt;
    const wire::Layout layout = buffer.pointer->element.layout();
    trace::Contents before = reader_.contents(buffer.before);
    trace::Contents after = reader_.contents(*buffer.after);
    Scanned result;
    for (uint64_t start = 0; start < before.size(); start += wire::piece_bytes) {
      const std::string_view old = before.read(start, wire::piece_bytes);
      result.before.merge(wire::summarize(layout, start, old.data(), old.size()).non_finite);
      if (before.is_known_equal(after, start, old.size())) continue;
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is as long as `old`.
      const char* now = after.read(start, old.size()).data();
      result.fresh.merge(wire::fresh_non_finite(layout, start, old.data(), now, old.size()));
    }
    return result;
  }

  static uint64_t position_of(const NonFinite& found, bool allows_infinity) {
    return allows_infinity ? found.first_nan : std::min(found.first_nan, found.first_infinity);
  }

  static NonFiniteValue describe(const std::string& name, const model::Element& element,
                                 const NonFinite& found, uint64_t position) {
    return {name,
            position / element.size(),
            element.path_to(position % element.size()),
            position == found.first_nan,
            found.nans,
            found.infinities};
  }

  std::optional<NanFinding> examine(const model::Launch& launch) {
    ++search_.launches;
    std::vector<std::pair<const Buffer*, Scanned>> scans;
    for (const Buffer& buffer : launch.data.buffers) {
      if (!buffer.region.is_argument()) continue;
      if (const std::optional<Scanned> scanned = scan(buffer)) {
        scans.emplace_back(&buffer, *scanned);
      } else if (buffer.changed()) {
        search_.untyped.insert(model::short_name(launch.kernel->name()) + ':' +
                               buffer.pointer->name);
      }
    }
    // Of overlapping arguments, blame a writable one, and then the one that starts nearest the
    // value.
    const auto rank = [&](const auto& entry) {
      const auto& [buffer, scanned] = entry;
      const uint64_t position = position_of(scanned.fresh, allows_infinity_);
      const auto starts_nearer = [&](const auto& other) {
        const wire::Region& region = other.first->region;
        return region.memory == buffer->region.memory && !other.first->pointer->is_const &&
               region.offset > buffer->region.offset &&
               region.offset <= buffer->region.offset + position &&
               position_of(other.second.fresh, allows_infinity_) != wire::nowhere;
      };
      return std::tuple(position == wire::nowhere, buffer->pointer->is_const,
                        std::ranges::any_of(scans, starts_nearer));
    };
    const auto written = std::ranges::min_element(scans, {}, rank);
    if (written == scans.end() || std::get<0>(rank(*written))) return std::nullopt;

    const Buffer& output = *written->first;
    const NonFinite& fresh = written->second.fresh;
    NanFinding finding{reader_.playback().info(),
                       time_,
                       launch.number,
                       launch.kernel->name(),
                       launch.site,
                       describe(output.pointer->name, output.pointer->element, fresh,
                                position_of(fresh, allows_infinity_)),
                       {},
                       output.before.is_stored != 0};
    add_scalar_inputs(launch, finding);
    for (const auto& [buffer, scanned] : scans) {
      if (scanned.before.count() == 0) continue;
      const uint64_t position = position_of(scanned.before, scanned.before.nans != 0);
      NonFiniteValue input =
          describe(buffer->pointer->name, buffer->pointer->element, scanned.before, position);
      // An allowed infinity may be an earlier launch's work, which no transfer explains.
      if (input.is_nan || !allows_infinity_) input.origin = origins_.find(buffer->region, position);
      const bool is_uninitialized_output = buffer->changed() && !buffer->pointer->is_const &&
                                           !input.origin && (input.is_nan || !allows_infinity_);
      if (!is_uninitialized_output) finding.inputs.push_back(std::move(input));
    }
    return finding;
  }

  static void add_scalar_inputs(const model::Launch& launch, NanFinding& finding) {
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
      const binary::Parameter& parameter = launch.kernel->parameters()[i];
      const model::Element element(&parameter.type);
      const std::string& bytes = launch.arguments[i].bytes;
      if (bytes.size() != element.stride) continue;
      const NonFinite found =
          wire::summarize(element.layout(), 0, bytes.data(), bytes.size()).non_finite;
      if (found.count() == 0) continue;
      finding.inputs.push_back(
          describe(binary::name_label(parameter, i), element, found, position_of(found, false)));
      finding.inputs.back().index.reset();
    }
  }

  trace::InspectionRequest request_;
  model::LaunchReader reader_;
  Origins origins_{reader_.playback()};
  Filter filter_;
  Selection selection_{filter_};
  bool allows_infinity_;
  NanSearch& search_;
  model::LaunchDataReader pointers_;
  std::set<const model::Kernel*> seen_;
  int64_t time_ = 0;
};

}  // namespace

NanSearch find_first_nan(model::Trace& trace, const std::vector<std::string>& types,
                         bool allows_infinity) {
  const std::string path = trace.directory().path();
  const trace::InspectionRequest& request = trace.inspection();
  if (request.mode == wire::Inspection::none) {
    throw Error(
        "{} has no values; run 'gputap check -- COMMAND', or record with 'gputap run --values'",
        path);
  }
  const bool was_allowed = request.mode == wire::Inspection::check && request.allows_infinity;
  allows_infinity |= was_allowed;
  if (request.mode == wire::Inspection::check && allows_infinity != was_allowed) {
    throw Error(
        "{} was checked only as far as its first infinity; run 'gputap check --allow-inf -- "
        "COMMAND'",
        path);
  }
  NanSearch search{allows_infinity};
  for (const trace::ProcessFiles& files : trace.directory().processes()) {
    std::optional<NanFinding> finding =
        ProcessSearch(trace, files, types, allows_infinity, search).run();
    if (finding && (!search.first || finding->time < search.first->time))
      search.first = std::move(finding);
  }
  return search;
}

}  // namespace gputap::analysis
