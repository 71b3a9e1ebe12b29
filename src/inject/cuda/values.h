// CUDA's side of inspecting launches.
#pragma once

#include "inject/cuda/kernels.h"

namespace gputap::inject::cuda {

// Between them, the thread makes the launch. `stream` is not being captured.
void inspect_before(const Kernel& kernel, const KernelCall& launch, CUstream stream, Word number,
                    Word command);
void inspect_after(bool launched);

}  // namespace gputap::inject::cuda
