#include "view/code_answers.h"

#include <mutex>

#include "analysis/time/hotspots.h"

namespace gputap::view {
namespace {

using analysis::Heat;
using analysis::HotFunction;

void write_heat(JsonWriter& json, const Heat& heat) {
  json.member("weight", heat.weight);
  json.member("hits", heat.hits);
  json.key("stalls").begin_object();
  for (const auto& [reason, count] : heat.stalls) json.member(reason, count);
  json.end_object();
}

class Code {
 public:
  explicit Code(std::function<model::SampledProfile()> read) : read_(std::move(read)) {}

  std::string functions(const Query& /*query*/) {
    return json_object([&](JsonWriter& json) {
      json_objects(json, "functions", ranked(), [&](const HotFunction& function) {
        json.member("name", function.name);
        write_heat(json, function.heat);
      });
      json_list(json, "remarks", profile_.remarks, [&](const auto& text) { json.value(text); });
    });
  }

  // All its instructions in order, and the files that they came from.
  std::string function(const Query& query) {
    const HotFunction& hot = ranked()[query.index("function", ranked().size())];
    std::map<const model::ProfiledInstruction*, const Heat*> heats;
    for (const analysis::HotLine& line : hot.lines) {
      for (const auto& [heat, instruction] : line.instructions) heats[instruction] = &heat;
    }
    return json_object([&](JsonWriter& json) {
      std::set<std::string> files;
      json_objects(json, "instructions", hot.function->instructions, [&](const auto& instruction) {
        json.member("address", instruction.place.address);
        json.member("text", instruction.text);
        json_objects(json, "source", instruction.source, [&](const model::SourceLine& frame) {
          files.insert(frame.file);
          json.member("file", frame.file);
          json.member("line", uint64_t{frame.line});
        });
        write_heat(json, heats.contains(&instruction) ? *heats[&instruction] : Heat{});
      });
      json_objects(json, "sources", files, [&](const std::string& file) {
        json.member("file", file);
        json.member("text", text_in(profile_.sources, file));
      });
      json.member("advice", text_in(profile_.line_advice, hot.function->symbol));
    });
  }

 private:
  static std::string_view text_in(const std::map<std::string, std::string>& texts,
                                  const std::string& key) {
    const auto found = texts.find(key);
    return found != texts.end() ? found->second : std::string_view();
  }

  const std::vector<HotFunction>& ranked() {
    const std::scoped_lock lock(mutex_);
    if (read_) {
      profile_ = read_();
      ranked_ = analysis::rank_hotspots(profile_);
      read_ = nullptr;
    }
    return ranked_;
  }

  std::mutex mutex_;
  std::function<model::SampledProfile()> read_;
  model::SampledProfile profile_;
  std::vector<HotFunction> ranked_;
};

}  // namespace

Answers code_answers(std::function<model::SampledProfile()> read) {
  const auto code = std::make_shared<Code>(std::move(read));
  return {{"functions", std::bind_front(&Code::functions, code)},
          {"function", std::bind_front(&Code::function, code)}};
}

}  // namespace gputap::view
