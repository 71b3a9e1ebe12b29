#include "replay/replayer.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "analysis/values/unread_memory.h"
#include "replay/staging.h"
#include "support/error.h"

namespace gputap::replay {
namespace {

using analysis::ReplayedKernel;
using analysis::ReplayedLaunch;
using analysis::ReplayStatus;
using Clock = std::chrono::steady_clock;

// Six is the fewest that give a 95% interval.
constexpr size_t min_runs = 6;
constexpr size_t max_runs = 400;
constexpr auto timing_budget = std::chrono::milliseconds(500);

constexpr int tries_for_variation = 3;

// The recorded kernel or the edited one, with the shape that it runs in.
struct Variant {
  std::unique_ptr<Program> program;
  model::Launch launch;
};

// Hides a kernel's printf output, which its first run has already shown.
class Silence {
 public:
  Silence() {
    std::fflush(stdout);
    const int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(null, STDOUT_FILENO);
    close(null);
  }
  Silence(const Silence&) = delete;
  ~Silence() {
    std::fflush(stdout);
    dup2(saved_, STDOUT_FILENO);
    close(saved_);
  }

 private:
  int saved_ = dup(STDOUT_FILENO);
};

model::Launch reshaped(model::Launch launch, const Request& request) {
  model::Shape& shape = launch.shape;
  const auto padded = [&](const std::vector<uint64_t>& given) {
    std::array<uint64_t, 3> sizes{1, 1, 1};
    std::ranges::copy(given, sizes.begin());
    for (size_t i = shape.dimensions; i < given.size(); ++i) {
      shape.outer[i] = 1;
      if (shape.inner) (*shape.inner)[i] = 1;
    }
    shape.dimensions = std::max<uint32_t>(shape.dimensions, given.size());
    return sizes;
  };
  if (request.grid) shape.outer = padded(*request.grid);
  if (request.block)
    shape.inner = request.block->empty() ? std::nullopt : std::optional(padded(*request.block));
  return launch;
}

// Whether the outputs change from run to run.
bool varies(Staging& staging, const Variant& variant) {
  const auto digests = [&] {
    std::vector<size_t> all;
    staging.for_each_output(*variant.program, [&](const Staging::Output& output) {
      all.push_back(std::hash<std::string>()(output.actual));
    });
    return all;
  };
  const Silence silence;
  const std::vector<size_t> first = digests();
  for (int i = 0; i < tries_for_variation; ++i) {
    staging.run(*variant.program, variant.launch);
    if (digests() != first) return true;
  }
  return false;
}

bool has_same_bytes(trace::Contents& contents, std::string_view bytes) {
  for (size_t at = 0; at < bytes.size(); at += wire::piece_bytes) {
    if (contents.read(at, wire::piece_bytes) != bytes.substr(at, wire::piece_bytes)) return false;
  }
  return true;
}

ReplayedKernel judge(Staging& staging, const Variant& variant, const analysis::Tolerance& tolerance,
                     bool has_whole_state) {
  ReplayedKernel verdict;
  staging.run(*variant.program, variant.launch);
  staging.for_each_output(*variant.program, [&](Staging::Output& output) {
    trace::Contents& expected = output.expected;
    if (has_same_bytes(expected, output.actual)) return;
    verdict.is_identical = false;
    trace::Contents actual(output.actual);
    const model::Element& element = output.buffer.pointer->element;
    analysis::Differences differences =
        analysis::compare({element, actual}, {element, expected}, tolerance);
    // An element's pointers and unions are not numbers, so they are compared as bytes.
    if (differences.count == 0 && tolerance.is_exact() && element.may_hold_pointers) {
      differences =
          analysis::compare({model::Element(), actual}, {model::Element(), expected}, tolerance);
    }
    if (differences.count != 0)
      verdict.differences.push_back({output.buffer.pointer->name, true, differences});
  });
  verdict.varies = !verdict.differences.empty() && has_whole_state && varies(staging, variant);
  return verdict;
}

// The two alternate, also in which goes first, so that drift in the machine affects both alike.
void time_runs(Staging& staging, const Variant& original, const Variant* edited,
               ReplayedLaunch& result) {
  const Silence silence;
  std::array<std::vector<double>, 2> times;
  std::vector<double> ratios;
  const Clock::time_point start = Clock::now();
  for (size_t& runs = result.runs;
       runs < min_runs || (runs < max_runs && Clock::now() - start < timing_budget); ++runs) {
    for (const size_t turn : {runs % 2, 1 - runs % 2}) {
      if (const Variant* variant = turn == 0 ? &original : edited)
        times[turn].push_back(
            std::max<int64_t>(staging.run(*variant->program, variant->launch), 1));
    }
    if (edited != nullptr) ratios.push_back(times[0].back() / times[1].back());
  }
  result.original->ns = median_interval(times[0]);
  if (edited == nullptr) return;
  result.edited->ns = median_interval(times[1]);
  result.speedup = median_interval(ratios);
}

std::unique_ptr<Staging> stage(Backend& backend, model::LaunchReader& reader,
                               const model::Launch& launch) try {
  return std::make_unique<Staging>(backend, reader, launch);
} catch (const Error& error) {
  throw NotCaptured("{}", error.what());
}

void require_capture(const model::Launch& launch) try {
  if (launch.failed) throw Error("it failed when it was recorded, so it never ran");
  model::require_data(launch);
} catch (const Error& error) {
  throw NotCaptured("{}", error.what());
}

std::string names_text(std::vector<std::string> names) {
  constexpr size_t most = 3;
  if (names.size() > most + 1) {
    names[most] = fmt::format("{} more", names.size() - most);
    names.resize(most + 1);
  }
  return fmt::format("{}", fmt::join(names, " and "));
}

}  // namespace

analysis::Interval median_interval(std::vector<double> samples) {
  std::ranges::sort(samples);
  const size_t count = samples.size();
  // The most samples that can be left out at each end, by the binomial distribution.
  size_t outside = 0;
  double chance = std::pow(0.5, count);
  for (double tail = chance; (tail += chance *= 1.0 * (count - outside) / (outside + 1)) <= 0.025;)
    ++outside;
  return {(samples[(count - 1) / 2] + samples[count / 2]) / 2, samples[outside],
          samples[count - 1 - outside]};
}

void Replayer::replay(model::LaunchReader& reader, const model::Launch& launch,
                      ReplayedLaunch& result, const std::function<void()>& before_run) {
  require_capture(launch);
  const std::string recorded = launch.device->name;
  std::unique_ptr<Backend>& backend = backends_[launch.api->name + ' ' + recorded];
  if (backend == nullptr) backend = open_backend(launch.api->name, {request_.device, recorded});

  const std::unique_ptr<Staging> staging = stage(*backend, reader, launch);
  std::optional<Variant> edited;
  if (request_.has_edit())
    edited = {backend->load(launch, request_.source), reshaped(launch, request_)};
  const Variant original{backend->load(launch, {}), launch};
  result.device = backend->device_name();
  result.changed_nothing =
      launch.data.is_whole && std::ranges::none_of(launch.data.buffers, &model::Buffer::changed);
  HiddenState hidden = backend->hidden_state(launch);
  const bool has_named_variables = !hidden.names.empty();
  const auto argument = [&](size_t i) {
    return i < launch.arguments.size() ? launch.arguments[i].view().bytes : "";
  };
  for (std::string& name : textures_.used_by(*launch.kernel, argument)) {
    hidden.names.push_back(std::move(name));
    hidden.is_certain = true;
  }
  for (auto& [name, may_be_output, is_variables] : analysis::unread_memory(launch.data)) {
    hidden.is_certain = may_be_output || (hidden.is_certain && !hidden.names.empty());
    if (!is_variables || !has_named_variables) hidden.names.push_back(std::move(name));
  }
  result.uncaptured = names_text(hidden.names);
  if (hidden.is_certain || !request_.source.empty()) result.unexamined = result.uncaptured;
  before_run();

  // A launch that never ended has probably crashed, and would again before its fix was tried.
  const bool runs_original = launch.data.is_whole || !edited;
  if (runs_original) {
    result.original = judge(*staging, original, request_.tolerance, result.uncaptured.empty());
    // What was only suspected has made no difference.
    if (!hidden.is_certain && result.original->differences.empty()) result.uncaptured.clear();
  }
  if (edited)
    result.edited = judge(*staging, *edited, request_.tolerance, result.uncaptured.empty());
  const bool differs = !result.subject().differences.empty();
  if (request_.times && runs_original && (!differs || result.uncaptured.empty()))
    time_runs(*staging, original, edited ? &*edited : nullptr, result);
  result.status = !launch.data.is_whole ? ReplayStatus::ran
                  : differs             ? ReplayStatus::differs
                                        : ReplayStatus::same;
}

}  // namespace gputap::replay
