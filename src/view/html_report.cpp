#include "view/html_report.h"

#include "view/page.h"
#include "view/timeline_answers.h"
#include "view/trace_index.h"

namespace gputap::view {
namespace {

// Over all lanes. It keeps the file small enough to attach.
constexpr size_t pixel_budget = 300'000;

}  // namespace

std::string html_report(const model::Trace& trace) {
  OpenTrace open(trace.directory().path());
  Loading loading;
  const auto index = std::make_shared<Index>(index_of(open, false, loading));
  const Answers answers = timeline_answers(index);
  const size_t width = pixel_budget / (index->timeline.lanes.size() + 1);
  const std::string name = canonical(trace.directory().path()).filename();
  return page_html(json_object([&](JsonWriter& json) {
    json.key("status").raw(to_text(Json{{"state", "ready"}, {"subjects", Json::array({name})}}));
    for (const char* question : {"overview", "tracks", "picture"})
      json.key(question).raw(answers.at(question)(Query({{"width", std::to_string(width)}})));
  }));
}

}  // namespace gputap::view
