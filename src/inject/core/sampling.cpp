#include "inject/core/environment.h"
#include "inject/core/process.h"
#include "wire/samples.h"

namespace gputap::inject {
namespace {

// The recorder samples a process only once it has connected.
__attribute__((constructor)) void attach_before_main() {
  if (launch_variable(wire::sample_variable) != nullptr) attach();
}

}  // namespace
}  // namespace gputap::inject
