#include "model/adapters/opencl/order.h"

namespace gputap::model::opencl {
namespace {

// The specification fixes these.
constexpr Word cl_queue_properties = 0x1093;
constexpr Word cl_queue_out_of_order = 1;
constexpr Word cl_event_execution_status = 0x11D3;
constexpr int32_t cl_complete = 0;

QueueTraits traits_of_queue(const Call& call) {
  const int parameter = call.function->find({"properties"});
  if (parameter == apigen::none) return {};
  Word bits = call.function->parameters[parameter].is_input() ? 0 : call.word(parameter);
  const Blob list = call.blob(parameter);
  for (size_t i = 0; i < list.count<Word>(); i += 2) {
    if (list.at<Word>(i) == cl_queue_properties) bits = list.at<Word>(i + 1);
  }
  return {.is_in_order = (bits & cl_queue_out_of_order) == 0};
}

// Positions of clGetEventInfo's parameters.
enum { info_event, info_name, info_size, info_value };

bool answered_complete(const Call& call) {
  if (call.word(info_name) != cl_event_execution_status) return false;
  const Blob status = call.blob(info_value);
  return status.count<int32_t>() != 0 && status.at<int32_t>(0) <= cl_complete;
}

}  // namespace

OrderRule order_rule(const apigen::Function& function) {
  using enum OrderRule::Action;
  const std::string& name = function.name;
  const int queue = function.find({"command_queue", "queues"});
  const int event = function.find({"event"});
  const int events = function.find({"event_wait_list", "event_list"});
  if (name.starts_with("clCreateCommandQueue"))
    return {.action = make_queue, .queue = apigen::the_result, .queue_traits = traits_of_queue};
  if (name == "clFinish") return {.action = wait_for_queue, .queue = queue};
  if (name == "clWaitForEvents") return {.action = wait_for_events, .events = events};
  if (name == "clGetEventInfo" && function.parameters.size() > info_value)
    return {.action = wait_for_events, .events = event, .applies = answered_complete};
  if (name == "clCreateUserEvent")
    return {.action = make_user_event, .signals = apigen::the_result};
  if (name == "clSetUserEventStatus") return {.action = set_user_event, .events = event};
  if (!name.starts_with("clEnqueue")) return {.is_partial = name == "clSetEventCallback"};
  OrderRule rule{.action = enqueue, .queue = queue, .events = events, .signals = event};
  if (name.starts_with("clEnqueueMarker")) rule.fence = OrderRule::Fence::marker;
  if (name.starts_with("clEnqueueBarrier") || name == "clEnqueueWaitForEvents")
    rule.fence = OrderRule::Fence::barrier;
  rule.is_partial = name.find("Semaphores") != std::string::npos;
  return rule;
}

}  // namespace gputap::model::opencl
