// From a function handle to its symbol, parameter layout and code.
#pragma once

#include "inject/core/launches.h"
#include "inject/cuda/hooks.h"
#include "inject/values/plan.h"

namespace gputap::inject::cuda {

// It never changes and is never freed, so any thread may hold on to it.
struct Kernel {
  Word id = 0;
  Word symbol_digest = 0;
  Slots slots{};
  bool knows_slots = false;
  bool is_collective = false;
  mutable std::atomic<const KernelPlan*> plan{nullptr};
};

// The kernel is in the trace by the time this returns. `function` may be a CUkernel.
// Null for a handle that the driver rejects.
const Kernel* kernel_for(CUfunction function, const char* symbol_hint = nullptr);

// Loads it if need be. Null for a handle that the driver rejects.
CUmodule module_of(CUfunction function);

void cubin_loaded(const CUpti_ModuleResourceData& cubin);
void cubin_unloading(uint32_t id);

// The launch's arguments as one block, in `storage` unless the program passed them so.
BlobSource argument_block(const Kernel& kernel, const KernelCall& launch, Array<char>& storage);

}  // namespace gputap::inject::cuda
