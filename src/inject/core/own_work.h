// Guards for the slow parts of our code, in which a program's signal handler may call longjmp.
#pragma once

#include <pthread.h>

// NOLINTBEGIN(bugprone-reserved-identifier): glibc exports these, but no longer declares them.
extern "C" void _pthread_cleanup_push(_pthread_cleanup_buffer*, void (*)(void*), void*);
extern "C" void _pthread_cleanup_pop(_pthread_cleanup_buffer*, int);
// NOLINTEND(bugprone-reserved-identifier)

namespace gputap::inject {

// Runs `action` when the scope ends, even by longjmp, pthread_exit or cancellation: glibc runs
// handlers of this old kind for all three. No C++ exception may leave the scope.
class OnLeaving {
 public:
  OnLeaving(void (*action)(void*), void* argument) {
    _pthread_cleanup_push(&buffer_, action, argument);
  }
  OnLeaving(const OnLeaving&) = delete;
  ~OnLeaving() { _pthread_cleanup_pop(&buffer_, 1); }

 private:
  _pthread_cleanup_buffer buffer_;
};

// For a mutex that is held while waiting.
class WaitingLock : OnLeaving {
 public:
  explicit WaitingLock(pthread_mutex_t& mutex) : OnLeaving(unlock, locked(mutex)) {}

 private:
  static void* locked(pthread_mutex_t& mutex) {
    pthread_mutex_lock(&mutex);
    return &mutex;
  }
  static void unlock(void* mutex) { pthread_mutex_unlock(static_cast<pthread_mutex_t*>(mutex)); }
};

// Work that the program did not ask for. It is no cancellation point, and the program's sanitizer
// or Valgrind reports nothing about it.
class OwnWork {
 public:
  OwnWork();

 private:
  static void end(void* self);

  int cancel_state_ = PTHREAD_CANCEL_ENABLE;
  OnLeaving on_leaving_{end, this};
};

bool runs_on_valgrind();
// For memory that our threads share through atomics, which Helgrind and DRD do not understand.
void hide_from_race_detectors(const void* memory, size_t size);
// For a child that was cloned inside OwnWork: Valgrind warns of a thread that exits while silenced.
void resume_valgrind_reports();

// For a thread that finds its own record half written, by the frame at `writer`. False if that
// frame may be waiting for a signal handler to return.
bool has_left_frame(const void* writer);

}  // namespace gputap::inject
