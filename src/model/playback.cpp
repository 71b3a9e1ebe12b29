#include "model/playback.h"

#include "model/call_role.h"
#include "wire/gate.h"

namespace gputap::model {
namespace {

using apigen::none;

// How long `play_settled` holds a line back for its device times.
constexpr int64_t patience_ns = 1'000'000'000;
// Deeper than any real recursion through callbacks; frames below it were left by longjmp.
constexpr size_t max_nesting = 4096;

int64_t host_offset(const trace::ProcessFiles& files, trace::ProcessReader& reader,
                    uint64_t start_ns) {
  if (reader.info().monotonic_to_real_ns != 0) return reader.info().monotonic_to_real_ns - start_ns;
  // With its first chunk damaged, the file's name still says roughly when the process began.
  const auto& runs = reader.runs();
  return files.start - start_ns -
         (runs.empty() ? 0 : reader.clock().ns(runs[0].chunk.header.run.first_ticks));
}

DeviceWork compiled_launch(const Record& record, CompiledKernels& kernels) {
  const auto launch = record.as<wire::Launch>();
  uint32_t dimensions = 3;
  while (dimensions > 1 && launch.grid[dimensions - 1] == 1 && launch.block[dimensions - 1] == 1) {
    --dimensions;
  }
  return {.kind = Work::kernel,
          .queue = launch.queue,
          .part = launch.part,
          .launch = launch.number,
          .kernel = &kernels.find(launch.kernel),
          .shape = {dimensions, launch.grid, launch.block, {}, launch.shared_bytes},
          .packed_arguments = record.blobs_after(sizeof launch / sizeof(Word)).next().bytes};
}

// Of unlisted markers, passes on only the ends of ranges that had something listed in their time.
class ListedRanges : public Observer {
 public:
  ListedRanges(Observer& observer, int64_t last_listed_ns)
      : observer_(observer), last_listed_ns_(last_listed_ns) {}

  void on_call(const Call& /*call*/) override {}
  void on_marker(const Marker& marker) override {
    if (marker.kind == Marker::Kind::end && marker.path.back().start <= last_listed_ns_)
      observer_.on_marker(marker);
  }

