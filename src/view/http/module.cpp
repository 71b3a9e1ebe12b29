#include <fcntl.h>
#include <httplib.h>

#include "view/http/http.h"

namespace gputap::view {
namespace {

// Each of a browser's connections holds one.
constexpr size_t thread_count = 32;

void respond(const Handler& handler, const httplib::Request& request, httplib::Response& out) {
  Response response = handler({request.method,
                               request.get_header_value("Host"),
                               request.path,
                               {request.params.begin(), request.params.end()}});
  out.status = response.status;
  for (const auto& [name, value] : response.headers) out.set_header(name, value);
  // Given this way it is not compressed, which would take far longer than answering does.
  const auto body = std::make_shared<std::string>(std::move(response.body));
  out.set_content_provider(
      body->size(), response.type, [body](size_t offset, size_t size, httplib::DataSink& sink) {
        return offset + size <= body->size() && sink.write(body->data() + offset, size);
      });
}

}  // namespace

int gputap_serve(int port, const Handler& handler) {
  auto server = std::make_shared<httplib::Server>();
  server->new_task_queue = [] { return new httplib::ThreadPool(thread_count); };
  server->set_tcp_nodelay(true).set_keep_alive_max_count(1000);
  // The default would let a second server share the port, and take half of the requests.
  server->set_socket_options([](socket_t socket) {
    const int on = 1;
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  // Before routing, so that no request's body is ever read.
  server->set_pre_routing_handler([handler](const httplib::Request& in, httplib::Response& out) {
    respond(handler, in, out);
    return httplib::Server::HandlerResponse::Handled;
  });
  const std::string loopback = "127.0.0.1";
  const int bound = port == 0                              ? server->bind_to_any_port(loopback)
                    : server->bind_to_port(loopback, port) ? port
                                                           : -1;
  if (bound >= 0) std::thread([server] { server->listen_after_bind(); }).detach();
  return bound;
}

}  // namespace gputap::view
