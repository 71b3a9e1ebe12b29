#include "inject/opencl/hooks.h"
#include "inject/opencl/info.h"

namespace gputap::inject::opencl {

size_t region_size(const size_t* region) { return region[0] * region[1] * region[2]; }

size_t image_region_size(cl_mem image, const size_t* region) {
  return region_size(region) * info<size_t>(real::clGetImageInfo(), image, CL_IMAGE_ELEMENT_SIZE);
}

size_t memory_size(cl_mem memory) {
  return info<size_t>(real::clGetMemObjectInfo(), memory, CL_MEM_SIZE);
}

size_t allocated_size(cl_mem memory) {
  const bool has_parent =
      info<cl_mem>(shown_memory_info, memory, CL_MEM_ASSOCIATED_MEMOBJECT) != nullptr;
  return has_parent ? 0 : memory_size(memory);
}

}  // namespace gputap::inject::opencl
