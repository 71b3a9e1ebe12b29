// Looks for the build option that a tracer adds, and for its effect.
#include "saxpy.h"

static Gpu gpu;

static void show_options(cl_program program, void* unused) {
  (void)unused;
  char text[256] = "";
  size_t size = 0;
  const cl_program_build_info name = CL_PROGRAM_BUILD_OPTIONS;
  SHOW(clGetProgramBuildInfo(program, gpu.device, name, 0, NULL, &size));
  SHOW(clGetProgramBuildInfo(program, gpu.device, name, size, text, NULL));
  printf("%zu bytes: '%s'\n", size, text);
  SHOW(clGetProgramBuildInfo(program, gpu.device, name, 1, text, NULL));
}

static void examine(cl_program program) {
  show_options(program, NULL);
  cl_kernel kernel = clCreateKernel(program, "saxpy", NULL);
  char name[16] = "";
  SHOW(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_NAME, sizeof name, name, NULL));
  puts(name);
  SHOW(clGetKernelArgInfo(kernel, 9, CL_KERNEL_ARG_NAME, sizeof name, name, NULL));
  SHOW(clGetKernelArgInfo(kernel, 1, 0, sizeof name, name, NULL));
  if (kernel != NULL) CHECK(clReleaseKernel(kernel));
  CHECK(clReleaseProgram(program));
}

static cl_program from_source(void) {
  const char* source = saxpy_source;
  return clCreateProgramWithSource(gpu.context, 1, &source, NULL, NULL);
}

static cl_program from_binary_of(cl_program program) {
  size_t size = 0;
  CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  unsigned char* binary = malloc(size);
  CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
  CHECK(clReleaseProgram(program));
  program = clCreateProgramWithBinary(gpu.context, 1, &gpu.device, &size,
                                      (const unsigned char**)&binary, NULL, NULL);
  free(binary);
  return program;
}

int main(void) {
  gpu = open_gpu();
  const char* const options[] = {
      NULL, "", "-w", "-w ", "-cl-kernel-arg-info -w", "-no-such-option"};
  for (size_t i = 0; i < sizeof options / sizeof *options; ++i) {
    printf("options '%s'\n", options[i] != NULL ? options[i] : "(null)");
    cl_program program = from_source();
    const cl_int status = clBuildProgram(program, 0, NULL, options[i], NULL, NULL);
    SHOW(status);
    status == CL_SUCCESS ? examine(program) : CHECK(clReleaseProgram(program));
  }

  puts("rebuilt, with a callback");
  cl_program program = build(gpu, saxpy_source, "-cl-kernel-arg-info -w");
  SHOW(clBuildProgram(program, 0, NULL, "-w", show_options, NULL));
  examine(program);

  puts("from a binary");
  program = from_binary_of(build(gpu, saxpy_source, "-w"));
  SHOW(clBuildProgram(program, 0, NULL, "-w", NULL, NULL));
  examine(program);

  puts("compiled and linked");
  program = from_source();
  SHOW(clCompileProgram(program, 0, NULL, "-w", 0, NULL, NULL, NULL, NULL));
  show_options(program, NULL);
  examine(clLinkProgram(gpu.context, 0, NULL, NULL, 1, &program, NULL, NULL, NULL));
  CHECK(clReleaseProgram(program));
  close_gpu(gpu);
  return 0;
}
