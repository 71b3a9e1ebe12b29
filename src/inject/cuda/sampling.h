// PC sampling. Each function does nothing unless `run --sample-gpu` asked for it.
#pragma once

#include <cupti.h>

#include "wire/record.h"

namespace gputap::inject::cuda {

void start_sampling(CUcontext context);
// Tells readers which stored code the samples of this cubin belong to.
void identify_sampled_code(const void* cubin, size_t size, wire::Word digest);
void collect_samples();
// Null stands for every context.
void stop_sampling(CUcontext context);

}  // namespace gputap::inject::cuda
