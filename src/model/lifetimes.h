#pragma once

#include "model/objects.h"

namespace gputap::model {

// What calls to one function do to objects, as its description says.
class Lifetimes {
 public:
  Lifetimes() = default;
  Lifetimes(const apigen::Description& api, const apigen::Function& function, Objects& objects);

  // A release counts from the call's start: by its end another thread may have the same handle.
  bool acts_on_entry() const { return released_.parameter != apigen::none; }
  void enter(const Call& call, Objects& objects) const;

  bool acts_on_exit() const { return acts_on_exit_; }
  void exit(const Call& call, Objects& objects, Devices& devices) const;

 private:
  struct Target {
    int parameter = apigen::none;
    bool by_address = false;
    uint32_t kind = 0;
  };

  static Target target(const apigen::Description& api, const apigen::Function& function,
                       int parameter, Objects& objects);
  static void change(const Target& target, int change, const Call& call, Objects& objects);

  Target created_;
  Target retained_;
  Target released_;
  int released_size_ = apigen::none;  // One call may unmap several mappings.
  std::vector<int> outputs_;          // Those that may hold handles.
  bool acts_on_exit_ = false;
};

// The type of a parameter's captured bytes in this call, or apigen::none.
int element_type(const Call& call, const apigen::Parameter& parameter);

}  // namespace gputap::model
