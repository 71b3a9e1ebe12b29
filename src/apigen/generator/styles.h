// The sources that `gputap shim` writes.
#pragma once

#include "apigen/generator/user_api.h"

namespace gputap::apigen {

std::string sections_source(const UserApi& api, const Request& request);
std::string forward_source(const UserApi& api, const Request& request);

struct TracerSource {
  std::string code;
  std::string version_script;      // Empty unless a function has several versions.
  std::vector<std::string> flags;  // To compile it with.
};
TracerSource tracer_source(const UserApi& api);

}  // namespace gputap::apigen
