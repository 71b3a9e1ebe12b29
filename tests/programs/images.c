// Fills, copies and reads images, and samples one in a kernel.
#include "saxpy.h"

int main(void) {
  const Gpu gpu = open_gpu();
  const cl_image_format format = {CL_RGBA, CL_FLOAT};
  const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 4};
  cl_mem first = clCreateImage(gpu.context, 0, &format, &shape, NULL, NULL);
  cl_mem second = clCreateImage2D(gpu.context, 0, &format, 8, 4, 0, NULL, NULL);
  cl_sampler sampler =
      clCreateSampler(gpu.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, NULL);
  cl_mem out = new_ramp(gpu);
  const size_t origin[] = {0, 0, 0};
  const size_t region[] = {8, 4, 1};
  const float colour[] = {1, 20, 300, 4000};
  float pixels[8 * 4 * 4] = {0};
  SHOW(clEnqueueFillImage(gpu.queue, first, colour, origin, region, 0, NULL, NULL));
  SHOW(clEnqueueCopyImage(gpu.queue, first, second, origin, origin, region, 0, NULL, NULL));
  SHOW(clEnqueueReadImage(gpu.queue, second, CL_TRUE, origin, region, 0, 0, pixels, 0, NULL, NULL));
  SHOW(pixels[6]);

  cl_program program = build(gpu,
                             "kernel void pick(read_only image2d_t image, sampler_t how,"
                             "                 global float* out) {"
                             "  out[get_global_id(0)] = read_imagef(image, how, (int2)(1, 1)).y; }",
                             NULL);
  cl_kernel kernel = clCreateKernel(program, "pick", NULL);
  CHECK(clSetKernelArg(kernel, 0, sizeof second, &second));
  CHECK(clSetKernelArg(kernel, 1, sizeof sampler, &sampler));
  CHECK(clSetKernelArg(kernel, 2, sizeof out, &out));
  SHOW(launch(gpu.queue, kernel, NULL, NULL));
  SHOW(sum(gpu.queue, out));
  CHECK(clReleaseSampler(sampler));
  close_saxpy((Saxpy){gpu, program, kernel, first, second});
  CHECK(clReleaseMemObject(out));
  return 0;
}
