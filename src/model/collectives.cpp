#include "model/collectives.h"

#include <fmt/core.h>

#include "model/playback.h"
#include "model/value_text.h"
#include "support/text.h"

namespace gputap::model {
namespace {

using Step = CollectiveRule::Step;

constexpr size_t entries_kept = 256;
constexpr size_t released_groups_kept = 64;

// Some libraries' handles are narrower than a word.
template <typename Visit>
void for_each_narrow_handle(const Call& call, int parameter, Visit visit) {
  if (parameter == apigen::none) return;
  const apigen::Parameter& described = call.function->parameters[parameter];
  if (described.element == apigen::none) return visit(call.word(parameter));
  const size_t size = std::clamp<size_t>(call.api->types[described.element].size, 1, sizeof(Word));
  for (std::string_view bytes = call.blob(parameter).bytes; bytes.size() >= size;
       bytes.remove_prefix(size)) {
    Word handle = 0;
    std::memcpy(&handle, bytes.data(), size);
    visit(handle);
  }
}

Word handle_in(const Call& call, int parameter) {
  Word last = 0;
  for_each_narrow_handle(call, parameter, [&](Word handle) { last = handle; });
  return last;
}

}  // namespace

uint64_t Group::enter(const Entry& entry) {
  if (latest.size() == entries_kept) latest.pop_front();
  latest.push_back(entry);
  return ++count;
}

std::shared_ptr<Group> Collectives::group_of(const CollectiveRule& rule, const Call& call) {
  const auto world = [&] {
    if (world_ == nullptr) world_ = std::make_shared<Group>(Group{rule.world, rule.world, true});
    return world_;
  };
  if (rule.unique_id != apigen::none) {
    return std::make_shared<Group>(
        Group{.key = "id " + std::string(call.blob(rule.unique_id).bytes),
              .name = "a new communicator",
              .size = call.entry.word(rule.size)});
  }
  if (rule.group == apigen::none) return world();
  std::shared_ptr<Group>& group = groups_[handle_in(call, rule.group)];
  if (group == nullptr) {
    const std::string name = subject_text(playback_, call, rule.group);
    group = name == rule.world ? world() : std::make_shared<Group>(Group{"", name});
  }
  return group;
}

void Collectives::add_group(const CollectiveRule& rule, const Call& call,
                            const std::shared_ptr<Group>& from) {
  // A rank that is left out gets the null handle.
  const std::string text = subject_text(playback_, call, rule.makes);
  if (text.find("NULL") != std::string::npos) return;
  std::shared_ptr<Group> group = rule.unique_id != apigen::none ? from : std::make_shared<Group>();
  group->name = trimmed(text, "[]");
  if (group != from && !from->key.empty() && rule.members != CollectiveRule::Members::unknown) {
    const bool is_by_host = rule.members == CollectiveRule::Members::by_host;
    // A digest, so that a long line of copies does not make long keys.
    group->key = fmt::format("{:x} {} {} {}", std::hash<std::string>()(from->key), from->count,
                             call.entry.word(rule.color), is_by_host ? playback_.info().host : "");
  }
  groups_[handle_in(call, rule.makes)] = group;
}

Collective Collectives::follow(const CollectiveRule& rule, const Call& call) {
  Collective found;
  switch (rule.step) {
    case Step::none: break;
    case Step::enter: {
      const std::shared_ptr<Group> group = group_of(rule, call);
      const Group::Entry entry{call.function->name, call.site};
      found = {group, group->enter(entry), entry};
      if (!call.returned && rule.unique_id != apigen::none) released_.push_back(group);
      if (!call.returned || call.failed) break;
      if (rule.makes != apigen::none) add_group(rule, call, group);
      if (rule.requests != apigen::none) requests_[handle_in(call, rule.requests)] = found;
      if (!unlaunched_) unlaunched_ = found;
      break;
    }
    case Step::wait:
      for_each_narrow_handle(call, rule.requests, [&](Word handle) {
        const auto request = requests_.find(handle);
        if (request != requests_.end() && !found) found = request->second;
      });
      break;
    case Step::request: requests_.erase(handle_in(call, rule.requests)); break;
    case Step::end_batch: return std::exchange(unlaunched_, {});
    case Step::release:
      if (const auto group = groups_.find(handle_in(call, rule.group)); group != groups_.end()) {
        if (released_.size() >= released_groups_kept) released_.pop_front();
        released_.push_back(group->second);
        groups_.erase(group);
      }
  }
  return found;
}

std::vector<std::shared_ptr<Group>> Collectives::groups() const {
  std::vector<std::shared_ptr<Group>> all(released_.begin(), released_.end());
  for (const auto& [handle, group] : groups_) all.push_back(group);
  if (world_ != nullptr) all.push_back(world_);
  return all;
}

}  // namespace gputap::model
