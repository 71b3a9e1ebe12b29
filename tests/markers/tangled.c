// Usage: tangled random SEED | steps COUNT | open COUNT | names NAME...
// With -DLIBRARY it is the library of tangled.h.
#include "tangled.h"

#ifdef LIBRARY
int enter(void (*body)(int), int depth) {
  if (body) body(depth);
  return depth;
}
#else
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void roctxMarkA(const char* message);
int roctxRangePushA(const char* message);
int roctxRangePop(void);
uint64_t roctxRangeStartA(const char* message);
void roctxRangeStop(uint64_t id);
int roctxNameOsThread(const char* name);

static _Thread_local unsigned seed;
static _Thread_local jmp_buf* way_out;
static atomic_ulong started[8];  // Any thread may end these.

static void act(int depth) {
  jmp_buf here;
  if (depth == 1) {
    if (setjmp(here) != 0) return;
    way_out = &here;
  }
  for (int count = depth == 0 ? 500 : 4; count > 0; --count) {
    const int choice = rand_r(&seed) % 16;
    if (choice < 4) {
      roctxRangePushA("pushed");
    } else if (choice < 8) {
      roctxRangePop();
    } else if (choice < 10) {
      roctxRangeStop(atomic_exchange(&started[rand_r(&seed) % 8], roctxRangeStartA("started")));
    } else if (choice == 10) {
      roctxMarkA("mark");
    } else if (choice == 11 && depth > 1) {
      longjmp(*way_out, 1);
    } else if (depth < 4) {
      enter(act, depth + 1);
    }
  }
}

static void* run(void* own_seed) {
  seed = (uintptr_t)own_seed;
  act(0);
  return NULL;
}

static void crash(int depth) {
  roctxRangePushA("doomed");
  depth < 2 ? (void)enter(crash, depth + 1) : abort();
}

int main(int argc, char** argv) {
  const long number = strtol(argv[2], NULL, 10);
  if (strcmp(argv[1], "random") == 0) {
    pthread_t second;
    pthread_create(&second, NULL, run, (void*)(number + 1000));
    run((void*)number);
    pthread_join(second, NULL);
    crash(0);
  } else if (strcmp(argv[1], "steps") == 0) {
    for (int epoch = 0; epoch < 2; ++epoch) {
      roctxRangePushA("epoch");
      for (long step = 0; step < number; ++step) {
        char name[128];
        snprintf(name, sizeof name, "step %0100ld", epoch * number + step);
        roctxRangePushA(name);
        enter(NULL, step);
        roctxRangePop();
      }
      roctxRangePop();
    }
  } else if (strcmp(argv[1], "open") == 0) {
    for (long i = 0; i < number; ++i) roctxRangeStartA("forgotten");
  } else {
    for (int i = 2; i < argc; ++i) {
      roctxRangePushA(argv[i]);
      roctxMarkA(argv[i]);
      roctxRangePop();
    }
    roctxNameOsThread(argv[2]);
  }
}
#endif
