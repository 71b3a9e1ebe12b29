#include "present/live_listing.h"

#include "support/error.h"

namespace gputap::present {

struct LiveListing::Process {
  Process(model::Trace& trace, const trace::ProcessFiles& files, bool is_command)
      : playback(trace, files, {trace::ProcessReader::Mode::follow}),
        style{.names_process = !is_command, .types = trace.types_with({})} {}

  model::Playback playback;
  analysis::Filter everything;
  ListingStyle style;
  Listing listing{playback, everything, style, stderr};
};

LiveListing::LiveListing(const std::filesystem::path& trace, pid_t command)
    : trace_(trace), command_(command), thread_([this] { follow(); }) {}

LiveListing::~LiveListing() {
  {
    const std::scoped_lock lock(mutex_);
    ending_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void LiveListing::follow() try {
  for (bool last = false; !last;) {
    {
      std::unique_lock lock(mutex_);
      last = changed_.wait_for(lock, std::chrono::milliseconds(25), [this] { return ending_; });
    }
    list_news(last);
  }
} catch (const std::exception& error) {
  notify(fmt::format("the live listing stops, and recording goes on: {}", error.what()));
}

void LiveListing::list_news(bool last) {
  for (const trace::ProcessFiles& files : trace_.directory().processes()) {
    const bool is_new = !processes_.contains(files.stem);
    if (is_new) {
      auto process = std::make_unique<Process>(trace_, files, files.pid == command_);
      if (!process->playback.has_begun()) continue;
      processes_[files.stem] = std::move(process);
    }
    std::unique_ptr<Process>& process = processes_[files.stem];
    if (process == nullptr) continue;
    const bool ended = last || !process->playback.play_settled(process->listing);
    if (ended) process->playback.play(process->listing);
    process->listing.flush();
    if (ended) process.reset();
  }
}

}  // namespace gputap::present
