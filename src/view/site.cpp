#include "view/site.h"

#include <dlfcn.h>

#include <cstring>

#include "support/error.h"
#include "support/file.h"

namespace gputap::view {
namespace {

constexpr std::chrono::milliseconds progress_interval{150};
constexpr const char* json_type = "application/json";

// A page from elsewhere can reach loopback under its own name. A tunnel may change the port.
bool is_local(std::string_view host) {
  if (!host.ends_with(']')) host = host.substr(0, host.rfind(':'));
  return host == "localhost" || host == "127.0.0.1" || host == "[::1]";
}

// In constant time, so that timing does not leak the secret.
bool starts_with_secret(std::string_view path, const std::string& secret) {
  if (path.size() <= secret.size()) return false;
  unsigned difference = 0;
  for (size_t i = 0; i < secret.size(); ++i) difference |= path[i + 1] ^ secret[i];
  return difference == 0;
}

Response refusal(int status, const std::string& text) {
  return {status, "text/plain; charset=utf-8", text + '\n'};
}

}  // namespace

Site::Site(const std::vector<Subject>& subjects) {
  for (const Subject& subject : subjects) entries_.emplace_back().subject = subject;
}

std::string Site::listen(int port) {
  void* module = dlopen((library_directory() / "view-server.so").c_str(), RTLD_NOW);
  if (module == nullptr)
    throw Error("cannot load the web server: {}; install gputap again", dlerror());
  const auto serve = reinterpret_cast<decltype(&gputap_serve)>(dlsym(module, "gputap_serve"));
  port_ = serve(port, [this](const Request& request) {
    Response response = respond(request);
    response.headers.insert({{"Cache-Control", "no-store"},
                             {"Referrer-Policy", "no-referrer"},
                             {"X-Content-Type-Options", "nosniff"},
                             {"X-Frame-Options", "DENY"},
                             {"Cross-Origin-Resource-Policy", "same-origin"}});
    return response;
  });
  if (port_ < 0) {
    throw Error("cannot listen on port {}: {}; choose another with --port", port,
                std::strerror(errno));
  }
  opened(entries_.front());
  return address_of(token_);
}

std::string Site::address_of(const std::string& secret) const {
  return fmt::format("http://127.0.0.1:{}/{}/", port_, secret);
}

void Site::stop() {
  for (Entry& entry : entries_) entry.loading.is_cancelled = true;
  for (Entry& entry : entries_) opened(entry).wait();
}

const std::shared_future<Answers>& Site::opened(Entry& entry) {
  std::call_once(entry.started, [&] {
    entry.answers = std::async(std::launch::async, [&entry] {
      entry.loading.advance(0);
      return entry.subject.open(entry.loading);
    });
  });
  return entry.answers;
}

Response Site::respond(const Request& request) {
  if (!is_local(request.host))
    return refusal(403, "gputap answers only to localhost. From elsewhere, use an SSH tunnel.");
  if (request.method != "GET") return refusal(405, "gputap only answers GET.");
  const auto home = [&] {
    return Response{302, "text/plain", "\n", {{"Location", '/' + token_ + '/'}}};
  };
  if (starts_with_secret(request.path, ticket_) && !is_ticket_used_.exchange(true)) return home();
  if (!starts_with_secret(request.path, token_))
    return refusal(403, "Open the whole address that gputap view printed, with its token.");
  const std::string_view rest = std::string_view(request.path).substr(token_.size() + 1);
  if (rest.empty()) return home();
  if (rest == "/") return {200, "text/html; charset=utf-8", page_html()};
  try {
    std::string json = rest[0] == '/' ? answer(rest.substr(1), Query(request.parameters)) : "";
    return json.empty() ? refusal(404, "There is no such page.")
                        : Response{200, json_type, std::move(json)};
  } catch (const std::exception& error) {
    return refusal(400, error.what());
  }
}

// Empty if there is no such question.
std::string Site::answer(std::string_view name, const Query& query) {
  Entry& entry = entries_[query.index("subject", entries_.size())];
  if (name == "status") return status(entry);
  const Answers& answers = opened(entry).get();
  const auto found = answers.find(name);
  return found != answers.end() ? found->second(query) : "";
}

// It waits a little, so the page hears at once that the subject is open, without asking often.
std::string Site::status(Entry& entry) {
  const bool is_done = opened(entry).wait_for(progress_interval) == std::future_status::ready;
  const auto label = [](const Entry& each) { return each.subject.label; };
  return to_text(Json{{"state", is_done ? "ready" : "loading"},
                      {"fraction", entry.loading.fraction.load()},
                      {"subjects", json_array(entries_, label)}});
}

}  // namespace gputap::view
