// The Trace Event Format, in JSON.
#include <fmt/compile.h>

#include "export/timeline.h"
#include "support/json_writer.h"

namespace gputap::exporting {
namespace {

using namespace std::string_view_literals;

char* put(char* at, std::string_view text) { return std::copy(text.begin(), text.end(), at); }

// In microseconds, as the format has it, and to the nanosecond.
char* put_time(char* at, uint64_t ns) {
  at = fmt::format_to(at, FMT_COMPILE("{}"), ns / 1000);
  *at++ = '.';
  for (const unsigned digit : {ns / 100 % 10, ns / 10 % 10, ns % 10}) *at++ = '0' + digit;
  return at;
}

// Readers add it to the start as doubles. Were the sum a little off, slices that touch or end
// together would seem to overlap, and DevTools would drop one.
char* put_duration(char* at, int64_t start, int64_t end) {
  const double from = start / 1e3;
  const double to = end / 1e3;
  if (from + (end - start) / 1e3 == to) return put_time(at, end - start);
  return fmt::format_to(at, FMT_COMPILE("{}"), to - from);
}

class ChromeWriter final : public TimelineWriter {
 public:
  explicit ChromeWriter(OutputStream& stream) : stream_(stream), out_(stream.buffer()) {
    out_ += R"({"displayTimeUnit":"ns","traceEvents":[)";
  }

  void describe(const Track& track) override {
    ids_.resize(std::max(ids_.size(), track.id + 1));
    ids_[track.id] = fmt::format(R"(,"pid":{},"tid":{})", track.pid, track.tid);
    if (track.kind == Track::Kind::counter) return;
    const bool is_process = track.kind == Track::Kind::process;
    const std::string name =
        track.lane == 0 ? track.name : fmt::format("{}, lane {}", track.name, track.lane + 1);
    metadata(track, is_process ? "process_name" : "thread_name", "name", std::string_view(name));
    metadata(track, is_process ? "process_sort_index" : "thread_sort_index", "sort_index",
             track.order);
  }

  void begin(const Slice& slice) override {
    open(slice.name, slice.api, slice.end ? R"(,"ph":"X")"sv : R"(,"ph":"I","s":"t")"sv,
         slice.track, slice.start, slice.end);
    open_arguments();
  }

  void argument(std::string_view name, const Cell& value) override {
    arguments_->key(name);
    std::visit(
        [&]<typename Value>(const Value& content) {
          if constexpr (std::is_same_v<Value, std::monostate>) {
            arguments_->null();
          } else {
            arguments_->value(content);
          }
        },
        value);
  }

  void end(const Slice& slice) override {
    close_arguments();
    for (uint64_t i = 0; i < slice.flows_out; ++i)
      flow(slice, R"(,"ph":"s")", slice.first_flow_out + i);
    if (slice.flow_in != 0) flow(slice, R"(,"ph":"f","bp":"e")", slice.flow_in);
  }

  void count_bytes(const Track& counter, int64_t time, uint64_t bytes) override {
    open(counter.name, "memory", R"(,"ph":"C")", counter.id, time);
    open_arguments();
    argument("bytes", bytes);
    close_arguments();
  }

  void finish() override {
    out_ += "\n]}\n";
    stream_.close();
  }

 private:
  [[gnu::flatten]] void open(std::string_view name, std::string_view category,
                             std::string_view phase, size_t track, int64_t time,
                             std::optional<int64_t> end = {}) {
    out_ += std::exchange(opening_, ",\n{\"name\":");
    JsonWriter json(out_);
    json.value(name);
    json.member("cat", category);
    std::array<char, 192> text;
    char* at = put_time(put(put(text.data(), phase), R"(,"ts":)"), time);
    if (end) at = put_duration(put(at, R"(,"dur":)"), time, *end);
    out_.append(text.data(), put(at, ids_[track]) - text.data());
  }

  [[gnu::flatten]] void open_arguments() {
    out_ += R"(,"args":)";
    arguments_.emplace(out_).begin_object();
  }

  [[gnu::flatten]] void close_arguments() {
    arguments_->end_object();
    out_ += '}';
    stream_.drain();
  }

  void metadata(const Track& track, std::string_view name, std::string_view key,
                const Cell& value) {
    open(name, "__metadata", R"(,"ph":"M")", track.id, 0);
    open_arguments();
    argument(key, value);
    close_arguments();
  }

  // DevTools ties it to the slice that has the same time, thread and category.
  void flow(const Slice& slice, std::string_view phase, uint64_t id) {
    open("enqueue", slice.api, phase, slice.track, slice.start);
    out_.append(R"(,"id":)").append(fmt::format_int(id).c_str()) += '}';
  }

  OutputStream& stream_;
  std::string& out_;
  std::string_view opening_ = "\n{\"name\":";
  std::vector<std::string> ids_;  // By track.
  std::optional<JsonWriter> arguments_;
};

}  // namespace

std::unique_ptr<Exporter> chrome_exporter(OutputStream& out, int64_t first_ns) {
  return timeline_exporter(std::make_unique<ChromeWriter>(out), first_ns);
}

}  // namespace gputap::exporting
