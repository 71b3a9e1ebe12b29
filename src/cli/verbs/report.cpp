#include <memory>

#include "cli/print.h"
#include "cli/shared_options.h"
#include "present/report.h"

namespace gputap::cli {

Verb report_verb() {
  struct ReportOptions {
    std::string trace;
    bool json = false;
    bool all = false;
    bool by_range = false;
  };
  const auto settings = std::make_shared<ReportOptions>();
  return {"report",
          "What happened, what was slow, what failed or leaked",
          "gputap report saxpy.gputap",
          {trace_option(settings->trace),
           json_option(settings->json),
           {"--by-range", "", "Group the kernels by NVTX or ROCTX range", &settings->by_range},
           {"-a,--all", "", "Print every row, and names in full", &settings->all}},
          [settings] {
            model::Trace trace(choose_trace(settings->trace));
            const analysis::Report report = analysis::make_report(trace, settings->by_range);
            settings->json ? print_json(present::report_json(report))
                           : print(present::report_text(report, settings->all));
            return 0;
          }};
}

}  // namespace gputap::cli
