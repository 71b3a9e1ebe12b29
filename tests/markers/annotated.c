// An OpenCL program with NVTX markers. The first argument picks a scene.
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opencl_setup.h"

static nvtxEventAttributes_t message(int type, const void* text) {
  nvtxEventAttributes_t attributes = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  attributes.messageType = type;
  attributes.message.ascii = text;
  return attributes;
}

static void launch(Gpu gpu, cl_kernel kernel) {
  const size_t size = 64;
  CHECK(clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL));
}

static void train(void) {
  const Gpu gpu = open_gpu();
  cl_program program = build(gpu, "kernel void ahead() {} kernel void back() {}", "");
  cl_kernel ahead = clCreateKernel(program, "ahead", NULL);
  cl_kernel back = clCreateKernel(program, "back", NULL);
  launch(gpu, ahead);
  const nvtxRangeId_t epoch = nvtxRangeStartA("epoch");
  for (int step = 0; step < 3; ++step) {
    nvtxRangePushA("step");
    nvtxRangePushA("forward");
    launch(gpu, ahead);
    launch(gpu, ahead);
    nvtxRangePop();
    launch(gpu, back);
    nvtxRangePop();
  }
  CHECK(clFinish(gpu.queue));
  nvtxRangeEnd(epoch);
}

static void* worker(void* range) {
  nvtxNameOsThreadW(gettid(), L"wörker");
  nvtxMarkA("on the worker");
  nvtxRangeEnd(*(nvtxRangeId_t*)range);
  return NULL;
}

static void forms(void) {
  printf("%d\n", nvtxRangePop());
  nvtxDomainHandle_t domain = nvtxDomainCreateW(L"nét");
  const nvtxEventAttributes_t registered =
      message(NVTX_MESSAGE_TYPE_REGISTERED, nvtxDomainRegisterStringA(domain, "send"));
  printf("%d\n", nvtxDomainRangePushEx(domain, &registered));
  printf("%d\n", nvtxRangePushW(L"wide 😀"));
  nvtxDomainRangePop(domain);
  nvtxMarkA("two\nlines\033[2J");
  nvtxRangePop();

  nvtxRangeId_t handed_over = nvtxRangeStartW(L"handed over");
  pthread_t thread;
  pthread_create(&thread, NULL, worker, &handed_over);
  pthread_join(thread, NULL);

  const nvtxEventAttributes_t wild = message(NVTX_MESSAGE_TYPE_REGISTERED, (void*)16);
  nvtxDomainMarkEx((nvtxDomainHandle_t)24, &wild);
  nvtxMarkEx(NULL);
  nvtxMarkW(NULL);
  nvtxRangeEnd(12345);
  fflush(stdout);
  if (fork() == 0) {
    nvtxDomainMarkEx(domain, &registered);
    exit(0);
  }
  wait(NULL);
}

static void count(long steps, const char* scene) {
  for (long step = 0; step < steps; ++step) {
    char name[32];
    snprintf(name, sizeof name, "step %ld", step);
    if (strcmp(scene, "words") == 0) {
      for (char* digit = name + 5; *digit != 0; ++digit) *digit += 'a' - '0';
    }
    if (strcmp(scene, "leaks") == 0) {
      nvtxRangePushA(name);
      nvtxRangeStartA(name);
      continue;
    }
    nvtxRangePushA(name);
    nvtxRangePushA(step % 2 == 0 ? "layer 1" : "layer 2");
    nvtxRangePop();
    nvtxRangePop();
  }
}

int main(int argc, char** argv) {
  if (argc == 3) {
    count(strtol(argv[2], NULL, 10), argv[1]);
  } else if (strcmp(argv[1], "train") == 0) {
    train();
  } else if (strcmp(argv[1], "forms") == 0) {
    forms();
  } else {
    nvtxRangePushA("doomed");
    raise(SIGKILL);
  }
}
