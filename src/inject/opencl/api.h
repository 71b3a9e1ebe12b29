// cl_khr_command_buffer and the extensions on top of it. They are provisional, so Khronos's headers
// have whichever version was current, or none, while a driver may have any. NAME_since_X_Y_Z is the
// signature that NAME has from that version of its extension on. This is C, for apigen.
#pragma once

#include <CL/cl_ext.h>

// NOLINTBEGIN(modernize-use-using, bugprone-reserved-identifier, readability-identifier-naming)
typedef struct _cl_command_buffer_khr* cl_command_buffer_khr;
typedef struct _cl_mutable_command_khr* cl_mutable_command_khr;
typedef cl_uint cl_sync_point_khr;
typedef cl_uint cl_command_buffer_info_khr;
typedef cl_uint cl_mutable_command_info_khr;
typedef cl_properties cl_command_buffer_properties_khr;

#ifndef CL_INVALID_COMMAND_BUFFER_KHR
#define CL_INVALID_COMMAND_BUFFER_KHR (-1138)
#define CL_INVALID_SYNC_POINT_WAIT_LIST_KHR (-1139)
#define CL_INVALID_MUTABLE_COMMAND_KHR (-1141)
#endif

cl_command_buffer_khr clCreateCommandBufferKHR_since_0_9_0(
    cl_uint num_queues, const cl_command_queue* queues,
    const cl_command_buffer_properties_khr* properties, cl_int* errcode_ret);
cl_int clFinalizeCommandBufferKHR_since_0_9_0(cl_command_buffer_khr command_buffer);
cl_int clRetainCommandBufferKHR_since_0_9_0(cl_command_buffer_khr command_buffer);
cl_int clReleaseCommandBufferKHR_since_0_9_0(cl_command_buffer_khr command_buffer);
cl_int clEnqueueCommandBufferKHR_since_0_9_0(cl_uint num_queues, cl_command_queue* queues,
                                             cl_command_buffer_khr command_buffer,
                                             cl_uint num_events_in_wait_list,
                                             const cl_event* event_wait_list, cl_event* event);
cl_int clGetCommandBufferInfoKHR_since_0_9_0(cl_command_buffer_khr command_buffer,
                                             cl_command_buffer_info_khr param_name,
                                             size_t param_value_size, void* param_value,
                                             size_t* param_value_size_ret);

#define GPUTAP_TARGET cl_command_buffer_khr command_buffer, cl_command_queue command_queue
#define GPUTAP_ORDER                                                                   \
  cl_uint num_sync_points_in_wait_list, const cl_sync_point_khr *sync_point_wait_list, \
      cl_sync_point_khr *sync_point, cl_mutable_command_khr *mutable_handle

cl_int clCommandNDRangeKernelKHR_since_0_9_0(GPUTAP_TARGET, const cl_properties* properties,
                                             cl_kernel kernel, cl_uint work_dim,
                                             const size_t* global_work_offset,
                                             const size_t* global_work_size,
                                             const size_t* local_work_size, GPUTAP_ORDER);

// In 0.9.5 all other commands gained `properties`.
#define GPUTAP_COMMAND(name, ...)                        \
  cl_int name##_since_0_9_0(GPUTAP_TARGET, __VA_ARGS__); \
  cl_int name##_since_0_9_5(GPUTAP_TARGET, const cl_properties* properties, __VA_ARGS__)

GPUTAP_COMMAND(clCommandBarrierWithWaitListKHR, GPUTAP_ORDER);
GPUTAP_COMMAND(clCommandCopyBufferKHR, cl_mem src_buffer, cl_mem dst_buffer, size_t src_offset,
               size_t dst_offset, size_t size, GPUTAP_ORDER);
GPUTAP_COMMAND(clCommandCopyBufferRectKHR, cl_mem src_buffer, cl_mem dst_buffer,
               const size_t* src_origin, const size_t* dst_origin, const size_t* region,
               size_t src_row_pitch, size_t src_slice_pitch, size_t dst_row_pitch,
               size_t dst_slice_pitch, GPUTAP_ORDER);
GPUTAP_COMMAND(clCommandCopyBufferToImageKHR, cl_mem src_buffer, cl_mem dst_image,
               size_t src_offset, const size_t* dst_origin, const size_t* region, GPUTAP_ORDER);
GPUTAP_COMMAND(clCommandCopyImageKHR, cl_mem src_image, cl_mem dst_image, const size_t* src_origin,
               const size_t* dst_origin, const size_t* region, GPUTAP_ORDER);
GPUTAP_COMMAND(clCommandCopyImageToBufferKHR, cl_mem src_image, cl_mem dst_buffer,
               const size_t* src_origin, const size_t* region, size_t dst_offset, GPUTAP_ORDER);
GPUTAP_COMMAND(clCommandFillBufferKHR, cl_mem buffer, const void* pattern, size_t pattern_size,
               size_t offset, size_t size, GPUTAP_ORDER);
GPUTAP_COMMAND(clCommandFillImageKHR, cl_mem image, const void* fill_color, const size_t* origin,
               const size_t* region, GPUTAP_ORDER);
GPUTAP_COMMAND(clCommandSVMMemcpyKHR, void* dst_ptr, const void* src_ptr, size_t size,
               GPUTAP_ORDER);
GPUTAP_COMMAND(clCommandSVMMemFillKHR, void* svm_ptr, const void* pattern, size_t pattern_size,
               size_t size, GPUTAP_ORDER);

// cl_khr_command_buffer_multi_device.

cl_command_buffer_khr clRemapCommandBufferKHR_since_0_9_0(
    cl_command_buffer_khr command_buffer, cl_bool automatic, cl_uint num_queues,
    const cl_command_queue* queues, cl_uint num_handles, const cl_mutable_command_khr* handles,
    cl_mutable_command_khr* handles_ret, cl_int* errcode_ret);

// cl_khr_command_buffer_mutable_dispatch.

typedef struct {
  cl_uint arg_index;
  size_t arg_size;
  const void* arg_value;
} DispatchArgument;

typedef struct {
  cl_mutable_command_khr command;
  cl_uint num_args;
  cl_uint num_svm_args;
  cl_uint num_exec_infos;
  cl_uint work_dim;
  const DispatchArgument* arg_list;
  const DispatchArgument* arg_svm_list;
  const void* exec_info_list;
  const size_t* global_work_offset;
  const size_t* global_work_size;
  const size_t* local_work_size;
} DispatchConfig;

// Before 0.9.2, each struct began with its type and a link to another.
typedef struct {
  cl_uint type;
  const void* next;
  DispatchConfig config;
} ChainedDispatchConfig;

typedef struct {
  cl_uint type;
  const void* next;
  cl_uint num_mutable_dispatch;
  const ChainedDispatchConfig* mutable_dispatch_list;
} MutableBaseConfig;

cl_int clUpdateMutableCommandsKHR_since_0_9_0(cl_command_buffer_khr command_buffer,
                                              const void* mutable_config);
cl_int clUpdateMutableCommandsKHR_since_0_9_2(cl_command_buffer_khr command_buffer,
                                              cl_uint num_configs, const cl_uint* config_types,
                                              const void** configs);
cl_int clGetMutableCommandInfoKHR_since_0_9_0(cl_mutable_command_khr command,
                                              cl_mutable_command_info_khr param_name,
                                              size_t param_value_size, void* param_value,
                                              size_t* param_value_size_ret);
// NOLINTEND(modernize-use-using, bugprone-reserved-identifier, readability-identifier-naming)
