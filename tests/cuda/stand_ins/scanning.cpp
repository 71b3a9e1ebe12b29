// What gputap's scanning kernel needs: PTX, and a pool of memory.
#include <cstring>

#include "../../scan/kernel_on_host.h"
#include "driver.h"

using namespace stand_in;

bool stand_in::read_ptx(CUmod_st& module, const void* image) {
  const auto* text = static_cast<const char*>(image);
  if (std::strncmp(text, "//", 2) != 0 || std::strstr(text, ".entry gputap_scan(") == nullptr)
    return false;
  module.cubin = text;
  module.functions["gputap_scan"] = {
      false,
      &module,
      "gputap_scan",
      {{0, 8}, {8, 8}, {16, 8}, {24, sizeof(kernel_on_host::ScanJob)}}};
  return true;
}

void stand_in::run_scan(const Launch& launch) {
  traffic.scanned += kernel_on_host::run(launch.arguments.data(), launch.blocks);
}

DRIVER_API(cuMemPoolCreate, (CUmemoryPool * pool, const CUmemPoolProps* properties), pool,
           properties) {
  if (properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED ||
      properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
    return CUDA_ERROR_INVALID_VALUE;
  return give(pool, reinterpret_cast<CUmemoryPool>(new int(properties->location.id)));
}

DRIVER_API(cuMemPoolSetAttribute, (CUmemoryPool pool, CUmemPool_attribute name, void* value), pool,
           name, value) {
  return CUDA_SUCCESS;
}

DRIVER_API(cuMemAllocFromPoolAsync,
           (CUdeviceptr * address, size_t size, CUmemoryPool pool, CUstream stream), address, size,
           pool, stream) {
  const char* room = std::getenv("STAND_IN_FREE_BYTES");
  if (room != nullptr && size > std::stoul(room)) return CUDA_ERROR_OUT_OF_MEMORY;
  if (*reinterpret_cast<int*>(pool) != current_device) return CUDA_ERROR_INVALID_VALUE;
  return cuMemAllocAsync(address, size, stream);
}

DRIVER_API(cuMemFreeAsync, (CUdeviceptr address, CUstream stream), address, stream) {
  return cuMemFree(address);
}
