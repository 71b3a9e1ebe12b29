// The figures of one run that `compare` looks at.
#pragma once

#include <map>
#include <string>

#include "model/trace.h"

namespace gputap::analysis {

struct Figure {
  uint64_t count = 0;
  double total_ns = 0;
  double typical_ns = 0;  // Of one, with the outliers that a busy machine makes left out.
  double error = 0;       // The relative standard error of that, within the run.
};

struct RunFigures {
  std::map<std::string, Figure> kernels;
  std::map<std::string, Figure> calls;
  std::map<std::string, uint64_t> bytes;  // By kind of transfer.
  double busy_ns = 0;
  double idle_ns = 0;
  bool is_complete = true;
  bool is_disturbed = false;
};

RunFigures measure_run(model::Trace& trace);
// `side` is a trace, a folder of traces, or several traces with commas between.
std::vector<RunFigures> measure_runs(const std::string& side, void (*warn)(std::string_view));

}  // namespace gputap::analysis
