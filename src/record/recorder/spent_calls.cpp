#include "record/recorder/spent_calls.h"

namespace gputap::record {
namespace {

using apigen::none;
using model::Word;
using Role = model::opencl::Adapter::Role;

// These stay whatever they are: some of their records may be yet to come, and they give context.
constexpr size_t recent_calls = 2000;
constexpr size_t most_writes = 256;

// Zero if there are several.
Word handle_in(const model::Call& call, int parameter) {
  if (parameter == apigen::the_result ||
      call.function->parameters[parameter].capture == apigen::Capture::plain) {
    return call.word(parameter);
  }
  const model::Blob handles = call.blob(parameter);
  return handles.count<Word>() == 1 ? handles.at<Word>(0) : 0;
}

}  // namespace

void SpentCalls::on_call(const model::Call& call) {
  const size_t index = seen_.size();
  seen_.push_back({{call.thread, call.entry.ticks}, call.entry.word(call.function->command_word)});
  if (keeps_launch(call)) {
    needed_before_ = index;
  } else if (call.failed || (!keeps_for_object(call) && !keeps_write(call))) {
    spend(index);
  }
}

bool SpentCalls::keeps_launch(const model::Call& call) {
  model::ForgottenLaunches& launches = seen_.back().launches;
  bool keeps = false;
  bool is_skipped = false;
  trace::for_each_record(call.late, [&](const model::Record& record) {
    keeps = keeps || record.type == wire::snapshot;
    if (record.type != wire::skipped || record.word(2) >= launches.skipped.size()) return;
    is_skipped = true;
    ++launches.skipped[record.word(2)];
  });
  for (const model::DeviceWork& work : call.work) {
    if (work.kind != wire::Work::kernel || work.launch == 0 || call.failed) continue;
    // Each kernel's first launch stays, to tell whether its types are known.
    keeps = kernels_.insert(work.kernel).second || !work.ended || keeps;
    const auto chooses = [&](const std::string& pattern) {
      return model::kernel_matches(pattern, work.kernel->name());
    };
    if (!is_skipped && (request_.kernels.empty() || std::ranges::any_of(request_.kernels, chooses)))
      ++launches.clean;
  }
  return keeps;
}

bool SpentCalls::keeps_for_object(const model::Call& call) {
  const apigen::Function& function = *call.function;
  const size_t index = seen_.size() - 1;
  // The events of commands are of no use to a finding.
  const bool makes_event = call.api->name == "opencl" && function.name.starts_with("clEnqueue");
  if (function.creates != none && !makes_event) {
    const Word handle = handle_in(call, function.creates);
    if (handle == 0) return true;
    spend_object(handle);
    objects_.emplace(handle, Object{index});
    // A clone has the arguments that its source had just then.
    if (model::opencl::Adapter::role_of(*call.api, function) == Role::clone) needed_before_ = index;
    return true;
  }
  if (const int counted = function.retains != none ? function.retains : function.releases;
      counted != none) {
    const auto found = objects_.find(handle_in(call, counted));
    if (found == objects_.end()) return false;
    function.retains != none ? found->second.retains.push_back(index)
                             : release(found->first, found->second);
    return true;
  }
  const Role role = model::opencl::Adapter::role_of(*call.api, function);
  if (role != Role::set_value && role != Role::set_address) return false;
  // Kernels that were made several at a time are not known yet.
  Object& kernel = objects_.try_emplace(call.word(0), Object{SIZE_MAX}).first->second;
  const auto [argument, is_first] = kernel.arguments.try_emplace(call.word(1), index);
  if (!is_first) spend(std::exchange(argument->second, index));
  return true;
}

void SpentCalls::release(Word handle, Object& object) {
  const size_t index = seen_.size() - 1;
  if (!object.retains.empty() && object.retains.back() >= needed_before_) {
    spend(object.retains.back());
    object.retains.pop_back();
    return spend(index);
  }
  object.releases.push_back(index);
  const model::Object* known = playback_.objects().by_handle(handle);
  if (known == nullptr || (known->references <= 0 && known->children == 0)) spend_object(handle);
}

bool SpentCalls::keeps_write(const model::Call& call) {
  const apigen::Function& function = *call.function;
  if (function.writes == none ||
      (function.written_word != none && call.exit.word(function.written_word) == 0)) {
    return false;
  }
  Object* object = object_at(call.word(function.writes));
  if (object == nullptr) return false;
  const std::array extent{call.word(function.writes), call.entry.word(function.offset),
                          call.exit.word(function.bytes_word)};
  auto& writes = object->writes;
  auto old = std::ranges::find_if(writes, [&](const auto& each) { return each.first == extent; });
  if (old == writes.end() && writes.size() == most_writes) old = writes.begin();
  if (old != writes.end()) {
    spend(old->second);
    writes.erase(old);
  }
  writes.emplace_back(extent, seen_.size() - 1);
  return true;
}

SpentCalls::Object* SpentCalls::object_at(Word handle_or_address) {
  uint64_t offset = 0;
  if (playback_.objects().by_address(handle_or_address, offset) == nullptr) offset = 0;
  const auto found = objects_.find(handle_or_address - offset);
  return found != objects_.end() ? &found->second : nullptr;
}

void SpentCalls::spend(size_t index) {
  if (index >= needed_before_) seen_[index].spent_at = seen_.size() - 1;
}

void SpentCalls::spend_object(Word handle) {
  const auto entry = objects_.extract(handle);
  if (!entry) return;
  const Object& object = entry.mapped();
  for (const auto& [parameter, index] : object.arguments) spend(index);
  for (const auto& [extent, index] : object.writes) spend(index);
  if (object.creation < needed_before_ || object.creation == SIZE_MAX) return;
  spend(object.creation);
  for (const size_t index : object.retains) spend(index);
  for (const size_t index : object.releases) spend(index);
}

void SpentCalls::conclude(model::ForgottenLaunches& launches) {
  const size_t horizon = seen_.size() - std::min(seen_.size(), recent_calls);
  for (const Seen& seen : seen_) {
    if (seen.spent_at >= horizon) continue;
    calls.push_back(seen.call);
    if (seen.command != 0) commands.push_back(seen.command);
    launches.clean += seen.launches.clean;
    for (size_t i = 0; i < launches.skipped.size(); ++i)
      launches.skipped[i] += seen.launches.skipped[i];
  }
  std::ranges::sort(calls);
  std::ranges::sort(commands);
}

}  // namespace gputap::record
