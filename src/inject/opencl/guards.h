// Guard zones for OpenCL's memory. The program's buffer is then a sub-buffer of a larger one, so
// the driver still checks its transfers, and queries about it answer as they would untraced.
#pragma once

#include <CL/cl.h>

namespace gputap::inject::opencl {

cl_mem create_buffer(decltype(&clCreateBuffer) real, cl_context context, cl_mem_flags flags,
                     size_t size, void* host, cl_int* status);
cl_mem create_buffer(decltype(&clCreateBufferWithProperties) real, cl_context context,
                     const cl_mem_properties* properties, cl_mem_flags flags, size_t size,
                     void* host, cl_int* status);
cl_mem create_sub_buffer(decltype(&clCreateSubBuffer) real, cl_mem parent, cl_mem_flags flags,
                         cl_buffer_create_type type, const void* region, cl_int* status);
cl_mem create_image(decltype(&clCreateImage) real, cl_context context, cl_mem_flags flags,
                    const cl_image_format* format, const cl_image_desc* shape, void* host,
                    cl_int* status);
cl_mem create_image(decltype(&clCreateImageWithProperties) real, cl_context context,
                    const cl_mem_properties* properties, cl_mem_flags flags,
                    const cl_image_format* format, const cl_image_desc* shape, void* host,
                    cl_int* status);
void* allocate_shared(decltype(&clSVMAlloc) real, cl_context context, cl_svm_mem_flags flags,
                      size_t size, cl_uint alignment);

cl_int get_memory_info(decltype(&clGetMemObjectInfo) real, cl_mem memory, cl_mem_info name,
                       size_t size, void* value, size_t* size_out);
// The same, for our own questions.
cl_int shown_memory_info(cl_mem memory, cl_mem_info name, size_t size, void* value,
                         size_t* size_out);

}  // namespace gputap::inject::opencl
