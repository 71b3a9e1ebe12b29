#include "inject/core/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <utility>

#include "inject/core/environment.h"
#include "inject/core/gate.h"
#include "inject/core/lone_recorder.h"
#include "inject/core/modules.h"
#include "inject/core/own_work.h"
#include "inject/core/writer.h"
#include "inject/python/interpreter.h"
#include "wire/session.h"

namespace gputap::inject {

constinit Process process{};

namespace {

constinit uint32_t attachments = 0;  // Survives a fork.

struct Answer {
  bool came = false;
  std::array<int, 2> descriptors{-1, -1};  // The pool's and the ring's.
  bool has_gate = false;
  bool is_chosen = true;
};

// Takes the socket. Where there is no pool, errno says why.
Answer ask_for_pool(int socket, const char* session) {
  wire::Hello hello{wire::pool_magic, {}};
  std::memcpy(hello.session.data(), session, hello.session.size());
  const timeval timeout{30, 0};
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  wire::DescriptorMessage message(&gate, sizeof gate);
  const ssize_t size = send(socket, &hello, sizeof hello, MSG_NOSIGNAL) == sizeof hello
                           ? TEMP_FAILURE_RETRY(recvmsg(socket, &message.header, MSG_CMSG_CLOEXEC))
                           : 0;
  Answer answer{
      .came = size > 0, .has_gate = size > 1, .is_chosen = message.byte != wire::not_chosen};
  if (const cmsghdr* control = answer.came ? CMSG_FIRSTHDR(&message.header) : nullptr)
    std::memcpy(answer.descriptors.data(), CMSG_DATA(control), control->cmsg_len - CMSG_LEN(0));
  errno = !answer.came ? ECONNREFUSED : message.byte != 0 ? message.byte : EMFILE;
  if (answer.has_gate && !receive_gate_rules(socket)) {
    for (int& descriptor : answer.descriptors) close(std::exchange(descriptor, -1));
  }
  close(socket);
  return answer;
}

Answer ask_running_recorder(const char* session) {
  const int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  const wire::SocketAddress address(session);
  ucred peer{};
  socklen_t size = sizeof peer;
  // Once the recorder has ended, another user could bind its name.
  if (TEMP_FAILURE_RETRY(connect(connection, address.get(), wire::SocketAddress::size)) == 0 &&
      getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
      (peer.uid == geteuid() || peer.uid == 0)) {
    return ask_for_pool(connection, session);
  }
  close(connection);
  return {};
}

// For a process that replaced gputap, outlives the command, or runs where the socket cannot be
// reached.
Answer ask_new_recorder(const char* session) {
  std::array<int, 2> sockets{};
  if (launch_variable(wire::program_variable) == nullptr ||
      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    return {};
  }
  start_lone_recorder(sockets[1]);
  close(sockets[1]);
  return ask_for_pool(sockets[0], session);
}

// Takes the descriptor, as programs close those that they do not know.
void* map_shared(int descriptor, size_t size) {
  if (descriptor < 0) return nullptr;
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  close(descriptor);
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, size, MADV_DONTFORK);
  madvise(memory, size, MADV_DONTDUMP);
  return memory;
}

// Leaves the empty file by which a trace counts lost calls, here the one that is under way.
void mark_unrecorded() {
  const char* trace = launch_variable(wire::trace_variable);
  utsname system{};
  if (trace == nullptr || uname(&system) != 0) return;
  std::ranges::replace(system.nodename, '/', '_');
  std::array<char, PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%s/%s.%d.%lu.1.lost", trace, system.nodename, getpid(),
                wire::clock_ns(CLOCK_REALTIME));
  syscall(SYS_mknodat, AT_FDCWD, path.data(), S_IFREG | 0666, 0);  // It needs no descriptor.
}

