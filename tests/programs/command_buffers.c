// Work that does not go through clEnqueueNDRangeKernel alone. The argument names the scene.
// It follows the headers that it is compiled with, so the driver must be of their time.
#define CL_ENABLE_BETA_EXTENSIONS
#include <CL/cl_ext.h>
#include <math.h>
#include <signal.h>

#include "saxpy.h"

#ifdef CL_KHR_COMMAND_BUFFER_EXTENSION_VERSION
#define TARGET commands, NULL, NULL
#else
#define TARGET commands, NULL
#endif
#define LAST 0, NULL, NULL, NULL
#define CALL(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(gpu.platform, #name))

static Gpu gpu;
static cl_program program;
static cl_mem x;
static cl_mem y;
static cl_command_buffer_khr commands;

static const char* const source =
    "kernel void divide(global float* data, float by) {\n"
    "  data[get_global_id(0)] = data[get_global_id(0)] / by * by;\n"
    "}\n"
    "kernel void clear(global float* data, float to) { data[get_global_id(0)] = to; }\n"
    "kernel void copy(global float* out, global const float* in) {\n"
    "  out[get_global_id(0)] = in[get_global_id(0)];\n"
    "}\n";

static cl_kernel kernel_for(const char* name, cl_mem data, size_t size, const void* second) {
  cl_kernel kernel = clCreateKernel(program, name, NULL);
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &data));
  CHECK(clSetKernelArg(kernel, 1, size, second));
  return kernel;
}

// Each command waits for the one before it.
static cl_kernel add(const char* name, cl_mem data, float value, cl_mutable_command_khr* handle) {
  static cl_sync_point_khr last;
  static cl_uint has_last;
  const cl_sync_point_khr before = last;
  const size_t global = elements;
  const size_t local = 64;
  const cl_properties fields[] = {CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR,
                                  CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, 0};
  cl_kernel kernel = kernel_for(name, data, sizeof value, &value);
  const clCommandNDRangeKernelKHR_fn add_kernel = CALL(clCommandNDRangeKernelKHR);
  const cl_properties* asked = handle ? fields : NULL;
  const cl_sync_point_khr* waits = has_last ? &before : NULL;
  // clang-format off
  CHECK(add_kernel(commands, NULL, asked, kernel, 1, NULL, &global, &local, has_last, waits, &last, handle));  // added
  // clang-format on
  has_last = 1;
  return kernel;
}

static void enqueue(int is_gated) {
  cl_event gate = is_gated ? clCreateUserEvent(gpu.context, NULL) : NULL;
  const cl_event* waits = is_gated ? &gate : NULL;
  CHECK(CALL(clEnqueueCommandBufferKHR)(0, NULL, commands, is_gated, waits, NULL));  // enqueue
  if (is_gated) CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(gpu.queue));
}

static void add_transfers(void) {
  const float three = 3;
  const size_t origin[3] = {0};
  const size_t region[3] = {16, 1, 1};
  cl_sync_point_khr filled = 0;
  cl_sync_point_khr copied = 0;
  CHECK(
      CALL(clCommandFillBufferKHR)(TARGET, x, &three, sizeof three, 0, 64, 0, NULL, &filled, NULL));
  CHECK(CALL(clCommandCopyBufferKHR)(TARGET, x, y, 0, 32, 64, 1, &filled, &copied, NULL));
  CHECK(CALL(clCommandCopyBufferRectKHR)(TARGET, x, y, origin, origin, region, 0, 0, 0, 0, 1,
                                         &copied, NULL, NULL));
  CHECK(CALL(clCommandBarrierWithWaitListKHR)(TARGET, LAST));
}

static void update(cl_mutable_command_khr handle, cl_uint argument_count) {
  const float zero = 0;
  const size_t global = 128;
  const cl_mutable_dispatch_arg_khr arguments[] = {{0, sizeof(cl_mem), &y},
                                                   {1, sizeof zero, &zero}};
  cl_mutable_dispatch_config_khr config = {.command = handle,
                                           .num_args = argument_count,
                                           .arg_list = argument_count ? arguments : NULL,
                                           .global_work_size = &global};
#ifdef CL_KHR_COMMAND_BUFFER_EXTENSION_VERSION
  const cl_command_buffer_update_type_khr type = CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
  CHECK(CALL(clUpdateMutableCommandsKHR)(commands, 1, &type, (const void*[]){&config}));
#else
  config.type = CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
  const cl_mutable_base_config_khr base = {CL_STRUCTURE_TYPE_MUTABLE_BASE_CONFIG_KHR, NULL, 1,
                                           &config};
  CHECK(CALL(clUpdateMutableCommandsKHR)(commands, &base));
#endif
}

