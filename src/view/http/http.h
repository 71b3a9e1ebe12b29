// The web server is a module, so that only `view` pays for loading its libraries.
#pragma once

#include <functional>
#include <map>
#include <string>

namespace gputap::view {

struct Request {
  std::string method;
  std::string host;
  std::string path;
  std::map<std::string, std::string> parameters;
};

struct Response {
  int status = 200;
  std::string type;
  std::string body;
  std::map<std::string, std::string> headers{};
};

using Handler = std::function<Response(const Request&)>;

// Listens on loopback, on any free port for 0, and serves from other threads until the process
// ends. Returns the port, or -1 with errno set.
extern "C" [[gnu::visibility("default")]] int gputap_serve(int port, const Handler& handler);

}  // namespace gputap::view
