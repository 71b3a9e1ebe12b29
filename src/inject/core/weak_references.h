#pragma once

namespace gputap::inject {

// Call it before each dlopen that may load something.
void note_library_opening();

}  // namespace gputap::inject
