// Which bytes of some memory a transfer has set. What no entry covers is not initialized.
#pragma once

#include "model/launch_data.h"

namespace gputap::analysis {

model::Initialized initialized_at(const model::InitializedRanges& ranges, uint64_t offset);
// The entries for [start, start + size), counted from `start`, and each at least `least`.
model::InitializedRanges slice(const model::InitializedRanges& ranges, uint64_t start,
                               uint64_t size, model::Initialized least = model::Initialized::no);
// Puts a slice in the place of [start, start + size).
void assign(model::InitializedRanges& ranges, uint64_t start, uint64_t size,
            const model::InitializedRanges& part);
bool is_all(const model::InitializedRanges& part, model::Initialized state);

}  // namespace gputap::analysis
