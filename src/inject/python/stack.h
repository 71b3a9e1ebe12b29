// Python stacks as call sites.
#pragma once

#include "inject/python/interpreter.h"

namespace gputap::inject {

// A site for the calling thread's Python stack alone, or zero if it has none. To name a module that
// it has not met, it takes the GIL. So call it only where Python code could run, not in a driver.
Word python_site();

// A site for the Python stack together with these native frames. It never waits for the GIL.
Word join_python_stack(Word native_site);

inline Word with_python_stack(Word native_site) {
  if (python::thread_state.load(std::memory_order_relaxed) == nullptr) return native_site;
  return join_python_stack(native_site);
}

}  // namespace gputap::inject
