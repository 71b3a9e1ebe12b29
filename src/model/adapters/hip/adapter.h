#pragma once

#include "model/adapters/adapter.h"

namespace gputap::model::hip {

inline Adapter adapter() {
  return {.api = "hip",
          .glue_modules{"libamdhip64.so*"},
          .glue_functions{"hip[A-Z]*"},
          .glue_files{"*/include/hip/*"},
          .settings{"HIP_VISIBLE_DEVICES", "HIP_LAUNCH_BLOCKING", "ROCR_VISIBLE_DEVICES",
                    "GPU_DEVICE_ORDINAL"}};
}

}  // namespace gputap::model::hip
