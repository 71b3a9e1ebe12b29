#include "trace/record_merger.h"

#include <algorithm>

namespace gputap::trace {

void RecordMerger::take_new_runs() {
  for (; runs_taken_ < reader_.runs().size(); ++runs_taken_) {
    const ChunkHeader& header = reader_.runs()[runs_taken_].chunk.header;
    Stream& stream = streams_[header.stream];
    stream.thread = header.thread;
    stream.runs.push_back(runs_taken_);
    if (stream.scheduled) continue;
    stream.scheduled = find_next_ticks(stream);
    heap_.push_back({stream.ticks, &stream});
    std::ranges::push_heap(heap_, std::greater(), &Due::ticks);
  }
}

bool RecordMerger::find_next_ticks(Stream& stream) const {
  if (stream.at < stream.words.size()) {
    stream.ticks = Record::at(&stream.words[stream.at]).ticks;
  } else if (stream.next_run < stream.runs.size()) {
    stream.ticks = reader_.runs()[stream.runs[stream.next_run]].chunk.header.run.first_ticks;
  } else {
    stream.words = std::vector<Word>();
    return false;
  }
  return true;
}

// It sinks only as far as it must. The few threads that run at one time stay near the top, so this
// takes a step or two however many others wait.
void RecordMerger::reschedule_first() {
  Stream* stream = heap_[0].stream;
  if (!find_next_ticks(*stream)) {
    stream->scheduled = false;
    stream = heap_.back().stream;
    heap_.pop_back();
    if (heap_.empty()) return;
  }
  const uint64_t ticks = stream->ticks;
  size_t place = 0;
  for (size_t child = 1; child < heap_.size(); child = 2 * place + 1) {
    child += ticks_at(child + 1) < heap_[child].ticks ? 1 : 0;
    if (ticks <= heap_[child].ticks) break;
    heap_[place].ticks = heap_[child].ticks;
    heap_[place].stream = heap_[child].stream;
    place = child;
  }
  heap_[place].ticks = ticks;
  heap_[place].stream = stream;
}

Words RecordMerger::peek(size_t run) {
  const auto found = streams_.find(reader_.runs()[run].chunk.header.stream);
  if (found == streams_.end() || reader_.runs()[run].chunk.header.run.words == 0) return {};
  const Stream& stream = found->second;
  const bool is_held = stream.next_run != 0 && stream.runs[stream.next_run - 1] == run;
  return is_held ? Words(stream.words) : ahead_.peek(run);
}

void RecordMerger::load_run(Stream& stream) {
  const size_t run = stream.runs[stream.next_run++];
  const ChunkHeader& header = reader_.runs()[run].chunk.header;
  if (header.run.words == 0) {
    stream.position = header.position;
    return;
  }
  ahead_.load(run, stream.words);
  stream.at = 0;
  if (header.position != stream.position || stream.words.empty()) {
    stream.gap = true;
    stream.reassembler.abandon();
  }
  stream.position = header.position + header.run.words;
}

}  // namespace gputap::trace
