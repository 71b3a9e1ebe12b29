// Draws frames on the host and blurs them on the device, which has to wait for each.
// Usage: blur [RADIUS]
#include <math.h>

#include "opencl_setup.h"

static const char* const source =
    "kernel void blur(global const float* in, global float* out, int size, int radius) {\n"
    "  int x = get_global_id(0), y = get_global_id(1);\n"
    "  float sum = 0;\n"
    "  for (int dy = -radius; dy <= radius; ++dy)\n"
    "    for (int dx = -radius; dx <= radius; ++dx)\n"
    "      sum += in[clamp(y + dy, 0, size - 1) * size + clamp(x + dx, 0, size - 1)];\n"
    "  out[y * size + x] = sum / ((2 * radius + 1) * (2 * radius + 1));\n"
    "}\n";

enum { size = 128, frame_count = 40 };
static float frame[size][size];

// The Mandelbrot set, a little nearer in each frame.
static __attribute__((noinline)) void draw_frame(int number) {
  const float step = powf(0.97F, (float)number) / size;
  for (int y = 0; y < size; ++y) {
    for (int x = 0; x < size; ++x) {
      const float left = -0.75F + step * (float)x;
      const float top = step * (float)y;
      float real = 0;
      float imaginary = 0;
      int count = 0;
      for (; count < 120 && real * real + imaginary * imaginary < 4; ++count) {
        const float next = real * real - imaginary * imaginary + left;
        imaginary = 2 * real * imaginary + top;
        real = next;
      }
      frame[y][x] = (float)count;
    }
  }
}

int main(int argc, char** argv) {
  const cl_int radius = argc > 1 ? (cl_int)strtol(argv[1], NULL, 10) : 2;
  const cl_int width = size;
  const size_t pixels[] = {size, size};

  const Gpu gpu = open_gpu();
  cl_program program = build(gpu, source, NULL);
  cl_kernel blur = clCreateKernel(program, "blur", NULL);
  cl_mem in = clCreateBuffer(gpu.context, CL_MEM_READ_ONLY, sizeof frame, NULL, NULL);
  cl_mem out = clCreateBuffer(gpu.context, CL_MEM_WRITE_ONLY, sizeof frame, NULL, NULL);
  CHECK(clSetKernelArg(blur, 0, sizeof(cl_mem), &in));
  CHECK(clSetKernelArg(blur, 1, sizeof(cl_mem), &out));
  CHECK(clSetKernelArg(blur, 2, sizeof width, &width));
  CHECK(clSetKernelArg(blur, 3, sizeof radius, &radius));

  for (int number = 0; number < frame_count; ++number) {
    draw_frame(number);
    CHECK(clEnqueueWriteBuffer(gpu.queue, in, CL_FALSE, 0, sizeof frame, frame, 0, NULL, NULL));
    CHECK(clEnqueueNDRangeKernel(gpu.queue, blur, 2, NULL, pixels, NULL, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(gpu.queue, out, CL_TRUE, 0, sizeof frame, frame, 0, NULL, NULL));
  }

  clReleaseMemObject(in);
  clReleaseMemObject(out);
  clReleaseKernel(blur);
  clReleaseProgram(program);
  close_gpu(gpu);
  return 0;
}
