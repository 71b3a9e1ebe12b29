#pragma once

#include "inject/core/containers.h"
#include "wire/values.h"

namespace gputap::inject {

// What the recorder, which can read sources and DWARF, says of a kernel's pointers.
class KernelPlan {
 public:
  // Null if the launch is not to be inspected. It asks the recorder when `known` is still null.
  static const KernelPlan* for_launch(std::atomic<const KernelPlan*>& known, Word kernel,
                                      Word launch);
  // Whether that may give a plan. Unlike it, this does not count the launch.
  static bool may_choose(std::atomic<const KernelPlan*>& known, Word kernel, Word launch);

  const wire::PointerPlan& pointer(uint32_t parameter, uint32_t position) const;
  // The one for memory of which the signature says nothing.
  const wire::PointerPlan& fallback() const { return pointers()[header().pointer_count - 1]; }
  const wire::PointerPlan& pointee(const wire::PointerPlan& pointer) const {
    return pointer.pointee < header().pointer_count ? pointers()[pointer.pointee] : fallback();
  }
  wire::Layout layout(const wire::PointerPlan& pointer) const;
  // Where the elements are declared to hold pointers.
  wire::Layout addresses(const wire::PointerPlan& pointer) const;

  template <typename Visit>
  void for_each_variable(Visit visit) const {
    for (const char* name = names(); name < bytes_.end(); name += std::strlen(name) + 1)
      visit(name);
  }

 private:
  static const KernelPlan* ask(Word kernel);
  static const KernelPlan* of(std::atomic<const KernelPlan*>& known, Word kernel);
  const wire::Plan& header() const { return *reinterpret_cast<const wire::Plan*>(bytes_.begin()); }
  const wire::PointerPlan* pointers() const {
    return reinterpret_cast<const wire::PointerPlan*>(&header() + 1);
  }
  const wire::ScalarRun* runs() const {
    return reinterpret_cast<const wire::ScalarRun*>(pointers() + header().pointer_count);
  }
  const char* names() const { return reinterpret_cast<const char*>(runs() + header().run_count); }

  Array<char> bytes_;
};

}  // namespace gputap::inject
