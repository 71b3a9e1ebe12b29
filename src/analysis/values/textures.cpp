#include "analysis/values/textures.h"

#include "binary/listing.h"
#include "support/text.h"

namespace gputap::analysis {
namespace {

// The handles are `unsigned long long` or pointers.
bool may_hold_handle(const binary::Type& type) {
  using Kind = binary::Type::Kind;
  return type.kind == Kind::unsigned_integer
             ? type.name != "unsigned long"
             : type.kind != Kind::signed_integer && type.kind != Kind::floating;
}

}  // namespace

void TextureObjects::add(const model::Call& call) {
  const auto [effect, is_new] = effects_.try_emplace(call.function, Effect::none);
  if (const std::string& name = call.function->name;
      is_new && !call.function->parameters.empty() &&
      ((kinds_ == Kinds::all && matches("*Tex*Object*", name)) || matches("*Surf*Object*", name))) {
    if (matches("*Create*", name)) effect->second = Effect::creates;
    if (matches("*Destroy*", name)) effect->second = Effect::destroys;
  }
  if (effect->second == Effect::none || call.failed || !call.returned) return;
  if (effect->second == Effect::creates) {
    if (const auto handle = call.blob(0).at<model::Word>(0); handle != 0) ++live_[handle];
  } else if (--live_[call.word(0)] <= 0) {
    live_.erase(call.word(0));
  }
}

std::vector<std::string> TextureObjects::used_by(
    const model::Kernel& kernel, const std::function<std::string_view(size_t)>& argument) const {
  std::vector<std::string> names;
  for (size_t i = 0; !live_.empty() && i < kernel.parameters().size(); ++i) {
    const binary::Parameter& parameter = kernel.parameters()[i];
    const model::Blob words{argument(i)};
    for (size_t at = 0; may_hold_handle(parameter.type) && at < words.count<model::Word>(); ++at) {
      if (!live_.contains(words.at<model::Word>(at))) continue;
      names.push_back(
          (kinds_ == Kinds::all ? "the texture or surface object in " : "the surface object in ") +
          binary::name_label(parameter, i));
      break;
    }
  }
  return names;
}

}  // namespace gputap::analysis
