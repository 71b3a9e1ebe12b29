// Arrays of which more is known than the allocation that they lie in.
#pragma once

#include "inject/core/containers.h"
#include "inject/values/allocations.h"
#include "inject/values/shape.h"
#include "wire/elements.h"

namespace gputap::inject {

struct KnownArray {
  Word address = 0;
  Word size = 0;            // Zero if nothing is known.
  Allocation block{};       // Of the framework's pool, if it lies in one.
  wire::Layout layout{};    // One of wire::plain_layout's, if the type is known.
  Shape shape{};            // Only with a layout.
  Word argument_start = 0;  // The bytes among the arguments that refer to it.
  Word argument_size = sizeof(Word);
};

// What is known just now of the array that a pointer leads to.
KnownArray array_at(Word address);
// Appends those that a kernel's arguments refer to, in order.
void find_arrays(BlobSource arguments, Array<KnownArray>& arrays);

// A descriptor, such as CUDA's tensor map, stands for an array in a form that only a device reads.
inline constexpr size_t descriptor_bytes = 128;
void descriptor_made(const void* descriptor, const KnownArray& array);
KnownArray array_described_by(const void* descriptor);

}  // namespace gputap::inject
