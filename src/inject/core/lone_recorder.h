#pragma once

namespace gputap::inject {

// Starts a recorder for this process alone, with `socket` as its input. The program's wait() never
// sees it. Call it with signals blocked. On failure nothing holds the socket.
void start_lone_recorder(int socket);

}  // namespace gputap::inject
