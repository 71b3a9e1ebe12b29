#pragma once

#include <condition_variable>
#include <map>
#include <thread>

#include "present/listing.h"

namespace gputap::present {

// Lists a trace on standard error while it is being recorded. Its destructor lists what is left.
class LiveListing {
 public:
  LiveListing(const std::filesystem::path& trace, pid_t command);
  LiveListing(const LiveListing&) = delete;
  ~LiveListing();

 private:
  struct Process;
  void follow();
  void list_news(bool last);

  model::Trace trace_;
  pid_t command_;
  std::map<std::filesystem::path, std::unique_ptr<Process>> processes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool ending_ = false;
  std::thread thread_;
};

}  // namespace gputap::present
