// The one table of what `run` takes, which `config` shows.
#pragma once

#include "cli/recording.h"

namespace gputap::cli {

struct RunOptions {
  RecordingOptions recording;
  std::vector<Option> table;  // With origins, once configured.

  std::vector<Option> declare();
  // Adds the file's and the variables' settings to the flags', checks all, and completes
  // `recording`.
  void configure(std::vector<Option> parsed);

 private:
  trace::Scope scope() const;
  std::vector<std::string> own_flags() const;

  std::string config_;
  std::string launcher_;
  std::string ranks_;
  std::string wait_;
  std::string duration_;
  bool values_ = false;
  bool capture_ = false;
};

}  // namespace gputap::cli
