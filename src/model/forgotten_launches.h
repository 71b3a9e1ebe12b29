#pragma once

#include "model/playback.h"

namespace gputap::model {

// Counts of the launches that `check` in gputap 1.0.0 dropped from a process's file.
struct ForgottenLaunches {
  static constexpr std::string_view note = "forgotten launches";

  static ForgottenLaunches of(Playback& playback) {
    const auto nothing = [] { return std::string(); };
    return Blob{playback.catalog().notes.get(std::string(note), nothing)}.at<ForgottenLaunches>(0);
  }

  uint64_t clean;
  std::array<uint64_t, 4> skipped;  // By wire::Skip.
};

}  // namespace gputap::model
