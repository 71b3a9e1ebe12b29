// The hand-written parts of the OpenCL wrappers. overlay.toml says where each is called.
#pragma once

#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <optional>
#include <span>

#include "inject/core/writer.h"
#include "inject/opencl/api.h"
#include "inject/opencl/command_pieces.h"
#include "inject/opencl/guards.h"
#include "inject/opencl/values.h"

namespace gputap::inject::opencl {

inline constexpr unsigned site_depth = 12;

// Devices (devices.cpp).

// Records it, unless the trace has it already.
void describe_device(cl_device_id device);
// Where the context's memory lies.
Word device_of(cl_context context);
// Appends a line for each device that the program is built for, with the macros that follow from
// its version, extensions and features. With no list, those are all of the program's.
void append_macros(Array<char>& out, cl_program program, cl_uint count, const cl_device_id* list);

// Extension functions (extensions.cpp).

std::optional<cl_version> extension_version(cl_device_id device, const char* extension);
// What the program should get in place of the driver's answer. `platform` may be null.
void* wrap_extension(cl_platform_id platform, const char* name, void* function);

// Device times (queues.cpp).

// Gives an enqueued command an event, through which its times are read once it has finished.
class TimedCommand {
 public:
  TimedCommand(cl_command_queue queue, cl_event* event) : queue_(queue), event_(event) {
    command_beginning();
  }

  Word id() const { return id_; }
  cl_event* event() { return event_ != nullptr ? event_ : &own_event_; }
  // Call it just before the command is enqueued, if its event may time only its last part.
  void mark_start(cl_uint wait_count, const cl_event* waits);
  void enqueued(bool succeeded, bool blocked = false);

 private:
  Word id_ = new_command();
  cl_command_queue queue_;
  cl_event* event_;
  cl_event own_event_ = nullptr;
  cl_event marker_ = nullptr;
};

cl_command_queue create_queue(decltype(&clCreateCommandQueue) real, cl_context context,
                              cl_device_id device, cl_command_queue_properties properties,
                              cl_int* status);
cl_command_queue create_queue(decltype(&clCreateCommandQueueWithProperties) real,
                              cl_context context, cl_device_id device,
                              const cl_queue_properties* properties, cl_int* status);
void queue_retained(cl_command_queue queue);
void queue_releasing(cl_command_queue queue);
void queue_finished(cl_command_queue queue);
void collect_device_times();

// Command buffers (command_buffers.cpp). The driver has accepted the arguments of each change.

void command_buffer_made(cl_command_buffer_khr handle, cl_uint queue_count,
                         const cl_command_queue* queues, const cl_properties* properties);
void command_buffer_finalized(cl_command_buffer_khr handle);
void command_buffer_remapped(cl_command_buffer_khr handle, cl_command_buffer_khr source,
                             cl_uint queue_count, const cl_command_queue* queues,
                             std::span<const cl_mutable_command_khr> old_handles,
                             const cl_mutable_command_khr* new_handles);
void command_buffer_retained(cl_command_buffer_khr handle);
void command_buffer_releasing(cl_command_buffer_khr handle);
void kernel_added(cl_command_buffer_khr handle, cl_kernel kernel, cl_uint dimensions,
                  const size_t* offset, const size_t* global, const size_t* local,
                  const cl_mutable_command_khr* mutable_handle, const Piece& piece, Word site);
void transfer_added(cl_command_buffer_khr handle, const Piece& piece);
// The buffer to ask in its place: only our last piece knows whether the commands are still pending.
cl_command_buffer_khr buffer_to_ask(cl_command_buffer_khr handle, cl_command_buffer_info_khr name);
void commands_updated(const void* base_config);
void commands_updated(cl_command_buffer_khr handle, cl_uint count, const cl_uint* types,
                      const void** configs);
// If the handle is a command buffer's, we no longer know what it does.
void changed_unseen(const void* handle);

class CommandBufferLaunch {
 public:
  CommandBufferLaunch(cl_uint queue_count, const cl_command_queue* queues,
                      cl_command_buffer_khr handle, cl_event* event);

  TimedCommand& command() { return command_; }
  Word number() const { return number_; }  // Of its first kernel.
  cl_int run(decltype(&clEnqueueCommandBufferKHR_since_0_9_0) real, cl_uint queue_count,
             cl_command_queue* given, cl_command_buffer_khr handle, cl_uint wait_count,
             const cl_event* waits, cl_event* event);

 private:
  cl_command_queue queue_;
  TimedCommand command_;
  Word number_ = 0;
};

// Queries, with our profiling flag and our events hidden (queue_info.cpp).

cl_int get_queue_info(decltype(&clGetCommandQueueInfo) real, cl_command_queue queue,
                      cl_command_queue_info name, size_t size, void* value, size_t* size_out);
cl_int set_queue_property(decltype(&clSetCommandQueueProperty) real, cl_command_queue queue,
                          cl_command_queue_properties properties, cl_bool enable,
                          cl_command_queue_properties* old_properties);
cl_int get_context_info(decltype(&clGetContextInfo) real, cl_context context, cl_context_info name,
                        size_t size, void* value, size_t* size_out);
cl_int get_event_info(decltype(&clGetEventInfo) real, cl_event event, cl_event_info name,
                      size_t size, void* value, size_t* size_out);
cl_int get_profiling_info(decltype(&clGetEventProfilingInfo) real, cl_event event,
                          cl_profiling_info name, size_t size, void* value, size_t* size_out);

// Sources, builds and kernels (programs.cpp).

using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);

void record_source(cl_program program, cl_uint count, const char** strings, const size_t* lengths);
void record_program(cl_program program, wire::ProgramForm form, const void* code, size_t size);
// A program that is made from one of these later has the types of this one's source.
void note_binaries(cl_program program, const void* binaries, size_t size);
void record_link(cl_program program, const char* options, cl_uint count, const cl_program* inputs);
void record_kernels(const cl_kernel* kernels, cl_uint count);
void record_clone(cl_kernel clone, cl_kernel source);
cl_int build_program(decltype(&clBuildProgram) real, cl_program program, cl_uint device_count,
                     const cl_device_id* devices, const char* options, BuildCallback callback,
                     void* user_data);
cl_int compile_program(decltype(&clCompileProgram) real, cl_program program, cl_uint device_count,
                       const cl_device_id* devices, const char* options, cl_uint header_count,
                       const cl_program* headers, const char** header_names, BuildCallback callback,
                       void* user_data);
cl_int get_build_info(decltype(&clGetProgramBuildInfo) real, cl_program program,
                      cl_device_id device, cl_program_build_info name, size_t size, void* value,
                      size_t* size_out);
cl_int get_argument_info(decltype(&clGetKernelArgInfo) real, cl_kernel kernel, cl_uint index,
                         cl_kernel_arg_info name, size_t size, void* value, size_t* size_out);

// Sizes in bytes (sizes.cpp). They are called only after the driver has accepted the arguments.

size_t region_size(const size_t* region);
size_t image_region_size(cl_mem image, const size_t* region);
size_t memory_size(cl_mem memory);
// Zero for a sub-buffer, or an image made from a buffer: those share their parent's memory.
size_t allocated_size(cl_mem memory);

}  // namespace gputap::inject::opencl
