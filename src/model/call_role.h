#pragma once

#include "model/call.h"

namespace gputap::model {

// What a function keeps its thread busy with, as far as a waiting device is concerned.
struct CallRole {
  enum class Kind : uint8_t { other, build, transfer, wait, allocation, launch, mpi };
  Kind kind = Kind::other;
  bool always_blocks = false;
  int blocking = apigen::none;  // The parameter that says whether it does.

  // Whether the call returned only once this work had gone between host and device.
  bool blocks_on(const Call& call, const DeviceWork& work) const {
    return kind == Kind::transfer && work.kind != Work::on_device &&
           (always_blocks || (blocking != apigen::none && call.word(blocking) != 0));
  }
};

CallRole role_of(const apigen::Description& api, const apigen::Function& function);

}  // namespace gputap::model
