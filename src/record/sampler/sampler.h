#pragma once

#include <thread>

#include "record/sampler/unwinder.h"

namespace gputap::record {

// Samples one process's stacks, CPU time and memory into a file of its own, until it is destroyed.
// What goes wrong is noted in that file, and never reaches the recording of calls.
class Sampler {
 public:
  Sampler(const trace::ProcessFiles& files, int64_t monotonic_to_real_ns, int rate,
          wire::SampledPython& python);
  Sampler(const Sampler&) = delete;
  ~Sampler();

 private:
  void work();
  void start_events();
  bool finds_python();
  void read_samples();
  void read_usage();
  void write_batch();

  trace::ProcessFiles files_;
  int64_t to_real_ns_;
  int64_t period_ns_;
  trace::ProcessWriter writer_;
  Unwinder unwinder_{writer_};
  std::optional<PerfEvents> events_;
  wire::SampledPython& python_answer_;
  std::optional<PythonReader> python_;
  std::vector<trace::Sample> samples_;
  std::vector<trace::Usage> usage_;
  uint64_t sample_count_ = 0;
  uint64_t late_count_ = 0;
  File closing_;  // Readable once the sampler is being destroyed.
  std::thread thread_;
};

}  // namespace gputap::record
