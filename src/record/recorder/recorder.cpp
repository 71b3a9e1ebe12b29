#include "record/recorder/recorder.h"

#include <algorithm>

#include "record/recorder/process_facts.h"
#include "support/error.h"
#include "wire/session.h"

namespace gputap::record {
namespace {

// The peer's pid, if it knows the session's secret.
std::optional<pid_t> admit(const File& connection, const std::string& key) {
  const timeval timeout{5, 0};
  setsockopt(connection.descriptor(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  wire::Hello hello{};
  ucred peer{};
  socklen_t size = sizeof peer;
  if (recv(connection.descriptor(), &hello, sizeof hello, 0) != sizeof hello ||
      hello.magic != wire::pool_magic || !std::ranges::equal(hello.session, key) ||
      getsockopt(connection.descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    return std::nullopt;
  }
  return peer.pid;
}

void send_pool(const File& connection, const Recording& recording,
               const std::optional<GateMessages>& gate) {
  const File pool = recording.open_pool_for_process();
  const File* ring = recording.ring_file();
  const std::array descriptors{pool.descriptor(), ring != nullptr ? ring->descriptor() : -1};
  const size_t size = (ring != nullptr ? 2 : 1) * sizeof(int);
  wire::DescriptorMessage message(gate ? const_cast<wire::Gate*>(&gate->gate) : nullptr,
                                  gate ? sizeof gate->gate : 0);
  cmsghdr* control = CMSG_FIRSTHDR(&message.header);
  *control = {CMSG_LEN(size), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(CMSG_DATA(control), descriptors.data(), size);
  sendmsg(connection.descriptor(), &message.header, MSG_NOSIGNAL);
  if (!gate) return;
  for (const std::string& rules : gate->apis)
    send(connection.descriptor(), rules.data(), rules.size(), MSG_NOSIGNAL);
}

}  // namespace

void Recorder::serve(File connection) {
  const std::scoped_lock lock(mutex_);
  const auto client = clients_.emplace(clients_.end());
  std::thread([this, client, connection = std::move(connection)]() mutable {
    record(std::move(connection), *client);
    const std::scoped_lock lock(mutex_);
    clients_.erase(client);
    changed_.notify_all();
  }).detach();
}

void Recorder::record(File connection, Client& client) {
  const std::optional<pid_t> pid = admit(connection, session_.key);
  if (!pid) return;
  ProcessFacts facts = describe_process(*pid);
  trace::ProcessInfo& info = facts.info;
  if (!info.rank) info.rank = session_.rank;
  if (info.rank) session_.roster().add_rank(*info.rank, facts.job_size);
  if (info.rank && !session_.scope.has_rank(*info.rank)) {
    send(connection.descriptor(), &wire::not_chosen, 1, MSG_NOSIGNAL);
    return;
  }
  std::optional<Recording> recording;
  std::string failure;
  const auto update = [&](const auto& change) {
    const std::scoped_lock lock(mutex_);
    change();
    if (recording && failure.empty() && !recording->failure().empty())
      failure = "recording stopped early: " + recording->failure();
    if (outcome_.failure[0] == '\0')
      failure.copy(outcome_.failure.data(), outcome_.failure.size() - 1);
    changed_.notify_all();
  };
  try {
    recording.emplace(session_, std::move(info), capture_room_);
    send_pool(connection, *recording, session_.gate);
    connection = {};
    update([&] { client.recording = &*recording; });
    for (uint64_t round = 0;;) {
      update([&] { round = round_; });
      if (!recording->step()) break;
      bool behind = false;
      update([&] { behind = (client.round = round) != round_; });
      if (!behind) recording->wait();
    }
    recording->finish();
    if (recording->failure().empty()) failure = recording->capture_failure();
  } catch (const std::exception& error) {
    failure = fmt::format("recording stopped early: {}", error.what());
    const auto* system_error = dynamic_cast<const SystemError*>(&error);
    const auto code = static_cast<char>(system_error != nullptr ? system_error->code() : EIO);
    if (connection) send(connection.descriptor(), &code, 1, MSG_NOSIGNAL);
  }
  update([&] {
    client.recording = nullptr;
    ++outcome_.processes;
    outcome_.calls += recording ? recording->calls() : 0;
    outcome_.operators += recording ? recording->operators() : 0;
  });
}

Outcome Recorder::settle() {
  std::unique_lock lock(mutex_);
  const uint64_t round = ++round_;
  for (const Client& client : clients_) {
    if (client.recording != nullptr) client.recording->poke();
  }
  changed_.wait(lock, [&] {
    return std::ranges::all_of(clients_,
                               [&](const Client& client) { return client.round == round; });
  });
  Outcome outcome = outcome_;
  outcome.running = clients_.size();
  outcome.processes += clients_.size();
  return outcome;
}

bool Recorder::is_idle() {
  const std::scoped_lock lock(mutex_);
  return clients_.empty();
}

}  // namespace gputap::record
