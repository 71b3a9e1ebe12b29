#include "inject/values/plan.h"

#include "inject/core/gate.h"
#include "inject/core/questions.h"

namespace gputap::inject {
namespace {

// Equal plans are stored once, and never freed.
constinit HandleMap<std::atomic<const KernelPlan*>> plans;
constinit HandleMap<std::atomic<Word>> launches_by_name;

std::span<const wire::NumberRange> chosen_numbers() {
  const wire::InspectionSettings& settings = process.pool->inspection;
  return {settings.ranges.data(), std::min<size_t>(settings.range_count, settings.ranges.size())};
}

}  // namespace

const KernelPlan* KernelPlan::ask(Word kernel) {
  LocalArray<char> answer;
  ask_recorder(wire::Question::plan, kernel, answer);
  if (answer.size() < sizeof(wire::Plan)) return nullptr;
  std::atomic<const KernelPlan*>* known =
      plans.find_or_add(reinterpret_cast<void*>(digest(answer.begin(), answer.size())));
  if (known != nullptr && known->load() != nullptr) return known->load();
  auto* plan = make<KernelPlan>();
  if (plan == nullptr) return nullptr;
  std::swap<Array<char>>(plan->bytes_, answer);
  if (known != nullptr) known->store(plan);
  return plan;
}

const KernelPlan* KernelPlan::of(std::atomic<const KernelPlan*>& known, Word kernel) {
  if (known.load() == nullptr) known.store(ask(kernel));
  return known.load();
}

bool KernelPlan::may_choose(std::atomic<const KernelPlan*>& known, Word kernel, Word launch) {
  const wire::InspectionSettings& settings = process.pool->inspection;
  if (settings.mode.load() == wire::Inspection::none || process.pool->stopped.load() != 0 ||
      !window_is_open()) {
    return false;
  }
  if (settings.chooses_kernels == 0) return wire::is_chosen(chosen_numbers(), launch);
  const KernelPlan* plan = of(known, kernel);
  return plan != nullptr && plan->header().chosen != 0;
}

const KernelPlan* KernelPlan::for_launch(std::atomic<const KernelPlan*>& known, Word kernel,
                                         Word launch) {
  if (!may_choose(known, kernel, launch)) return nullptr;
  const KernelPlan* plan = of(known, kernel);
  const auto count_by_name = [plan]() -> std::optional<int64_t> {
    // A forked child counts from the start.
    std::atomic<Word>* count = launches_by_name.find_or_add(
        reinterpret_cast<void*>(plan->header().name_digest + process.epoch.load()));
    return count != nullptr ? std::optional<int64_t>(++*count) : std::nullopt;
  };
  return wire::is_chosen_launch(chosen_numbers(), process.pool->inspection.chooses_kernels != 0,
                                launch, count_by_name)
             ? plan
             : nullptr;
}

const wire::PointerPlan& KernelPlan::pointer(uint32_t parameter, uint32_t position) const {
  return *std::find_if(pointers(), pointers() + header().pointer_count - 1,
                       [&](const wire::PointerPlan& each) {
                         return each.parameter == parameter && each.position == position;
                       });
}

wire::Layout KernelPlan::layout(const wire::PointerPlan& pointer) const {
  return {pointer.stride, {runs() + pointer.first_run, pointer.run_count}};
}

wire::Layout KernelPlan::addresses(const wire::PointerPlan& pointer) const {
  return {pointer.address_stride,
          {runs() + pointer.first_run + pointer.run_count, pointer.address_run_count}};
}

}  // namespace gputap::inject
