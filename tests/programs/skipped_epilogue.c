// Leaves one call by longjmp, and another by ending its thread, from the driver's callback.
#include <pthread.h>
#include <setjmp.h>

#include "saxpy.h"

static jmp_buf escape;

static void leave(cl_event event, cl_int status, void* by_jump) {
  (void)event, (void)status;
  if (by_jump != NULL) longjmp(escape, 1);
  pthread_exit(NULL);
}

static void* call_back(void* by_jump) {
  cl_event event = clCreateUserEvent(open_gpu().context, NULL);
  CHECK(clSetEventCallback(event, CL_COMPLETE, leave, by_jump));
  if (setjmp(escape) == 0) clSetUserEventStatus(event, CL_COMPLETE);
  return NULL;
}

int main(void) {
  call_back(escape);
  pthread_t thread;
  pthread_create(&thread, NULL, call_back, NULL);
  pthread_join(thread, NULL);
  SHOW(clFinish(NULL));
  return 0;
}
