#pragma once

#include <deque>
#include <future>

#include "view/answers.h"
#include "view/http/http.h"
#include "view/page.h"

namespace gputap::view {

// Answers requests that know its token: with the page, and with what the page asks of the subjects.
class Site {
 public:
  explicit Site(const std::vector<Subject>& subjects);

  // Returns the address. The site must then outlive the process. Throws Error if it cannot listen.
  std::string listen(int port);
  // An address that leads here once. Other users can read a browser's command line.
  std::string ticket() const { return address_of(ticket_); }
  int port() const { return port_; }
  // Returns once no subject is being opened, so that none leaves files behind.
  void stop();

 private:
  struct Entry {
    Subject subject;
    Loading loading{};
    std::once_flag started{};
    std::shared_future<Answers> answers{};
  };

  static const std::shared_future<Answers>& opened(Entry& entry);
  std::string address_of(const std::string& secret) const;
  Response respond(const Request& request);
  std::string answer(std::string_view name, const Query& query);
  std::string status(Entry& entry);

  std::deque<Entry> entries_;
  std::string token_ = random_token();
  std::string ticket_ = random_token();
  std::atomic<bool> is_ticket_used_{false};
  int port_ = 0;
};

}  // namespace gputap::view