 private:
  Observer& observer_;
  int64_t last_listed_ns_;
};

}  // namespace

Playback::Playback(Trace& trace, const trace::ProcessFiles& files, Options options)
    : trace_(trace),
      reader_(files, options.mode),
      host_offset_(host_offset(files, reader_, trace.start_ns())),
      times_only_(options.times_only),
      catalog_(Notes(reader_.notes()), reader_.info().directory, options.names_arguments),
      opencl_(catalog_.opencl_programs, !options.times_only) {
  if (options.names_arguments) catalog_.code.rely_on(reader_);
}

inline void Playback::Thread::keep(const Record& record) {
  if (words.size() < used + record.size()) words.resize(2 * (used + record.size()));
  std::copy_n(record.words.data() - wire::header_words, record.size(), &words[used]);
  used += record.size();
}

[[gnu::noinline]] void Playback::describe(uint32_t api) {
  if (api >= traits_.size()) traits_.resize(api + 1);
  traits_[api].emplace();
  const apigen::Description* description = trace_.description(api);
  if (description == nullptr) return;
  for (const apigen::Function& function : description->functions) {
    traits_[api]->push_back({description, &function,
                             opencl_.if_followed(opencl::Adapter::role_of(*description, function)),
                             Lifetimes(*description, function, objects_)});
    Traits& traits = traits_[api]->back();
    traits.may_pass = times_only_ && traits.role == opencl::Adapter::Role::none &&
                      function.command_word == none && !traits.lifetimes.acts_on_exit() &&
                      role_of(*description, function).kind == CallRole::Kind::other;
  }
}

inline const Playback::Traits* Playback::traits_for(uint32_t type) {
  const uint32_t api = wire::api_of(type);
  if (api >= traits_.size() || !traits_[api]) [[unlikely]]
    describe(api);
  const uint32_t function = wire::function_of(type);
  return function < traits_[api]->size() ? &(*traits_[api])[function] : nullptr;
}

inline bool Playback::enter(Thread& thread, const Record& entry, int64_t patient_from) {
  const Traits* traits = traits_for(entry.type);
  if (traits == nullptr) {
    ++undescribed_calls_;
    return true;
  }
  if (patient_from != INT64_MAX && time_of(entry.ticks) > patient_from) {
    const Word command = entry.word(traits->function->command_word);
    if (command != 0 && !late_.has_span(command)) return false;
  }
  if (traits->lifetimes.acts_on_entry()) {
    traits->lifetimes.enter({.api = traits->api, .function = traits->function, .entry = entry},
                            objects_);
  }
  Thread::Frame& frame = thread.frames.emplace_back();
  frame.traits = traits;
  frame.start = thread.used;
  frame.unlisted = thread.unlisted;
  thread.keep(entry);
  return true;
}

// Frames above the matching one were left by longjmp or an exception.
inline void Playback::leave(uint32_t id, Thread& thread, const Record& exit, Observer& observer) {
  size_t depth = thread.frames.size();
  const auto matches = [&](size_t index) {
    return static_cast<uint32_t>(thread.words[thread.frames[index].start]) + 1 == exit.type;
  };
  while (depth > 0 && !matches(depth - 1)) --depth;
  if (depth == 0) return;
  while (thread.frames.size() > depth) finish_call(id, thread, nullptr, observer);
  finish_call(id, thread, &exit, observer);
}

void Playback::finish_call(uint32_t id, Thread& thread, const Record* exit, Observer& observer) {
  const Thread::Frame& frame = thread.frames.back();
  const Traits& traits = *frame.traits;
  const apigen::Function& function = *traits.function;
  // One Call serves for all, as clearing a new one costs as much as the rest of this.
  Call& call = call_;
  call.api = traits.api;
  call.function = &function;
  call.thread = id;
  call.entry = Record::at(&thread.words[frame.start]);
  call.start = call.end = time_of(call.entry.ticks);
  call.site = function.site_word != none ? call.entry.word(function.site_word) : frame.failure_site;
  call.returned = exit != nullptr;
  call.failed = false;
  call.exit = exit != nullptr ? *exit : Record{};
  call.work = {};
  call.late = {};
  if (exit != nullptr) {
    call.end = std::max(call.start, time_of(exit->ticks));
    call.failed = function.fails_with_null ? exit->word(0) == 0 : call.status() != 0;
    if (traits.lifetimes.acts_on_exit()) traits.lifetimes.exit(call, objects_);
  }
  work_.clear();
  if (traits.role != opencl::Adapter::Role::none) opencl_.follow(traits.role, call, work_);
  const size_t launches = frame.start + call.entry.size();
  if (function.command_word != none || launches != thread.used) {
    collect_work(traits, trace::Words(thread.words).subspan(launches, thread.used - launches),
                 call);
  }
  call.ranges = markers_.open_on(id);
  if (!frame.unlisted) {
    last_listed_ns_ = call.end;
    observer.on_call(call);
  }
  thread.used = frame.start;
  thread.frames.pop_back();
}

[[gnu::noinline]] void Playback::collect_work(const Traits& traits, trace::Words launches,
                                              Call& call) {
  const apigen::Function& function = *traits.function;
  trace::for_each_record(launches, [&](const Record& record) {
    work_.push_back(compiled_launch(record, catalog_.compiled_kernels));
  });
  const size_t launch_count = work_.size();
  const auto add_transfer = [&]() -> DeviceWork& {
    return work_.emplace_back(DeviceWork{.kind = function.work,
                                         .queue = call.entry.word(function.queue),
                                         .bytes = call.exit.word(function.bytes_word)});
  };
  const Word command = call.entry.word(function.command_word);
  late_.take(command, late_words_);
  spans_.clear();
  trace::for_each_record(late_words_, [&](const Record& record) {
    if (record.type == wire::device_span) spans_.push_back(record.as<wire::DeviceSpan>());
  });
  std::ranges::sort(spans_, {},
                    [](const wire::DeviceSpan& span) { return std::pair(span.order, span.start); });
  size_t first_open = 0;
  for (const wire::DeviceSpan& span : spans_) {
    const Work kind =
        span.work != Work::none && span.work <= Work::graph ? span.work : function.work;
    // Reading a launch's buffers makes copies that are not the program's.
    if (function.work == Work::kernel && kind != Work::kernel && kind != Work::graph &&
        span.order == 0)
      continue;
    while (first_open < launch_count && work_[first_open].ended) ++first_open;
    size_t index = kind == Work::kernel ? first_open : launch_count;
    while (index < launch_count && (work_[index].ended || work_[index].part != span.part)) ++index;
    if (index == launch_count) {
      index = work_.size();
      DeviceWork& work = add_transfer();
      work.kind = kind;
      work.bytes = span.bytes != 0 ? span.bytes : work.bytes;
      // The device launched it by itself, as in the body of a graph's loop.
      if (kind == Work::kernel) work.kernel = &catalog_.compiled_kernels.find_by_symbol(span.part);
    }
    device_clock_.place(span, call, host_offset_, work_[index]);
  }
  const bool is_transfer = function.work != Work::none && function.work != Work::kernel;
  if (is_transfer && command != 0 && work_.empty() && !call.failed) add_transfer();
  call.work = work_;
  call.late = late_words_;
}

void Playback::take_marker(uint32_t id, const Thread& thread, const Record& marker,
                           Observer& observer) {
  const int64_t time = time_of(marker.ticks);
  if (!thread.unlisted) last_listed_ns_ = time;
  ListedRanges listed(observer, last_listed_ns_);
  markers_.add(id, marker, time, thread.unlisted ? listed : observer);
}

[[gnu::noinline]] void Playback::take_fact(uint32_t id, Thread& thread, const Record& fact,
                                           Observer& observer) {
  if (wire::is_marker(fact.type)) return take_marker(id, thread, fact, observer);
  switch (fact.type) {
    case trace::gap_type:
      while (!thread.frames.empty()) finish_call(id, thread, nullptr, observer);
      markers_.abandon(id, observer);
      return opencl_.forget_arguments();
    case wire::unlisted_fact: thread.unlisted = fact.word(0) != 0; return;
    case wire::failure_site:
      if (!thread.frames.empty()) thread.frames.back().failure_site = fact.word(0);
      return;
    case wire::launch:
      if (!thread.frames.empty()) thread.keep(fact);
      return;
    case wire::opencl_kernel: return opencl_.add_kernel(fact);
    default: return catalog_.add(fact);
  }
}

// Every record passes through here, so all but the rare paths are inlined.
[[gnu::flatten]] void Playback::read(Observer& observer, uint64_t until, int64_t patient_from) {
  const auto may_pass = [&](uint32_t type) {
    const Traits* traits = wire::api_of(type) != 0 ? traits_for(type) : nullptr;
    return traits != nullptr && traits->may_pass;
  };
  const auto visit = [&](uint32_t id, const Record& record) {
    Thread& thread = threads_[id];
    if (wire::is_entry(record.type)) {
      if (paused_) return false;
      while (thread.frames.size() >= max_nesting) finish_call(id, thread, nullptr, observer);
      return enter(thread, record, patient_from);
    }
    if (wire::api_of(record.type) != 0) {
      leave(id, thread, record, observer);
    } else if (!wire::is_late(record.type)) {
      take_fact(id, thread, record, observer);
    }
    return true;
  };
  merger_.read(until, visit, may_pass);
}

bool Playback::play(Observer& observer) {
  if (reader_.follows()) reader_.refresh();
  read(observer, UINT64_MAX, INT64_MAX);
  if (std::exchange(paused_, false)) return false;
  for (auto& [id, thread] : threads_) {
    while (!thread.frames.empty()) finish_call(id, thread, nullptr, observer);
  }
  markers_.finish(observer);
  return true;
}

bool Playback::play_settled(Observer& observer) {
  reader_.refresh();
  const uint64_t until = reader_.settled_ticks();
  if (until == UINT64_MAX) return false;
  read(observer, until, time_of(until) - patience_ns);
  return true;
}

trace::Integrity Playback::integrity() const {
  trace::Integrity integrity = reader_.integrity();
  if (undescribed_calls_ != 0) ++integrity.damaged_chunks;
  integrity.damaged_calls += undescribed_calls_;
  return integrity;
}

int64_t Playback::earliest_open_call(int64_t now) {
  for (const auto& [id, thread] : threads_) {
    for (const Thread::Frame& frame : thread.frames) {
      if (frame.traits->function->command_word == none) continue;
      now = std::min(now, time_of(Record::at(&thread.words[frame.start]).ticks));
    }
  }
  return now;
}

}  // namespace gputap::model
