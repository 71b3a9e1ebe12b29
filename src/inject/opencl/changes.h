// Whether anything can have written to a buffer since the last launch was examined. Any command
// counts as a write to all of them, as a kernel may write outside its arguments.
#pragma once

#include <CL/cl.h>

#include "inject/values/device.h"

namespace gputap::inject::opencl {

// These do nothing unless values are inspected.

// Around each command of the program's, from before its call until it is seen to have ended.
void command_beginning();
void command_ended();
// For any other change to a buffer, such as its creation under a handle that was another's.
void buffers_changed();
void count_maps(int change);
// From now on buffers may change with no call that we know: they are shared with another API or
// process, or an unknown function was called.
void buffers_may_change_unseen();

// The version that the thread's present command began. It is as of the one before.
Word version_of_own_command();
// `version` if the source is as of it and will stay so until the next, and otherwise zero.
Word confirm_version(const Source& source, Word version);

}  // namespace gputap::inject::opencl
