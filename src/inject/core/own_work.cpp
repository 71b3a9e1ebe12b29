#include "inject/core/own_work.h"

#include <unwind.h>

#include <array>
#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' runtimes define these.
extern "C" {
__attribute__((weak)) void AnnotateIgnoreReadsBegin(const char* file, int line);
__attribute__((weak)) void AnnotateIgnoreReadsEnd(const char* file, int line);
__attribute__((weak)) void __msan_scoped_disable_interceptor_checks();
__attribute__((weak)) void __msan_scoped_enable_interceptor_checks();
}
// NOLINTEND(bugprone-reserved-identifier)

namespace gputap::inject {
namespace {

enum class ValgrindRequest : uint64_t {
  is_running = 0x1001,
  change_error_suppression = 0x1801,
  drd_ignore_range = 0x44520002,
  helgrind_ignore_range = 0x48470127,
};

// Valgrind takes this sequence as a request. On a real processor it does nothing, and gives zero.
uint64_t ask_valgrind(ValgrindRequest request, uint64_t first = 0, uint64_t second = 0) {
  const std::array<uint64_t, 6> words{static_cast<uint64_t>(request), first, second};
  uint64_t answer = 0;
  asm volatile(
      "rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
      : "+d"(answer)
      : "a"(words.data())
      : "cc", "memory");
  return answer;
}

}  // namespace

OwnWork::OwnWork() {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  // ThreadSanitizer ignores writes along with reads.
  if (&AnnotateIgnoreReadsBegin != nullptr) AnnotateIgnoreReadsBegin("", 0);
  if (&__msan_scoped_disable_interceptor_checks != nullptr)
    __msan_scoped_disable_interceptor_checks();
  ask_valgrind(ValgrindRequest::change_error_suppression, 1);
}

void OwnWork::end(void* self) {
  resume_valgrind_reports();
  if (&__msan_scoped_enable_interceptor_checks != nullptr)
    __msan_scoped_enable_interceptor_checks();
  if (&AnnotateIgnoreReadsEnd != nullptr) AnnotateIgnoreReadsEnd("", 0);
  pthread_setcancelstate(static_cast<OwnWork*>(self)->cancel_state_, nullptr);
}

bool runs_on_valgrind() { return ask_valgrind(ValgrindRequest::is_running) != 0; }

void hide_from_race_detectors(const void* memory, size_t size) {
  ask_valgrind(ValgrindRequest::drd_ignore_range, reinterpret_cast<uintptr_t>(memory), size);
  ask_valgrind(ValgrindRequest::helgrind_ignore_range, reinterpret_cast<uintptr_t>(memory), size);
}

void resume_valgrind_reports() { ask_valgrind(ValgrindRequest::change_error_suppression, -1); }

bool has_left_frame(const void* writer) {
  struct Search {
    bool in_handler = false;
    bool reached_end = false;
  } search;
  const auto visit = [](_Unwind_Context* context, void* argument) {
    auto& found = *static_cast<Search*>(argument);
    int was_interrupted = 0;
    found.reached_end = _Unwind_GetIPInfo(context, &was_interrupted) == 0;
    found.in_handler = was_interrupted != 0;
    return found.in_handler ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &search);
  // Code without unwind tables may hide a handler. That would run over 512 bytes below the writer.
  const auto depth = reinterpret_cast<intptr_t>(writer) - reinterpret_cast<intptr_t>(&search);
  return !search.in_handler && (search.reached_end || depth < 512);
}

}  // namespace gputap::inject
