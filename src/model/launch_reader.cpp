#include "model/launch_reader.h"

#include "support/error.h"

namespace gputap::model {

LaunchReader::LaunchReader(Trace& trace, const trace::ProcessFiles& files,
                           const std::vector<std::string>& types)
    : files_(files), playback_(trace, files, {}), data_(trace.types_with(types)) {}

void LaunchReader::on_call(const Call& call) {
  if (on_each_call) on_each_call(call);
  for (const DeviceWork& work : call.work) {
    if (work.kind != Work::kernel || work.launch == 0 || (wants && !wants(call, work))) continue;
    Launch launch{work.launch, work.kernel, call.api,         call.function,
                  work.shape,  {},          data_.read(work), playback_.site(work.site).text,
                  call.failed, work.device, call.thread,      call.start};
    if (work.op != nullptr) launch.in_operator = work.op->number;
    for (size_t i = 0; i < work.kernel->parameters().size(); ++i) {
      const Argument argument = work.argument(i);
      launch.arguments.push_back(
          {argument.form, std::string(argument.bytes), argument.local_bytes});
    }
    ready_.push_back(std::move(launch));
    playback_.pause();
  }
}

std::optional<Launch> LaunchReader::next() {
  while (ready_.empty() && !ended_) ended_ = playback_.play(*this);
  if (ready_.empty()) return std::nullopt;
  Launch launch = std::move(ready_.front());
  ready_.pop_front();
  return launch;
}

std::optional<Launch> LaunchReader::find(uint64_t number) {
  wants = [number](const Call& /*call*/, const DeviceWork& work) { return work.launch == number; };
  return next();
}

trace::Contents LaunchReader::contents(const BufferState& state) {
  if (state.is_stored == 0) {
    throw Error("launch #{} has summaries but no contents; record with 'gputap run --capture'",
                state.launch);
  }
  if (!store_) store_.emplace(files_);
  return {*store_, state.digest, state.region.size};
}

void require_data(const Launch& launch) {
  const LaunchData& data = launch.data;
  // What was read before a fault is still of use.
  if (data.skipped && (data.buffers.empty() || data.skipped != wire::Skip::unreadable)) {
    throw Error("launch #{} was not captured, as {}", launch.number, skip_reason(*data.skipped));
  }
  if (data.is_empty() || (data.is_whole && !data.is_for_replay)) {
    throw Error(
        "launch #{0} was not captured; record it with 'gputap run --capture --launches {0}'",
        launch.number);
  }
}

bool has_data(const Call& call) {
  bool found = false;
  trace::for_each_record(call.late, [&](const Record& record) {
    found = found || wire::use_of(record.type) == wire::FactUse::data;
  });
  return found;
}

}  // namespace gputap::model
