#pragma once

#include "analysis/time/report.h"
#include "present/json.h"

namespace gputap::present {

std::string report_text(const analysis::Report& report, bool all);
Json report_json(const analysis::Report& report);
// That JSON, with the sentences and tables of the text for the web page to lay out.
Json report_page_json(const analysis::Report& report);

}  // namespace gputap::present
