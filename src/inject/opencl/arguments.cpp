#include "inject/opencl/guards.h"
#include "inject/opencl/info.h"
#include "inject/opencl/values.h"

namespace gputap::inject::opencl {
namespace {

using wire::Region;
using wire::Scalar;

struct ArgumentBytes {
  Array<char> bytes;
  bool is_address = false;
};

// OpenCL leaves it to the program to use a kernel from one thread at a time.
struct KernelState {
  std::atomic<const KernelPlan*>* plan = nullptr;
  Array<ArgumentBytes> arguments;
};

constinit HandleMap<KernelState> kernels;
// By identity. Some libraries create a kernel for each launch, and asking for its plan each time
// would cost a wait for the recorder and a tiny, poorly packed chunk.
constinit HandleMap<std::atomic<const KernelPlan*>> known_plans;
constinit HandleMap<std::atomic<ObjectKind>> objects;

// Packed formats count as plain unsigned integers.
Scalar channel_scalar(cl_channel_type type) {
  switch (type) {
    case CL_FLOAT: return Scalar::f32;
    case CL_HALF_FLOAT: return Scalar::f16;
    case CL_SNORM_INT8:
    case CL_SIGNED_INT8: return Scalar::i8;
    case CL_SNORM_INT16:
    case CL_SIGNED_INT16: return Scalar::i16;
    case CL_SIGNED_INT32: return Scalar::i32;
    case CL_UNORM_INT8:
    case CL_UNSIGNED_INT8: return Scalar::u8;
    case CL_UNORM_INT16:
    case CL_UNSIGNED_INT16:
    case CL_UNORM_SHORT_555:
    case CL_UNORM_SHORT_565: return Scalar::u16;
    default: return Scalar::u32;
  }
}

void add_image(Inspection& inspection, uint32_t parameter, cl_mem memory, cl_mem_object_type type) {
  const auto extent = [memory](cl_image_info name) {
    return std::max<size_t>(info<size_t>(real::clGetImageInfo(), memory, name), 1);
  };
  const auto format = info<cl_image_format>(real::clGetImageInfo(), memory, CL_IMAGE_FORMAT);
  const auto pixel = static_cast<uint32_t>(extent(CL_IMAGE_ELEMENT_SIZE));
  const Scalar scalar = channel_scalar(format.image_channel_data_type);
  wire::Image image{type,
                    format.image_channel_order,
                    format.image_channel_data_type,
                    pixel,
                    {0, static_cast<uint32_t>(pixel / size_of(scalar)), scalar},
                    static_cast<uint32_t>(extent(CL_IMAGE_ARRAY_SIZE)),
                    {extent(CL_IMAGE_WIDTH), extent(CL_IMAGE_HEIGHT), extent(CL_IMAGE_DEPTH)}};
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) image.extent[1] = image.array_size;
  if (type == CL_MEM_OBJECT_IMAGE2D_ARRAY) image.extent[2] = image.array_size;
  const Word size = pixel * image.extent[0] * image.extent[1] * image.extent[2];
  inspection.add({{Region::Kind::image, 0, parameter, 0, word(memory), size, 0, size},
                  memory,
                  {},
                  own_bytes(&image, sizeof image)});
}

void add_memory(Inspection& inspection, uint32_t parameter, cl_mem memory) {
  const auto query = shown_memory_info;
  const auto type = info<cl_mem_object_type>(query, memory, CL_MEM_TYPE);
  if (type == CL_MEM_OBJECT_PIPE || type == 0) return;
  if (type != CL_MEM_OBJECT_BUFFER) return add_image(inspection, parameter, memory, type);
  auto* const parent = info<cl_mem>(query, memory, CL_MEM_ASSOCIATED_MEMOBJECT);
  cl_mem whole = parent != nullptr ? parent : memory;
  inspection.add(
      {{Region::Kind::buffer, 0, parameter, 0, word(whole), info<size_t>(query, whole, CL_MEM_SIZE),
        info<size_t>(query, memory, CL_MEM_OFFSET), info<size_t>(query, memory, CL_MEM_SIZE)},
       memory});
}

void add_sampler(Inspection& inspection, uint32_t parameter, cl_sampler handle) {
  const auto query = real::clGetSamplerInfo();
  const wire::Sampler sampler{info<cl_uint>(query, handle, CL_SAMPLER_NORMALIZED_COORDS),
                              info<cl_uint>(query, handle, CL_SAMPLER_ADDRESSING_MODE),
                              info<cl_uint>(query, handle, CL_SAMPLER_FILTER_MODE)};
  inspection.add({{Region::Kind::sampler, 0, parameter, 0, word(handle)},
                  handle,
                  {},
                  own_bytes(&sampler, sizeof sampler)});
}

void hold(cl_kernel kernel, cl_uint index, const void* value, size_t size, bool is_address) {
  KernelState* state = kernels.find(kernel);
  if (state == nullptr) return;
  while (state->arguments.size() <= index) {
    if (!state->arguments.append(ArgumentBytes())) return;
  }
  ArgumentBytes& argument = state->arguments[index];
  argument.is_address = is_address;
  argument.bytes.resize(0);
  if (value != nullptr) argument.bytes.append(static_cast<const char*>(value), size);
}

}  // namespace

