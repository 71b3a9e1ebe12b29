#include "model/lifetimes.h"

namespace gputap::model {
namespace {

using apigen::none;
using apigen::the_result;

const std::string* handle_prefix(const apigen::Description& api, int type) {
  if (type == none || api.types[type].kind != binary::Type::Kind::pointer) return nullptr;
  const auto found = api.handles.find(api.types[type].name);
  return found != api.handles.end() ? &found->second : nullptr;
}

bool is_captured(const apigen::Function& function, int parameter) {
  return parameter != the_result &&
         function.parameters[parameter].capture != apigen::Capture::plain;
}

}  // namespace

int element_type(const Call& call, const apigen::Parameter& parameter) {
  if (parameter.selector == none) return parameter.element;
  const auto found = call.api->selected.find(call.word(parameter.selector));
  return found != call.api->selected.end() ? found->second : none;
}

Lifetimes::Target Lifetimes::target(const apigen::Description& api,
                                    const apigen::Function& function, int parameter,
                                    Objects& objects) {
  if (parameter == none) return {};
  int type = function.result_type;
  if (parameter != the_result) {
    const apigen::Parameter& described = function.parameters[parameter];
    type = is_captured(function, parameter) ? described.element : described.type;
  }
  const std::string* prefix = handle_prefix(api, type);
  return {parameter, prefix == nullptr,
          objects.kind(prefix != nullptr ? *prefix : Objects::memory_prefix)};
}

Lifetimes::Lifetimes(const apigen::Description& api, const apigen::Function& function,
                     Objects& objects)
    : created_(target(api, function, function.creates, objects)),
      retained_(target(api, function, function.retains, objects)),
      released_(target(api, function, function.releases, objects)) {
  for (int i = 0; i < std::ssize(function.parameters); ++i) {
    const apigen::Parameter& parameter = function.parameters[i];
    if (released_.by_address && parameter.name == "size" &&
        function.role == apigen::Role::allocation)
      released_size_ = i;
    if (parameter.is_output() && i != function.creates &&
        (parameter.selector != none || handle_prefix(api, parameter.element) != nullptr)) {
      outputs_.push_back(i);
    }
  }
  acts_on_exit_ = function.creates != none || function.retains != none ||
                  function.releases != none || !outputs_.empty();
}

void Lifetimes::change(const Target& target, int change, const Call& call, Objects& objects) {
  if (target.parameter == none) return;
  call.for_each_handle(target.parameter, [&](Word handle) {
    objects.change_references(handle, change, target.by_address);
  });
}

void Lifetimes::enter(const Call& call, Objects& objects) const {
  change(released_, -1, call, objects);
}

void Lifetimes::exit(const Call& call, Objects& objects, Devices& devices) const {
  const apigen::Function& function = *call.function;
  // A link that fails may still make a program, which holds the log.
  const bool made_anyway = function.builds == the_result && call.word(the_result) != 0;
  if (call.failed && !made_anyway) return change(released_, 1, call, objects);
  change(retained_, 1, call, objects);
  if (released_size_ != none)
    objects.release_above(call.word(released_.parameter), call.word(released_size_));
  if (created_.parameter != none) {
    // The bytes of a call that does device work are what it moves, not the size of its event.
    const uint64_t bytes = function.work == Work::none ? call.exit.word(function.bytes_word) : 0;
    Object object{created_.kind, 0, &function, call.site, bytes, call.entry.word(function.parent)};
    const Word device = call.exit.word(function.device_word);
    object.follows_use = device == wire::device_of_first_use;
    object.devices = Objects::bit_of(device != 0 && !object.follows_use ? devices.find(device)
                                                                        : devices.unknown());
    // An address may be the first member of a struct.
    const bool is_single =
        created_.by_address && created_.parameter != the_result &&
        function.parameters[created_.parameter].capture == apigen::Capture::out_one;
    bool is_first = true;
    call.for_each_handle(created_.parameter, [&](Word handle) {
      if (std::exchange(is_first, false) || !is_single)
        objects.create(handle, object, created_.by_address);
    });
  }
  for (const int output : outputs_) {
    const std::string* prefix =
        handle_prefix(*call.api, element_type(call, function.parameters[output]));
    if (prefix == nullptr) continue;
    const uint32_t kind = objects.kind(*prefix);
    call.for_each_handle(output, [&](Word handle) { objects.mention(handle, kind); });
  }
}

}  // namespace gputap::model
