// Usage: kernel_types build|link. Launches a kernel whose types hide behind a macro, typedefs and
// a header: types.h in the folder "include", or one that is handed to clCompileProgram.
#include "saxpy.h"

static const char* const header =
    "typedef REAL real;\n"
    "typedef struct { char tag; real weights[2]; struct { short low, high; } range; } Options;\n";

static const char* source =
    "#include \"types.h\"\n"
    "kernel void mixed(real step, Options options, int4 corner, float3 point, ulong big,\n"
    "                  char small, global const real* in, global real* none, local real* tile) {}";

typedef struct {
  cl_char tag;
  cl_double weights[2];
  cl_short range[2];
} Options;

static cl_program compile_and_link(Gpu gpu) {
  const char* text = header;
  const char* name = "types.h";
  cl_program included = clCreateProgramWithSource(gpu.context, 1, &text, NULL, NULL);
  cl_program unit = clCreateProgramWithSource(gpu.context, 1, &source, NULL, NULL);
  CHECK(clCompileProgram(unit, 0, NULL, "-DREAL=double", 1, &included, &name, NULL, NULL));
  return clLinkProgram(gpu.context, 0, NULL, NULL, 1, &unit, NULL, NULL, NULL);
}

static cl_program build_with_header(Gpu gpu) {
  FILE* file = fopen("include/types.h", "w");
  if (file == NULL) exit(2);
  fputs(header, file);
  fclose(file);
  return build(gpu, source, "-I include -D REAL=double");
}

#define SET(index, type, ...) \
  CHECK(clSetKernelArg(kernel, index, sizeof(type), &(type){__VA_ARGS__}))

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const Gpu gpu = open_gpu();
  cl_program program = is(argv[1], "link") ? compile_and_link(gpu) : build_with_header(gpu);
  cl_kernel kernel = NULL;
  CHECK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
  SET(0, cl_double, 0.1);
  SET(1, Options, 7, {1.5, -2}, {-3, 4});
  SET(2, cl_int4, {1, -2, 3, -4});
  SET(3, cl_float3, {__builtin_nanf(""), __builtin_inff(), -__builtin_inff()});
  SET(4, cl_ulong, CL_ULONG_MAX);
  SET(5, cl_char, -5);
  SET(6, cl_mem, new_ramp(gpu));
  SET(7, cl_mem, NULL);
  CHECK(clSetKernelArg(kernel, 8, 512, NULL));
  const size_t global[] = {8, 4};
  const size_t local[] = {2, 1};
  CHECK(clEnqueueNDRangeKernel(gpu.queue, kernel, 2, NULL, global, local, 0, NULL, NULL));
  CHECK(clFinish(gpu.queue));
  return 0;
}