void object_made(const void* handle, ObjectKind kind) {
  buffers_changed();
  if (std::atomic<ObjectKind>* known = inspecting() ? objects.find_or_add(handle) : nullptr)
    known->store(kind);
}

void kernel_made(cl_kernel kernel, Word identity, cl_kernel copied_from) {
  KernelState* state = inspecting() ? kernels.find_or_add(kernel) : nullptr;
  if (state == nullptr) return;
  for (ArgumentBytes& argument : state->arguments) argument.bytes.release();
  state->arguments.resize(0);
  const KernelState* source = kernels.find(copied_from);
  state->plan =
      source != nullptr ? source->plan : known_plans.find_or_add(reinterpret_cast<void*>(identity));
  for (size_t i = 0; source != nullptr && i < source->arguments.size(); ++i) {
    const ArgumentBytes& argument = source->arguments[i];
    hold(kernel, i, argument.bytes.begin(), argument.bytes.size(), argument.is_address);
  }
}

void hold_argument(cl_kernel kernel, cl_uint index, const void* value, size_t size) {
  hold(kernel, index, value, size, false);
}

void hold_address(cl_kernel kernel, cl_uint index, const void* address) {
  hold(kernel, index, static_cast<const void*>(&address), sizeof address, true);
}

bool may_inspect(cl_kernel kernel, Word launch) {
  const KernelState* state = kernels.find(kernel);
  return state != nullptr && state->plan != nullptr &&
         KernelPlan::may_choose(*state->plan, word(kernel), launch);
}

void skip_command(cl_kernel kernel, Word launch, Word command) {
  if (KernelState* state = kernels.find(kernel); state != nullptr && state->plan != nullptr)
    skip_launch(*state->plan, word(kernel), launch, command, wire::Skip::in_graph);
}

void skip_native_kernel(Word launch, Word command) {
  static constinit std::atomic<const KernelPlan*> plan{nullptr};
  skip_launch(plan, wire::native_kernel, launch, command, wire::Skip::native);
}

Inspection* begin_inspection(cl_kernel kernel, cl_command_queue queue, Word launch, Word command) {
  KernelState* state = queue != nullptr ? kernels.find(kernel) : nullptr;
  Inspection* inspection = state != nullptr && state->plan != nullptr
                               ? Inspection::begin(*state->plan, word(kernel), launch, command)
                               : nullptr;
  for (uint32_t i = 0; inspection != nullptr && i < state->arguments.size(); ++i) {
    const auto& [bytes, is_address] = state->arguments[i];
    void* handle = bytes.size() == sizeof handle ? wire::load<void*>(bytes.begin()) : nullptr;
    const std::atomic<ObjectKind>* known = objects.find(handle);
    // The handle of a released object may since have become an address.
    const bool is_object = known != nullptr && !is_address && allocation_at(word(handle)).size == 0;
    if (is_object && known->load() == ObjectKind::memory) {
      add_memory(*inspection, i, static_cast<cl_mem>(handle));
    } else if (is_object && known->load() == ObjectKind::sampler) {
      add_sampler(*inspection, i, static_cast<cl_sampler>(handle));
    } else {
      inspection->add_argument(i, bytes.begin(), bytes.size(), is_address);
    }
  }
  return inspection;
}

}  // namespace gputap::inject::opencl
