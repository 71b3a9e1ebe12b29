#include "export/timeline.h"

#include <fmt/format.h>

#include "binary/listing.h"
#include "export/tracks.h"
#include "trace/process_text.h"

namespace gputap::exporting {
namespace {

using model::Call;
using model::DeviceWork;
using model::Work;

constexpr int64_t second_ns = 1'000'000'000;
// A program that leaves more start/end ranges open has forgotten them, and each would take a lane.
constexpr size_t max_unfinished_lanes = 32;

// What is added to a slice's own arguments has names that no parameter can have.
class Timeline final : public Exporter {
 public:
  Timeline(std::unique_ptr<TimelineWriter> writer, int64_t first_ns)
      : writer_(std::move(writer)),
        shift_ns_(first_ns < 0 ? (1 - first_ns / second_ns) * second_ns : 0) {}

  void begin_process(model::Playback& playback) override {
    playback_ = &playback;
    cells_.emplace(playback);
    tracks_.begin_process(playback);
    live_bytes_ = 0;
    unfinished_lanes_ = 0;
    last_assumed_end_ = INT64_MIN;
    last_exported_.reset();
  }

  void call(const Call& call, ChosenWork chosen, int64_t now) override {
    last_exported_ = now;
    const int64_t end = call.returned ? call.end : assumed_end(now);
    Slice slice{0, call.function->name, "call", call.api->name, call.start, end, flows_ + 1};
    slice.track = tracks_.on_thread(call.thread, slice.start, end, call.ranges);
    slice.flows_out = std::ranges::count(chosen, true, &DeviceWork::timed);
    add(slice, [&] { call_arguments(call); });
    for (const DeviceWork* work : chosen) device_work(call, *work);
    if (const uint64_t bytes = playback_->objects().live_bytes(); bytes != live_bytes_)
      writer_->count_bytes(tracks_.memory(), shown(call.end), live_bytes_ = bytes);
  }

  void marker(const model::Marker& marker, int64_t now) override {
    using Kind = model::Marker::Kind;
    if (marker.kind == Kind::thread_name) return tracks_.rename(marker.thread);
    last_exported_ = now;
    Slice slice{tracks_.of_thread(marker.thread), marker.name, "mark", "marker", marker.time};
    if (marker.kind == Kind::mark) return add(slice, [] {});
    const model::Range& range = marker.path.back();
    const bool closed = marker.kind == Kind::end;
    slice.kind = "range";
    slice.start = range.start;
    if (closed || range.pushed || ++unfinished_lanes_ <= max_unfinished_lanes) {
      const int64_t end = slice.end.emplace(closed ? marker.time : assumed_end(now));
      slice.track = range.pushed ? tracks_.on_thread(marker.thread, slice.start, end, marker.path)
                                 : tracks_.beside_thread(marker.thread, range.start, end);
    }
    add(slice, [&] { text("its end", closed ? "" : "never closed"); });
  }

  // Whoever is handed the file should learn what it lacks.
  void end_process() override {
    if (!last_exported_) return;
    const trace::ProcessInfo& info = playback_->info();
    for (const std::string& problem : trace::problems(info, playback_->integrity())) {
      Slice slice{tracks_.of_thread(info.main_thread), problem, "mark", "marker", *last_exported_};
      add(slice, [] {});
    }
  }

  void finish() override { writer_->finish(); }

 private:
  int64_t shown(int64_t time) const { return std::max(time, -shift_ns_) + shift_ns_; }

  // For what never ended. Each is later than the last, which may lie inside it.
  int64_t assumed_end(int64_t now) {
    return last_assumed_end_ = std::max(now, last_assumed_end_) + 1;
  }

  template <typename WriteArguments>
  void add(Slice& slice, WriteArguments write_arguments) {
    slice.start = shown(slice.start);
    if (slice.end) slice.end = shown(*slice.end);
    writer_->begin(slice);
    write_arguments();
    writer_->end(slice);
  }

  void text(std::string_view name, std::string_view value) {
    if (!value.empty()) writer_->argument(name, value);
  }

  void call_arguments(const Call& call) {
    const apigen::Function& function = *call.function;
    for (int i = 0; i < std::ssize(function.parameters); ++i)
      writer_->argument(function.parameters[i].name, cells_->call_argument(call, i));
    if (!call.returned) {
      text("its end", "did not return");
    } else if (function.result_type != apigen::none) {
      writer_->argument("return", cells_->result(call));
    }
    origin(call);
  }

  void origin(const Call& call) {
    if (call.failed) writer_->argument("failed with", cells_->error(call));
    text("call site", site_of(*playback_, call));
  }

  // A launch without device times still has its arguments, so it is an instant on its thread.
  void device_work(const Call& call, const DeviceWork& work) {
    const bool is_kernel = work.kind == Work::kernel;
    if (!work.timed && !is_kernel) return;
    const char* kind = is_kernel ? "kernel" : work.kind == Work::graph ? "graph" : "transfer";
    Slice slice{tracks_.of_thread(call.thread), name_of(work), kind, call.api->name, call.start};
    if (work.timed) {
      slice.track = tracks_.on_queue(cells_->queue(work), work);
      slice.start = work.start;
      slice.end = work.end;
      slice.flow_in = ++flows_;
    }
    add(slice, [&] {
      if (work.launch != 0) launch_arguments(work);
      if (!is_kernel && work.bytes != 0) writer_->argument("bytes", work.bytes);
      if (!work.timed && !call.failed)
        text("its end", work.ended ? "no device time" : "not seen to finish");
      text_.clear();
      model::append_path(text_, call.ranges);
      text("in range", text_);
      origin(call);
    });
  }

  void launch_arguments(const DeviceWork& launch) {
    const model::Kernel::Parameters& parameters = launch.kernel->parameters();
    for (size_t i = 0; i < parameters.size(); ++i)
      writer_->argument(binary::name_label(parameters[i], i), cells_->kernel_argument(launch, i));
    writer_->argument("launch number", launch.launch);
    const model::Shape& shape = launch.shape;
    sizes("grid size", shape.outer, shape.dimensions);
    if (shape.inner) sizes("block size", *shape.inner, shape.dimensions);
    if (shape.offset != std::array<uint64_t, 3>{})
      sizes("grid offset", shape.offset, shape.dimensions);
    if (shape.shared_bytes != 0) writer_->argument("shared bytes", shape.shared_bytes);
  }

  void sizes(std::string_view name, const std::array<uint64_t, 3>& values, uint32_t dimensions) {
    text_.clear();
    for (uint32_t i = 0; i < dimensions; ++i)
      text_.append(i != 0 ? " x " : "").append(fmt::format_int(values[i]).c_str());
    text(name, text_);
  }

  std::unique_ptr<TimelineWriter> writer_;
  int64_t shift_ns_;
  Tracks tracks_{*writer_};
  uint64_t flows_ = 0;
  std::string text_;

  model::Playback* playback_ = nullptr;
  std::optional<CellReader> cells_;
  uint64_t live_bytes_ = 0;
  size_t unfinished_lanes_ = 0;
  int64_t last_assumed_end_ = 0;
  std::optional<int64_t> last_exported_;
};

}  // namespace

std::unique_ptr<Exporter> timeline_exporter(std::unique_ptr<TimelineWriter> writer,
                                            int64_t first_ns) {
  return std::make_unique<Timeline>(std::move(writer), first_ns);
}

}  // namespace gputap::exporting
