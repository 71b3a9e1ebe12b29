#include "trace/record_merger.h"

#include <algorithm>

namespace gputap::trace {
namespace {

constexpr auto later = [](const auto* a, const auto* b) { return a->ticks > b->ticks; };

}  // namespace

void RecordMerger::take_new_runs() {
  for (; runs_taken_ < reader_.runs().size(); ++runs_taken_) {
    const ChunkHeader& header = reader_.runs()[runs_taken_].chunk.header;
    Stream& stream = streams_[header.stream];
    stream.thread = header.thread;
    stream.runs.push_back(runs_taken_);
    if (!stream.scheduled) schedule(stream);
  }
}

void RecordMerger::schedule(Stream& stream) {
  if (stream.at < stream.words.size()) {
    stream.ticks = Record::at(&stream.words[stream.at]).ticks;
  } else if (stream.next_run < stream.runs.size()) {
    stream.ticks = reader_.runs()[stream.runs[stream.next_run]].chunk.header.run.first_ticks;
  } else {
    stream.words = std::vector<Word>();
    return;
  }
  stream.scheduled = true;
  heap_.push_back(&stream);
  std::ranges::push_heap(heap_, later);
}

RecordMerger::Stream* RecordMerger::earliest(uint64_t until) {
  if (heap_.empty() || heap_.front()->ticks >= until) return nullptr;
  std::ranges::pop_heap(heap_, later);
  Stream& stream = *heap_.back();
  heap_.pop_back();
  stream.scheduled = false;
  if (stream.at < stream.words.size()) return &stream;

  const size_t run = stream.runs[stream.next_run++];
  const ChunkHeader& header = reader_.runs()[run].chunk.header;
  if (header.run.words == 0) {
    stream.position = header.position;
    return &stream;
  }
  ahead_.load(run, stream.words);
  stream.at = 0;
  if (header.position != stream.position || stream.words.empty()) {
    stream.gap = true;
    stream.reassembler.abandon();
  }
  stream.position = header.position + header.run.words;
  return &stream;
}

}  // namespace gputap::trace
