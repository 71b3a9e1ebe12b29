#include "inject/opencl/command_pieces.h"

#include "inject/opencl/info.h"

namespace gputap::inject::opencl {

void PieceMaker::set_up(cl_command_queue queue, const cl_properties* properties) {
  auto* const device = info<cl_device_id>(real::clGetCommandQueueInfo(), queue, CL_QUEUE_DEVICE);
  queue_ = queue;
  platform_ = info<cl_platform_id>(real::clGetDeviceInfo(), device, CL_DEVICE_PLATFORM);
  properties_ = {};
  for (size_t i = 0; properties != nullptr && properties[i] != 0 && i + 2 < properties_.size();
       i += 2)
    std::copy_n(properties + i, 2, &properties_[i]);
}

void* PieceMaker::find(const char* name) const {
  return real::clGetExtensionFunctionAddressForPlatform()(platform_, name);
}

cl_command_buffer_khr PieceMaker::create() const {
  cl_int status = CL_SUCCESS;
  return call<decltype(clCreateCommandBufferKHR_since_0_9_0)>(
      "clCreateCommandBufferKHR", 1, &queue_, properties_[0] != 0 ? properties_.data() : nullptr,
      &status);
}

bool PieceMaker::finalize(cl_command_buffer_khr piece) const {
  return call<decltype(clFinalizeCommandBufferKHR_since_0_9_0)>("clFinalizeCommandBufferKHR",
                                                                piece) == CL_SUCCESS;
}

void PieceMaker::release(cl_command_buffer_khr piece) const {
  if (piece != nullptr)
    call<decltype(clReleaseCommandBufferKHR_since_0_9_0)>("clReleaseCommandBufferKHR", piece);
}

}  // namespace gputap::inject::opencl
