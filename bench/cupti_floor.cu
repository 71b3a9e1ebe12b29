// The least that any tool pays for device times: CUPTI times each kernel, and the records are
// thrown away.
#include <cupti.h>

#include <cstdlib>

extern "C" int InitializeInjection() {
  cuptiActivityRegisterCallbacks(
      [](uint8_t** buffer, size_t* size, size_t* max_records) {
        *size = 1 << 20;
        *buffer = static_cast<uint8_t*>(std::malloc(*size));
        *max_records = 0;
      },
      [](CUcontext, uint32_t, uint8_t* buffer, size_t, size_t) { std::free(buffer); });
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  return 1;
}
