#include "analysis/values/launch_scan.h"

#include "binary/listing.h"

namespace gputap::analysis {
namespace {

uint64_t first_position(const wire::NonFinite& found, bool allows_infinity) {
  return allows_infinity ? found.first_nan : std::min(found.first_nan, found.first_infinity);
}

auto is_remark_on(const wire::Region& region, wire::Remark::Kind kind) {
  return [&region, kind](const model::Remark& remark) {
    return remark.kind == kind && std::memcmp(&remark.region, &region, sizeof region) == 0;
  };
}

}  // namespace

std::string memory_name(const model::Kernel& kernel, const wire::Region& region,
                        const model::Pointer& pointer, model::LaunchDataReader& reader) {
  if (region.kind != wire::Region::Kind::surround)
    return pointer.name.empty() ? "a variable" : pointer.name;
  const auto root = reader.declared(kernel, region.parameter, region.position);
  if (root == nullptr) return pointer.name;
  return region.is_neighbour() ? "(below " + root->name + ')' : "(*" + root->name + ')';
}

LaunchScan::LaunchScan(Context& context, const model::DeviceWork& launch, model::LaunchData& data)
    : context_(context), launch_(launch), data_(data) {
  using Kind = wire::Remark::Kind;
  for (const model::Buffer& buffer : data.buffers) {
    const std::optional<Scanned> scanned = scan(buffer);
    const bool is_untyped = needs_type(buffer, scanned.has_value());
    std::erase_if(data.remarks, is_remark_on(buffer.region, Kind::untyped));
    if (is_untyped) data.remarks.push_back({{Kind::untyped, 0, buffer.region}, buffer.pointer});
    if (!scanned) continue;
    scans_.push_back(*scanned);
    if (data.is_examined && buffer.is_summarized()) continue;
    std::erase_if(data.remarks, is_remark_on(buffer.region, Kind::nans));
    const wire::Layout layout = buffer.pointer->element.layout();
    model::Remark remark{{Kind::nans, 0, buffer.region, layout.id()}, buffer.pointer};
    const uint64_t first = scanned->after.first_nan;
    if (scanned->after.nans != 0) {
      remark.runs.push_back(
          {first,
           scanned->after.nans == 1 ? first + size_of(layout.runs[0].scalar) : buffer.region.size,
           0});
    }
    data.remarks.push_back(std::move(remark));
  }
}

std::optional<LaunchScan::Scanned> LaunchScan::scan_contents(const model::Buffer& buffer,
                                                             const wire::Layout& layout) const {
  if (buffer.before.is_stored == 0 || !buffer.after || buffer.after->is_stored == 0)
    return std::nullopt;
  if (!context_.store) context_.store.emplace(context_.files);
  trace::Contents before(*context_.store, buffer.before.digest, buffer.region.size);
  trace::Contents after(*context_.store, buffer.after->digest, buffer.region.size);
  Scanned result{&buffer};
  for (uint64_t start = 0; start < before.size(); start += wire::piece_bytes) {
    const std::string_view old = before.read(start, wire::piece_bytes);
    const wire::NonFinite had = wire::summarize(layout, start, old.data(), old.size()).non_finite;
    result.before.merge(had);
    if (before.is_known_equal(after, start, old.size())) {
      result.after.merge(had);
      continue;
    }
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is as long as `old`.
    const char* now = after.read(start, old.size()).data();
    const wire::NonFinite has = wire::summarize(layout, start, now, old.size()).non_finite;
    result.after.merge(has);
    if (has.count() != 0)
      result.fresh.merge(wire::fresh_non_finite(layout, start, old.data(), now, old.size()));
  }
  return result;
}

// From the summaries or, for a type that was named later, from the contents.
std::optional<LaunchScan::Scanned> LaunchScan::scan(const model::Buffer& buffer) const {
  const model::Element& element = buffer.pointer->element;
  if (!element.is_known() || !buffer.after) return std::nullopt;
  if (element.floats() == 0) return Scanned{&buffer};
  if (!buffer.is_summarized()) return scan_contents(buffer, element.layout());
  return Scanned{&buffer, buffer.before.summary.non_finite, buffer.after->summary.non_finite,
                 buffer.after->fresh};
}

bool LaunchScan::needs_type(const model::Buffer& buffer, bool is_scanned) const {
  const model::Element& element = buffer.pointer->element;
  if (!buffer.changed()) return false;
  if (!is_scanned && (element.is_known() || buffer.region.is_argument())) return true;
  if (!element.may_hide_floats) return false;
  // The traced process has already probed it, and found no bits that look like NaN or Inf.
  if (data_.is_examined && buffer.before.layout_id == element.layout().id() &&
      std::ranges::none_of(data_.remarks, is_remark_on(buffer.region, wire::Remark::Kind::untyped)))
    return false;
  const std::optional<Scanned> probed = scan_contents(buffer, wire::any_float);
  return !probed || probed->fresh.count() != 0;
}

std::string LaunchScan::name_of(const model::Buffer& buffer) const {
  return memory_name(*launch_.kernel, buffer.region, *buffer.pointer, context_.reader);
}

std::optional<LaunchScan::Written> LaunchScan::first_written(bool allows_infinity) const {
  const auto position_in = [allows_infinity](const Scanned& scanned) {
    return first_position(scanned.fresh, allows_infinity);
  };
  // Of overlapping arguments, blame a writable one, and then the one that starts nearest the value.
  const auto rank = [&](const Scanned& scanned) {
    const wire::Region& own = scanned.buffer->region;
    const uint64_t position = position_in(scanned);
    const auto starts_nearer = [&](const Scanned& other) {
      const wire::Region& region = other.buffer->region;
      return region.memory == own.memory && !other.buffer->pointer->is_const &&
             region.offset > own.offset && region.offset <= own.offset + position &&
             position_in(other) != wire::nowhere;
    };
    return std::tuple(position == wire::nowhere, !own.is_argument(),
                      scanned.buffer->pointer->is_const,
                      std::ranges::any_of(scans_, starts_nearer));
  };
  const auto written = std::ranges::min_element(scans_, {}, rank);
  if (written == scans_.end() || position_in(*written) == wire::nowhere) return std::nullopt;
  const model::Buffer& buffer = *written->buffer;
  return Written{buffer, position_in(*written),
                 describe_non_finite(name_of(buffer), buffer.pointer->element, written->fresh,
                                     position_in(*written))};
}

bool LaunchScan::may_hide_input(const model::Buffer& buffer) const {
  if (buffer.region.size == 0 || buffer.region.is_neighbour()) return false;
  const bool is_scanned = std::ranges::count(scans_, &buffer, &Scanned::buffer) != 0;
  if (is_scanned && !buffer.pointer->element.may_hide_floats) return false;
  const std::optional<Scanned> probed = scan_contents(buffer, wire::any_float);
  return !probed || probed->before.count() != 0;
}

void LaunchScan::add_inputs(const Written& written, NanFinding& finding) const {
  add_scalar_inputs(finding);
  std::vector<NonFiniteValue> unset_outputs;
  for (const auto& [buffer, before, after, fresh] : scans_) {
    if (before.count() == 0 || buffer->region.is_neighbour()) continue;
    const model::Element& element = buffer->pointer->element;
    const uint64_t position = first_position(before, before.nans != 0);
    NonFiniteValue input = describe_non_finite(name_of(*buffer), element, before, position);
    // An allowed infinity may be an earlier launch's work, which no transfer explains.
    const bool has_history = input.is_nan || !context_.allows_infinity;
    if (has_history) {
      input.origin = context_.origins.find(context_.origins.place_of(buffer->region) + position,
                                           element.floats());
    }
    if (!has_history || input.origin || !buffer->changed() || buffer->pointer->is_const) {
      finding.inputs.push_back(std::move(input));
    } else if (written.value.is_nan && after.count() >= before.count()) {
      // A kernel that overwrites such leftovers with numbers does not read them. This one may have.
      unset_outputs.push_back(std::move(input));
    }
  }
  if (finding.inputs.empty()) finding.inputs = std::move(unset_outputs);

  for (const model::Buffer& buffer : data_.buffers) {
    if (may_hide_input(buffer)) finding.unknown_inputs.push_back(name_of(buffer));
  }
  for (const auto& [name, may_hold_floats] : launch_.kernel->memory_use().variables) {
    if (may_hold_floats) finding.unknown_inputs.push_back(name);
  }
  for (const model::Remark& remark : data_.remarks) {
    using enum wire::Remark::Kind;
    if (remark.kind == untracked) {
      finding.unknown_inputs.push_back(
          memory_name(*launch_.kernel, remark.region, *remark.pointer, context_.reader));
    }
    if (remark.kind == not_followed || remark.kind == holds_untracked)
      finding.unknown_inputs.push_back('*' + remark.pointer->name);
  }
}

void LaunchScan::add_scalar_inputs(NanFinding& finding) const {
  const model::Kernel::Parameters& parameters = launch_.kernel->parameters();
  for (size_t i = 0; i < parameters.size(); ++i) {
    const std::string_view bytes = launch_.argument(i).bytes;
    const std::string name = binary::name_label(parameters[i], i);
    const model::Element element(&parameters[i].type);
    const auto summarize = [bytes](const wire::Layout& layout) {
      return wire::summarize(layout, 0, bytes.data(), bytes.size()).non_finite;
    };
    if (element.is_known() && bytes.size() == element.stride) {
      const wire::NonFinite found = summarize(element.layout());
      if (found.count() == 0) continue;
      finding.inputs.push_back(
          describe_non_finite(name, element, found, first_position(found, false)));
      finding.inputs.back().index.reset();
      continue;
    }
    const bool is_memory = std::ranges::any_of(data_.buffers, [&](const model::Buffer& buffer) {
      return buffer.region.parameter == i && bytes.size() == sizeof(model::Word);
    });
    if (parameters[i].type.kind == binary::Type::Kind::opaque && !is_memory &&
        summarize(wire::any_float).count() != 0) {
      finding.unknown_inputs.push_back(name);
    }
  }
}

}  // namespace gputap::analysis
