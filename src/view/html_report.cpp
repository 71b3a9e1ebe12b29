#include "view/html_report.h"

#include <fmt/core.h>

#include "view/page.h"
#include "view/timeline_answers.h"
#include "view/trace_index.h"

namespace gputap::view {
namespace {

// Over all lanes. It keeps the file small enough to attach.
constexpr size_t pixel_budget = 300'000;

}  // namespace

std::string html_report(const std::filesystem::path& trace) {
  OpenTrace open(trace);
  Loading loading;
  const auto index = std::make_shared<Index>(index_of(open, false, loading));
  const Answers answers = timeline_answers(index);
  const size_t width = pixel_budget / (index->timeline.lanes.size() + 1);
  return page_html(fmt::format(
      R"({{"status":{},"overview":{},"tracks":{},"picture":{}}})",
      json_object([&](JsonWriter& json) {
        json.member("state", "ready");
        json_list(json, "subjects", std::array{trace}, [&](const std::filesystem::path& path) {
          json.value((absolute(path).lexically_normal() / "").parent_path().filename().native());
        });
      }),
      index->overview, answers.at("tracks")({}),
      answers.at("picture")(Query({{"width", std::to_string(width)}}))));
}

}  // namespace gputap::view