void open_pool() {
  const char* session = launch_variable(wire::session_variable);
  if (session == nullptr || std::strlen(session) != wire::session_length) return;
  Answer answer = ask_running_recorder(session);
  process.has_own_recorder = !answer.came;
  if (!answer.came) answer = ask_new_recorder(session);
  if (!answer.is_chosen) return;
  const std::array<int, 2>& descriptors = answer.descriptors;
  process.ring =
      static_cast<wire::ContentRing*>(map_shared(descriptors[1], sizeof(wire::ContentRing)));
  process.pool =
      static_cast<wire::Pool*>(map_shared(descriptors[0], wire::pool_bytes(wire::max_blocks)));
  if (process.pool == nullptr) {
    complain("this process goes on unrecorded, as it could not set up its trace", strerror(errno));
    if (!answer.came) mark_unrecorded();  // Otherwise a recorder has made its files.
    return;
  }
  // Past the file's end a read raises SIGBUS, and Valgrind's leak check would try every word there.
  syscall(SYS_mprotect, process.pool->blocks(), wire::max_blocks * wire::block_bytes, PROT_NONE);
  process.is_gated = answer.has_gate;
  process.uses_tsc = process.pool->uses_tsc != 0;
  process.records_tensors = process.pool->inspection.records_tensors != 0;
  // A pool that was stopped from the start may have only its first page.
  process.inspects = process.pool->stopped.load() == 0 &&
                     process.pool->inspection.mode.load() != wire::Inspection::none;
}

void wipe_on_fork() {
  if (madvise(&process, sizeof process, MADV_WIPEONFORK) == 0) return;
  // Sandboxes such as gVisor lack the advice.
  pthread_atfork(nullptr, nullptr,
                 [] { std::memset(static_cast<void*>(&process), 0, sizeof process); });
}

// Nobody waits for a lone recorder, and a batch scheduler kills it as soon as the process ends.
void wait_for_drain(wire::Pool& pool) {
  constexpr int timeout_ms = 1000;
  const uint32_t passes = pool.passes.load();  // The one under way may have begun too early.
  for (int waited = 0; waited < timeout_ms && recorder_is_working(pool); ++waited) {
    const uint32_t now = pool.passes.load();
    if (now - passes >= 2) return;
    wire::request(pool, wire::drain_all);
    wire::sleep_while(pool.passes, now, 1);
  }
}

__attribute__((destructor(101))) void mark_exit() {
  mark_ending(wire::Ending::exit);
  if (process.pool != nullptr && process.has_own_recorder) wait_for_drain(*process.pool);
}

}  // namespace

wire::Pool* attach() {
  if (process.epoch.load(std::memory_order_acquire) != 0) return process.pool;
  const KeepErrno keep_errno;
  // A handler that made a traced call here would wait for its own thread.
  const OwnWork own_work;
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, wipe_on_fork);
  {
    const Lock lock(process.attach_lock);
    if (process.epoch.load() == 0) {
      const LoadedObject self = object_at(word(&process));
      hide_from_race_detectors(reinterpret_cast<void*>(self.start), self.end - self.start);
      open_pool();
      python::answer_sampler();
      process.pid = getpid();
      process.epoch.store(++attachments);
    }
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return process.pool;
}

bool map_new_blocks(wire::Pool& pool) {
  const uint32_t count = pool.block_count.load();
  if (syscall(SYS_mprotect, pool.blocks(), count * wire::block_bytes, PROT_READ | PROT_WRITE) !=
      0) {
    pool.stopped.store(1);
    return false;
  }
  hide_from_race_detectors(&pool, wire::pool_bytes(count));
  process.mapped_blocks.store(count);
  return true;
}

bool recorder_is_working(wire::Pool& pool) {
  if (pool.stopped.load() != 0) return false;
  const int attempt = pthread_mutex_trylock(&pool.recorder_alive);
  if (attempt == EBUSY) return true;
  pool.stopped.store(1);
  if (attempt == 0 || attempt == EOWNERDEAD) pthread_mutex_unlock(&pool.recorder_alive);
  return false;
}

void mark_ending(wire::Ending ending, int exit_status) {
  if (process.pool == nullptr || process.pid != getpid()) return;
  if (exit_status != 0) process.pool->exit_status.store(exit_status & 0xff);
  process.pool->ending.store(ending);
}

Word number_launches(Word count) {
  return process.launches.fetch_add(count, std::memory_order_relaxed) + 1;
}

void complain(const char* what, const char* detail) {
  const OwnWork own_work;
  dprintf(STDERR_FILENO, "gputap: %s: %s\n", what, detail);
}

}  // namespace gputap::inject