static void run_commands(const char* scene) {
  const cl_command_buffer_properties_khr can_change[] = {CL_COMMAND_BUFFER_FLAGS_KHR,
                                                         CL_COMMAND_BUFFER_MUTABLE_KHR, 0};
  const int changes = is(scene, "update") || is(scene, "resize");
  cl_mutable_command_khr handle = NULL;
  cl_int status = CL_SUCCESS;
  commands = CALL(clCreateCommandBufferKHR)(1, &gpu.queue, changes ? can_change : NULL, &status);
  CHECK(status);
  const int is_mixed = is(scene, "mixed") || is(scene, "gated");
  if (is(scene, "transfers") || is_mixed) add_transfers();
  if (is(scene, "fault")) {
    signal(SIGSEGV, SIG_DFL);  // The driver's compiler has installed a handler of its own.
    add("divide", y, 2, NULL);
    add("clear", NULL, 1, NULL);
  }
  if (is(scene, "several") || is(scene, "hidden") || is_mixed) add("clear", y, 1, NULL);
  if (is(scene, "set-later")) {
    const float later = 99;
    CHECK(clSetKernelArg(add("clear", y, 1, NULL), 1, sizeof later, &later));
  } else if (!is(scene, "transfers") && !is_mixed)
    add("divide", x, changes || is(scene, "clean") || is(scene, "fault") ? 2 : 0,
        changes ? &handle : NULL);
  if (is(scene, "several")) add("divide", x, 2, NULL);
  if (is(scene, "hidden")) add("clear", x, 1, NULL);
  CHECK(CALL(clFinalizeCommandBufferKHR)(commands));
#ifdef cl_khr_command_buffer_multi_device
  if (is(scene, "remap")) {
    cl_command_buffer_khr original = commands;
    commands =
        CALL(clRemapCommandBufferKHR)(original, CL_FALSE, 1, &gpu.queue, 0, NULL, NULL, &status);
    CHECK(status);
    CHECK(CALL(clReleaseCommandBufferKHR)(original));
  }
#endif
  enqueue(is(scene, "gated"));
  if (changes) update(handle, is(scene, "update") ? 2 : 0);
  enqueue(is(scene, "gated"));
  CHECK(CALL(clReleaseCommandBufferKHR)(commands));
}

static void CL_CALLBACK poison(void* arguments) { **(float**)arguments = NAN; }

// No header has this extension of PoCL's.
static void call_unknown_function(int calls) {
  typedef cl_int (*Copy)(cl_command_queue, cl_bool, void*, const void*, const size_t*,
                         const size_t*, const size_t*, size_t, size_t, size_t, size_t, cl_uint,
                         const cl_event*, cl_event*);
  const Copy copy =
      clGetExtensionFunctionAddressForPlatform(gpu.platform, "clEnqueueSVMMemcpyRectPOCL");
  float* memory = clSVMAlloc(gpu.context, CL_MEM_READ_WRITE, bytes, 0);
  const size_t origin[3] = {0};
  const size_t region[3] = {16, 1, 1};
  for (int i = 0; i < elements; ++i) memory[i] = (float)i;
  if (calls)
    SHOW(copy(gpu.queue, CL_TRUE, memory, memory + 64, origin, origin, region, 16, 16, 16, 16, 0,
              NULL, NULL));
  CHECK(clFinish(gpu.queue));
  SHOW(memory[3]);
}

int main(int argc, char** argv) {
  const char* scene = argv[argc - 1];
  gpu = open_gpu();
  program = build(gpu, source, NULL);
  x = new_ramp(gpu);
  y = new_ramp(gpu);
  CHECK(launch(gpu.queue, kernel_for("copy", y, sizeof(cl_mem), &x), NULL, NULL));
  if (is(scene, "native")) {
    const void* place = &x;
    CHECK(
        clEnqueueNativeKernel(gpu.queue, poison, &x, sizeof(cl_mem), 1, &x, &place, 0, NULL, NULL));
  } else if (is(scene, "unknown") || is(scene, "looked-up")) {
    call_unknown_function(is(scene, "unknown"));
  } else {
    run_commands(scene);
  }
  CHECK(clFinish(gpu.queue));
  if (is(scene, "transfers") || is(scene, "set-later") || is(scene, "mixed"))
    SHOW(sum(gpu.queue, y));
  return 0;
}
