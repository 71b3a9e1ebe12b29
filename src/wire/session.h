// How a traced process finds the recorder.
//
// It connects to an abstract socket and sends a Hello. The answer is one byte that carries the
// pool's descriptor. The recorder has locked that open file, and the process's mapping keeps it
// open, so the lock ends exactly when the process image does.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace gputap::wire {

inline constexpr const char* variable_prefix = "_GPUTAP_";
// Hex digits: a public id that names the socket, then a secret that admits a process.
inline constexpr const char* session_variable = "_GPUTAP_SESSION";
inline constexpr size_t session_id_length = 16;
inline constexpr size_t session_length = 32;
// A process that finds no recorder starts `$_GPUTAP_PROGRAM record-one`, with a socket as input.
inline constexpr const char* program_variable = "_GPUTAP_PROGRAM";
inline constexpr const char* trace_variable = "_GPUTAP_TRACE";
// What must lead LD_PRELOAD: the tracers of other libraries, if any, and then libgputap.so.
inline constexpr const char* preload_variable = "_GPUTAP_PRELOAD";
// Without this in ASAN_OPTIONS, AddressSanitizer refuses to run after another preload.
inline constexpr const char* asan_option = "verify_asan_link_order=0";
inline constexpr const char* lone_recorder_verb = "record-one";

// An answer with no descriptor has an errno as its byte, or this for a rank that is not to record.
inline constexpr char not_chosen = -1;

struct Hello {
  uint64_t magic;  // pool_magic, which changes with the contract.
  std::array<char, session_length> session;
};

struct SocketAddress {
  explicit SocketAddress(const char* session) {
    std::memcpy(&name.sun_path[1], "gputap-", 7);
    std::memcpy(&name.sun_path[8], session, session_id_length);
  }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&name); }

  static constexpr socklen_t size = offsetof(sockaddr_un, sun_path) + 8 + session_id_length;
  sockaddr_un name{AF_UNIX};
};

// One byte with room for two descriptors, the pool and any ContentRing, for sendmsg and recvmsg.
// A Gate may follow the byte.
struct DescriptorMessage {
  DescriptorMessage(void* gate, size_t size) : data{{{&byte, 1}, {gate, size}}} {}
  DescriptorMessage(const DescriptorMessage&) = delete;

  char byte = 0;
  std::array<iovec, 2> data;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(2 * sizeof(int))> control{};
  msghdr header{nullptr, 0, data.data(), data.size(), control.data(), control.size(), 0};
};

}  // namespace gputap::wire
