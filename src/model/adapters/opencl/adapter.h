#pragma once

#include "model/adapters/opencl/programs.h"

namespace gputap::model::opencl {

// Follows clSetKernelArg, so that each launch has the arguments that were set at the time.
class Adapter {
 public:
  enum class Role : uint8_t { none, set_value, set_address, clone, launch_range, launch_task };

  Adapter(Programs& programs, bool follows_arguments)
      : programs_(programs), follows_arguments_(follows_arguments) {}

  static Role role_of(const apigen::Description& api, const apigen::Function& function);
  // None for a role that it need not follow.
  Role if_followed(Role role) const {
    const bool sets = role == Role::set_value || role == Role::set_address;
    return sets && !follows_arguments_ ? Role::none : role;
  }

  void add_kernel(const Record& record);
  // Adds the launch, if the call is one.
  void follow(Role role, const Call& call, std::vector<DeviceWork>& work);
  void forget_arguments();

  // For a call to clSetKernelArg, the parameter that it sets.
  const binary::Parameter* parameter_set_by(const Call& call) const;

 private:
  struct State {
    const Kernel* kernel = nullptr;
    std::vector<HeldArgument> arguments;
  };

  void set_argument(Role role, const Call& call);
  DeviceWork launch(Role role, const Call& call);

  Programs& programs_;
  bool follows_arguments_;
  trace::WordMap<State> kernels_;
  // From a clone's call until its description, which follows at once.
  std::unordered_map<Word, std::vector<HeldArgument>> clones_;
};

}  // namespace gputap::model::opencl
