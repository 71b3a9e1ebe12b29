#pragma once

namespace gputap::inject {

// Points the libraries that this thread has opened RTLD_DEEPBIND at our wrappers.
void reach_deeply_bound_libraries();

}  // namespace gputap::inject
